#!/usr/bin/env bash
# Usage: stacks.sh FOLDER [STACK...] [-- CTEST_OPTION...], after `make package`
#
# Runs the MPI-IO suites and the clients under the tarball in FOLDER, on MPIs from conda-forge.
# ALSO_LEFT_OUT is a regular expression for further tests to leave out.
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"
# shellcheck source=scripts/conda.sh
. "$root/scripts/conda.sh"
# shellcheck source=scripts/stack-table.sh
. "$root/scripts/stack-table.sh"

folder=$(cd "$1" && pwd) chosen=() failed=()
shift
while (($#)) && [[ $1 != -- ]]; do
    stack_row "$1" || die "there is no stack '$1'; there are: $(stack_names | xargs)"
    chosen+=("$1")
    shift
done
((${#chosen[@]})) || mapfile -t chosen < <(stack_names)
options=("${@:2}")
# Most suites on mem: names would show nothing more of the MPI.
left_out='\.mem$|mpiio\..*\.([^ch].*|crowded)\.mem_nodes$'${ALSO_LEFT_OUT:+|$ALSO_LEFT_OUT}
((${#options[@]})) || options=(--exclude-regex "$left_out")

prefix=$folder/stacks/weir
rm -rf "$prefix"
mkdir -p "$prefix"
tar -C "$prefix" --strip-components=1 -xzf "$folder"/weir-*.tar.gz

test_stack() (
    local build=$folder/stacks/$1 mpi runtime
    stack_row "$1"
    mpi=$(stack_provide "$stack_builder") && runtime=$(stack_provide "$stack_runner") || exit
    export PATH=$runtime/bin:$PATH MPICC=$mpi/bin/$stack_wrapper HDF5_ROOT=$mpi PNETCDF_ROOT=$mpi
    export MPICH_CC=cc OMPI_CC=cc MPICH_FC=gfortran OMPI_FC=gfortran MPI_ABI_ROOT=''
    export LD_RUN_PATH=$mpi/lib
    [[ $1 != mpich3 ]] || export TEST_SHORT_SLICES=1
    local definitions=(-DWEIR_PREFIX="$prefix" -DWEIR_PYTHONS="$mpi/bin/python3")
    # The libraries and bindings of an environment are for its own mpicc and runtime.
    [[ $stack_wrapper == mpicc && $mpi == "$runtime" ]] ||
        definitions=(-DWEIR_PREFIX="$prefix" -DWEIR_CLIENTS=OFF)
    if [[ $mpi != "$runtime" ]]; then
        export LD_LIBRARY_PATH=$runtime/lib I_MPI_ROOT=$runtime I_MPI_FABRICS=shm
        definitions+=(-DWEIR_MPIEXEC_mpich="$runtime/bin/mpiexec")
    fi
    # These cannot commit a type of a billion blocks, with or without Weir.
    [[ $1 != @(intel|mpich3) ]] || options+=(--label-exclude huge_types)
    say "testing on $1"
    cmake -S "$root/tests/stacks" -B "$build" "${definitions[@]}" >/dev/null &&
        MAKEFLAGS=--silent cmake --build "$build" --parallel "$(nproc)" >/dev/null &&
        ALLOWED_SKIPS=$root/tests/stacks/skips.txt "$root/scripts/loopback.sh" \
            "$root/scripts/test.sh" "$build" "${options[@]}"
)

for stack in "${chosen[@]}"; do
    test_stack "$stack" || failed+=("$stack")
done
((${#failed[@]} == 0)) || die "tests failed on: ${failed[*]}"
