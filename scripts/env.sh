# shellcheck shell=bash
# Sourced by the other scripts: puts what setup.sh installed in reach, and lets mpiexec run here.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_env=${WEIR_ENV_DIR:-$root/.env}/build
duckdb_env=${WEIR_ENV_DIR:-$root/.env}/duckdb
abi_env=${WEIR_ENV_DIR:-$root/.env}/mpi-abi
stacks_env=${WEIR_ENV_DIR:-$root/.env}/stacks
lint_env=${WEIR_ENV_DIR:-$root/.env}/lint

say() {
    printf 'weir: %s\n' "$*" >&2
}

die() {
    say "$@"
    exit 1
}

use_environments() {
    if [[ -x $build_env/bin/mpicc ]]; then
        export PATH=$build_env/bin:$PATH MPICC=$build_env/bin/mpicc
        [[ -n ${WEIR_KEEPS_COMPILER-} ]] || export CC=$build_env/bin/cc \
            PKG_CONFIG_PATH=$build_env/lib/pkgconfig CMAKE_PREFIX_PATH=$build_env
    fi
    if [[ -z ${DUCKDB_ROOT-} && -f $duckdb_env/include/duckdb.h ]]; then
        export DUCKDB_ROOT=$duckdb_env
    fi
    if [[ -z ${MPI_ABI_ROOT-} && -f $abi_env/include/mpi_abi.h ]]; then
        export MPI_ABI_ROOT=$abi_env
    fi
    if [[ -f $stacks_env/openmpi5/weir-packages ]]; then
        export WEIR_GIO_STACK=$stacks_env/openmpi5
    fi
    if [[ -d $lint_env/bin ]]; then
        export PATH=$PATH:$lint_env/bin
    fi
}

use_environments
# shellcheck source=scripts/mpi-env.sh
. "$root/scripts/mpi-env.sh"
