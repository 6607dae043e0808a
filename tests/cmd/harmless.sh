#!/usr/bin/env bash
# A program that asked for nothing runs as it would without Weir, with a real MPI.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/harness.sh"

[[ -x $MPIEXEC ]] || skip "no mpiexec for $ABI"
bystander=$PROGRAMS/bystander-$ABI writer=$PROGRAMS/writer-$ABI
two_nodes=(env WEIR_RANKS_PER_NODE=1)

job() {
    expect "$1" "$MPIEXEC" -n 2 "${@:2}" </dev/null
}

# Fragments would otherwise stay in /dev/shm.
forget() {
    weir mem rm "$1" >/dev/null 2>&1 || true
}

test_mpi_init_is_untouched() {
    job 0 "$bystander"
    mv out stock
    job 0 "${two_nodes[@]}" weir run "$bystander" shmem:x
    equals out "$(<stock)"
}

test_a_rank_outside_weir_is_not_waited_for() {
    expect 0 "$MPIEXEC" -n 1 "${two_nodes[@]}" weir run "$bystander" : -n 1 "$bystander" </dev/null
}

test_an_open_that_a_rank_makes_outside_weir_is_explained() {
    timeout 13 "$MPIEXEC" -n 1 weir run "$writer" : -n 1 "$writer" </dev/null >out 2>err || true
    holds err 'run under Weir'
}

test_each_way_to_ask_for_memory_files() {
    local ask
    export NAME=mem:out.dat
    echo 'weir-profile 1' >profile
    for ask in "--mem x $bystander NAME" "--profile profile $bystander NAME" \
        "env WEIR_MEM_BUDGET=1G $bystander NAME" "$bystander NAME --out=mem:x"; do
        # shellcheck disable=SC2086
        job 0 "${two_nodes[@]}" weir run $ask
        holds out 'shown 0,'
        equals out.dat 01
        forget out.dat
        WEIR_MEM_DIR=/dev/shm/node%n forget out.dat
        rm -f out.dat
    done
}

test_an_unasked_memory_file_works_on_one_node() {
    NAME=mem:out.dat job 0 weir run sh -c "$bystander NAME; exit"
    equals out.dat 01
    forget out.dat
}

test_an_unasked_memory_file_may_be_closed_at_exit() {
    echo '#include <mpi.h>
        #include <stdlib.h>
        static MPI_File f;
        static void end(void) { MPI_File_write(f, "01", 2, MPI_CHAR, MPI_STATUS_IGNORE);
                                MPI_File_close(&f); MPI_Finalize(); }
        int main(void) { MPI_Init(0, 0); atexit(end); return MPI_File_open(MPI_COMM_WORLD,
            "mem:out.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &f); }' >app.c
    "$MPICC" -o app app.c
    job 0 weir run ./app
    equals out.dat 01
    forget out.dat
}

test_an_unasked_memory_file_fails_on_several() {
    NAME=mem:out.dat job 1 "${two_nodes[@]}" weir run "$bystander" NAME
    holds err 'the flag --mem'
    [[ ! -e out.dat ]] || fail "it made the file"
}

test_stats_say_what_was_missed() {
    job 0 weir run --stats "$bystander"
    holds err 'no file was served'
    job 0 weir run --stats --mem '*.h5' "$writer"
    holds err "--mem '*.h5' matched no file"
    lacks err 'no file was served'
}

test_a_linked_profiler_keeps_its_calls() {
    printf '#include <mpi.h>\n#include <stdio.h>
        int MPI_File_close(MPI_File *f) { puts("profiled"); return PMPI_File_close(f); }' >tool.c
    "$MPICC" -shared -fPIC -o libtool.so tool.c
    "$MPICC" -o app "$source_dir/tests/cmd/writer.c" "$PWD/libtool.so"
    job 0 weir run --stats ./app
    holds out profiled
    holds err 'out.dat: 2 ranks'
}

test_weir_links_no_mpi() {
    readelf --dynamic "$BUILD_DIR"/lib/weir/libweir-*.so >out
    holds out NEEDED
    lacks out '[libmpi'
}

file_functions_of() {
    nm --dynamic --defined-only "$1" | grep -oE ' P?MPI_(File_|Register_datarep)\w*$' | sort
}

test_weir_has_every_file_function_of_the_mpi() {
    local mpi
    mpi=$(ldd "$writer" | sed -nE 's/^\tlibmpi(ch|_abi)?\.so\S* => (.*) \(.*/\2/p')
    file_functions_of "$mpi" >theirs
    holds theirs MPI_File_read_at_all
    file_functions_of "$BUILD_DIR/lib/weir/libweir-late.so" | comm -23 theirs - >out
    equals out ''
}

run_tests
