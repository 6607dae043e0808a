#!/usr/bin/env bash
# Which library `weir run` preloads for a program.
# shellcheck source=tests/cmd/stubs.sh
. "$(dirname "$0")/stubs.sh"

test_each_known_mpi() {
    local pair
    for pair in libmpich.so.12:mpich libmpi.so.12:mpich libmpi_gnu_91.so.12:mpich \
        libmpi.so.0:mpich libmpi.so.40:openmpi libmpi_abi.so.0:standard libmpi_abi.so.1:standard; do
        make_caller app "-l:${pair%:*}"
        expect 0 weir run ./app
        preloaded "$libraries/libweir-late.so"
        served_by "libweir-io-${pair#*:}.so"
        equals err ''
    done
}

test_the_other_mpis_launcher_is_named() {
    make_caller app -l:libmpich.so.12
    OMPI_COMM_WORLD_SIZE=2 expect 0 weir run ./app
    holds err "built for mpich, but this mpiexec is openmpi's"
    PMI_SIZE=2 MPI_LOCALNRANKS=2 expect 0 weir run ./app
    equals err ''
    make_caller app -l:libmpi.so.40
    PMI_SIZE=2 MPI_LOCALNRANKS=2 expect 0 weir run ./app
    holds err "this mpiexec is mpich's"
    PMI_SIZE=2 expect 0 weir run ./app
    equals err ''
}

test_an_mpi_behind_another_library() {
    make_stub "$work/lib/libmpi_mpifh.so.40" -l:libmpi.so.40
    make_caller app -l:libmpi_mpifh.so.40
    expect 0 weir run ./app
    preloaded "$libraries/libweir-late.so"
}

test_the_programs_own_mpi_stays_in_charge() {
    make_stub "$work/lib/libsolver.so" -l:libmpi.so.12
    make_caller app -lsolver
    expect 0 weir run ./app
    preloaded "$libraries/libweir-late.so"
    served_by libweir-io-mpich.so
}

test_a_link_to_a_program_with_a_relative_run_path() {
    make_stub package/libmpich_intel.so.12 -DIS_MPI
    make_caller package/app package/libmpich_intel.so.12 -Wl,-rpath,\$ORIGIN
    ln -s package/app link
    expect 0 weir run ./link
    preloaded "$libraries/libweir-late.so"
}

test_an_unknown_mpi() {
    make_caller app -l:libmpi.so.20
    expect 0 weir run ./app
    holds err 'running ./app without Weir: its MPI, libmpi.so.20, is unknown'
    served_by libmpi.so.20
    PMI_RANK=1 expect 0 weir run ./app
    equals err ''
    expect 1 weir run --require ./app
    holds err 'Weir is required, but cannot serve ./app: its MPI, libmpi.so.20, is unknown'
    equals out ''
    [[ -e $BUILD_DIR/lib/weir/libweir-openmpi.so ]] || skip "this build has no Open MPI"
    expect 0 weir run --require --mpi openmpi ./app
    served_by libweir-io-openmpi.so
}

test_two_mpis() {
    make_caller app -l:libmpich.so.12 -l:libmpi.so.40
    expect 0 weir run ./app
    holds err 'links two MPIs'
    preloaded ''
}

test_the_wrong_mpi_is_refused() {
    make_caller app -l:libmpi.so.40
    expect 2 weir run --mpi mpich ./app
    holds err 'links libmpi.so.40, which is openmpi'
}

test_a_static_mpi_does_not_meet_a_requirement() {
    echo 'int PMPI_Init(void) { return 7; } int main(void) { return PMPI_Init(); }' |
        compile -o app -x c -
    expect 7 weir run ./app
    expect 1 weir run --require ./app
    holds err 'its MPI is linked statically'
}

test_a_static_program() {
    echo 'int main(void) { return 7; }' | "$CC" -static -x c -o app - || skip "no static libc"
    expect 7 weir run ./app
    holds err 'without Weir: it is statically linked'
}

test_an_mpi_that_weir_was_not_built_for() {
    cp -r "$work/install" .
    rm install/lib/weir/libweir-io-openmpi.so
    make_caller app -l:libmpi.so.40
    expect 0 install/bin/weir run ./app
    holds err 'not built for openmpi'
    served_by libmpi.so.40
    expect 1 install/bin/weir run --print-library --mpi openmpi
}

test_a_library_that_cannot_load() {
    cp -r "$work/install" .
    make_stub ./libgone.so
    make_stub install/lib/weir/libweir-io-mpich.so -L. -lgone
    make_caller app -l:libmpich.so.12
    expect 0 install/bin/weir run ./app
    holds err 'without Weir'
    holds err libgone.so
    served_by libmpich.so.12
    expect 1 install/bin/weir run --require ./app
    holds err 'Weir is required'
}

test_a_program_that_cannot_load() {
    make_stub ./libgone.so
    make_caller app -L. -lgone
    expect 127 weir run ./app
    holds err libgone.so
    lacks err 'links no MPI'
}

test_no_mpi_gets_a_note_unless_it_runs_other_code() {
    make_caller app
    expect 0 weir run ./app "$work/lib/libmpi.so.40"
    holds err './app links no MPI library'
    expect 0 weir run env ./app "$work/lib/libmpi.so.40"
    preloaded "$libraries/libweir-late.so"
    equals err ''
}

test_print_library() {
    expect 0 weir run --print-library --mpi mpich
    equals out "$libraries/libweir-mpich.so"
    expect 0 weir run --print-library
    equals out "$libraries/libweir-late.so"
}

run_tests
