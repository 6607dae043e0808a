#!/usr/bin/env bash
# libweir-late.so finds the MPI that a program loads after it has started.
# shellcheck source=tests/cmd/stubs.sh
. "$(dirname "$0")/stubs.sh"

python=$work/python lib=$work/lib
make_caller "$python" || exit

test_each_known_mpi() {
    make_stub ./module.so -l:libmpich.so.12
    expect 0 weir run "$python" ./module.so
    served_by libweir-io-mpich.so
    expect 0 weir run "$python" "$lib/libmpi.so.40"
    served_by libweir-io-openmpi.so
    equals err ''
}

test_an_mpi_opened_by_its_plain_name() {
    ln -s "$lib/libmpi.so.40" libmpi.so
    expect 0 weir run "$python" "$PWD/libmpi.so"
    served_by libweir-io-openmpi.so
}

test_the_initialized_mpi_of_two() {
    expect 0 weir run "$python" "$lib/libmpi.so.40" "$lib/libmpich.so.12"
    served_by libweir-io-openmpi.so
    expect 0 weir run "$python" "$lib/libmpich.so.12" "$lib/libmpi.so.40"
    served_by libweir-io-mpich.so
}

test_a_script_that_starts_an_mpi_program() {
    make_caller app -l:libmpich.so.12
    expect 0 weir run sh -c ./app
    served_by libweir-io-mpich.so
}

test_a_relative_path_outlives_chdir() {
    [[ $(ldd "$libraries/libweir-late.so") != *libasan* ]] || skip "needs the sanitizer first"
    expect 0 env LD_PRELOAD=../install/lib/weir/libweir-late.so "$python" "$lib/libmpi.so.40"
    served_by libweir-io-openmpi.so
}

# The call goes to the MPI $1, after one warning that holds $2.
passes_through() {
    served_by "$1"
    holds err "$2"
    [[ $(wc -l <err) == 1 ]] || fail "not one warning"
}

test_an_unknown_mpi() {
    expect 0 weir run "$python" "$lib/libmpi.so.20"
    passes_through libmpi.so.20 'libmpi.so.20, is unknown'
    make_stub ./libvendor.so -DIS_MPI
    expect 0 weir run "$python" "$PWD/libvendor.so"
    passes_through libvendor.so 'libvendor.so, is unknown'
}

test_another_mpi_of_the_same_abi() {
    expect 0 weir run "$python" "$lib/libmpi.so.12"
    served_by libweir-io-mpich.so
}

test_the_loaded_mpi_outweighs_a_wrong_abi() {
    expect 0 weir run --mpi mpich "$python" "$lib/libmpi_abi.so.1"
    served_by libweir-io-standard.so
}

test_a_requirement_reaches_what_a_script_starts() {
    expect 1 weir run --require sh -c "$python $lib/libmpi.so.20"
    holds err 'Weir is required, but cannot serve this program: its MPI'
}

test_an_mpi_that_weir_was_not_built_for() {
    cp -r "$work/install" .
    rm install/lib/weir/libweir-io-openmpi.so
    expect 0 install/bin/weir run "$python" "$lib/libmpi.so.40"
    passes_through libmpi.so.40 'library for openmpi does not load'
}

# A module whose main function gives what MPI_Init returns, and that links the arguments.
make_initializer() {
    echo 'int MPI_Init(void); int main(void) { return MPI_Init(); }' >init.c
    compile -shared -fPIC -o init.so init.c "$@"
}

test_mpi_init_reaches_a_modules_serial_stand_in() {
    echo 'int MPI_Init(void) { return 41; }' | compile -shared -fPIC -o libseq.so -x c -
    make_initializer "$PWD/libseq.so"
    expect 41 weir run "$BUILD_DIR/tests/cmd/host" ./init.so
    expect 41 weir run --stats "$BUILD_DIR/tests/cmd/host" ./init.so
}

test_mpi_init_reaches_the_first_of_two_mpis() {
    local number
    for number in 41 42; do
        echo "int MPI_Init(void) { return $number; } int PMPI_Init(void) { return $number; }
            int PMPI_Initialized(int *flag) { return *flag = 0; }" |
            compile -shared -fPIC -o "libmpich$number.so.12" -x c -
    done
    make_initializer
    compile -o app init.c "$PWD"/libmpich4{1,2}.so.12
    expect 41 weir run ./app
    cp -r "$work/install" .
    rm install/lib/weir/libweir-io-mpich.so
    expect 41 install/bin/weir run --stats sh -c ./app
}

test_no_mpi_at_all() {
    expect 0 weir run "$python"
    served_by nobody
    holds err 'MPI_File_read_at was called, but no loaded library has it'
}

test_exports_are_exactly_the_symbol_list() {
    sed -nE 's/^SYMBOL(_LIKE|_GENERAL)?\((\w+).*/MPI_\2\nPMPI_\2/p
             s/^SYMBOL_LARGE\((\w+).*/MPI_\1_c\nPMPI_\1_c/p
             s/^SYMBOL_PLAIN\((\w+).*/\1/p' "$source_dir/src/mpiio/symbols.def" | sort >wanted
    nm --dynamic --defined-only "$libraries/libweir-late.so" |
        awk '$3 !~ /^_/ { print $3 }' | sort | diff wanted -
}

run_tests
