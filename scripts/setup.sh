#!/usr/bin/env bash
# Usage: setup.sh build|run|package|bench|test|fuzz|lint
#
# Installs what the goal needs (needs.sh) and this machine lacks, and nothing else: Debian's
# packages where root can be had, or else a conda-forge environment in $WEIR_ENV_DIR (.env/).
# What is optional and cannot be had is named and left out; with CI=true that is a failure.
set -euo pipefail
made_environment='' site_mpicc=${MPICC-}
own_make=${MAKELEVEL:-$(command -v make)} || true
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"
# shellcheck source=scripts/conda.sh
. "$root/scripts/conda.sh"
# shellcheck source=scripts/stack-table.sh
. "$root/scripts/stack-table.sh"
# shellcheck source=scripts/needs.sh
. "$root/scripts/needs.sh"

goal=${1-}
if ! declare -F "needs_of_$goal" >/dev/null; then
    say "usage: setup.sh build|run|package|bench|test|fuzz|lint"
    exit 2
fi

must() {
    "${@:2}" || required+=" $1"
}

may() {
    "${@:2}" || optional+=" $1"
}

linter() {
    have "$3" || debian_linters+=${1:+ $1} conda_linters+=" $2"
}

duckdb() {
    have_header duckdb.h && return
    conda_duckdb=' libduckdb-devel'
    if have apt-get && conda_tool >/dev/null; then
        may ca-certificates test -e /etc/ssl/certs/ca-certificates.crt
    fi
}

mpi_abi() {
    [[ -n ${MPICC-} || -f ${MPI_ABI_ROOT-}/include/mpi_abi.h ]] || conda_abi=' mpich>=5'
}

survey() {
    conda_abi='' conda_duckdb='' required='' optional='' debian_linters='' conda_linters=''
    hash -r
    "needs_of_$goal"
}

# A password is not worth asking for an optional part of a plain build.
may_use_sudo() {
    have sudo || return
    sudo -n true 2>/dev/null || [[ -t 0 && (-n $required || ! $goal =~ ^(build|run)$) ]]
}

install_with_apt() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)

    have apt-get || return
    if ((EUID != 0)); then
        may_use_sudo || return
        say "using sudo to install Debian's packages: $*"
        apt=(sudo "${apt[@]}")
    else
        say "installing Debian's packages: $*"
    fi
    "${apt[@]}" update || return
    [[ $* != *openmpi-bin* ]] || ! have mpicc ||
        say "Open MPI may become the default; 'update-alternatives --config mpi' and" \
            "'--config mpirun' set that back"
    # Nothing of a user's is removed to make way, as fuse would be for fuse3.
    [[ ${CI-} == true ]] || apt+=(--no-remove)
    "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

install_with_conda() {
    conda_install "$@" && use_environments
}

survey
read -ra packages <<<"$required $optional $debian_linters"
read -ra essentials <<<"$required"
if ((${#packages[@]})) && install_with_apt "${packages[@]}"; then
    survey
elif ((${#essentials[@]} && ${#essentials[@]} < ${#packages[@]})) &&
    install_with_apt "${essentials[@]}"; then
    survey
fi

# An environment brings its own MPI, so it is a last resort for what is required.
if [[ -n $required && (-z ${MPICC-} || $MPICC == "$build_env"/*) ]]; then
    mapfile -t packages < <(sed -n '/^dependencies:/,$s/^ *- //p' "$root/environment.yml")
    install_with_conda "$build_env" "${packages[@]}" && made_environment=1 && survey
fi
if [[ -n $conda_duckdb ]]; then
    install_with_conda "$duckdb_env" 'libduckdb-devel>=0.10.3' && survey
fi
if [[ -n $conda_abi ]]; then
    install_with_conda "$abi_env" --no-deps 'mpich>=5' && survey
fi
if [[ $goal == bench ]] && ! { conda_tool && stack_provide openmpi5; } >/dev/null; then
    say "leaving out the comparison with GIO, whose PnetCDF comes from conda-forge"
fi
if [[ -n $conda_linters ]]; then
    read -ra packages <<<"$conda_linters"
    install_with_conda "$lint_env" "${packages[@]}" && survey
fi

[[ -z $required ]] || die "cannot $goal without the equivalent of Debian's$required;" \
    "load your site's modules, or put micromamba, mamba or conda on PATH and unset MPICC"
if [[ -n $made_environment || (-z $own_make && -x $build_env/bin/make) ]]; then
    say "make, mpicc and mpiexec are in $build_env/bin; put that on your PATH"
fi
if [[ $goal == build && -z $site_mpicc ]] && ! have_headers_for mpicc.openmpi &&
    { have mpicc.mpich || [[ -x $build_env/bin/mpicc ]]; }; then
    say "leaving out Open MPI, which is not installed; docs/install.md says how to build for it"
fi
lacking=$optional$conda_duckdb$conda_abi$conda_linters
if [[ -n $lacking ]]; then
    [[ ${CI-} != true ]] || die "CI leaves nothing out, but cannot install:$lacking"
    say "leaving out what needs these, which cannot be installed here:$lacking"
    [[ -z $conda_duckdb ]] || say "for weir logs, put micromamba, mamba or conda on PATH," \
        "or set DUCKDB_ROOT to the folder that holds DuckDB's include/ and lib/"
fi
