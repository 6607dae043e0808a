# shellcheck shell=bash
# Sourced by each test script, which defines functions named test_* and ends with run_tests.
# CMake sets BUILD_DIR and CC; tests for one MPI also get ABI, MPICC and MPIEXEC.

set -uo pipefail
source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
BUILD_DIR=$(cd "$BUILD_DIR" && pwd -P)
# shellcheck source=scripts/mpi-env.sh
. "$source_dir/scripts/mpi-env.sh"

unset LD_PRELOAD ROMIO_HINTS "${!WEIR_@}" "${!PMI@}" SLURM_PROCID
export LC_ALL=C PATH=$BUILD_DIR/bin:$PATH
# Shells and MPIs leak, and some cases preload libraries into `weir` itself.
export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0

work=$(mktemp -d) && work=$(cd "$work" && pwd -P) || exit
trap 'rm -rf "$work"' EXIT
# Open MPI 4 fails to start if another mpiexec removes their common folder at that moment.
export OMPI_MCA_orte_tmpdir_base=$work

# Marks the case as skipped, for the reason given, and lets it go on with what it still can test.
skip_in_part() {
    echo "skipped${running_case:+ $running_case}: $*"
    echo "${running_case-}" >>"$work/skipped"
}

# Ends the case; or the script, before run_tests.
skip() {
    skip_in_part "$@"
    exit 77
}

fail() {
    echo "$*"
    tail -n 30 out err 2>/dev/null
    exit 1
}

# Runs the command after $1 with a deadline, into the files out and err. It must exit with $1.
expect() {
    local wanted=$1 status=0
    shift
    timeout --kill-after=5 120 "$@" >out 2>err || status=$?
    ((status == wanted)) || fail "$*: exit status $status, not $wanted"
}

# File $1 holds the text $2.
holds() {
    grep -qF -- "$2" "$1" || fail "$1 lacks: $2"
}

lacks() {
    ! grep -qF -- "$2" "$1" || fail "$1 should lack: $2"
}

equals() {
    [[ $(<"$1") == "$2" ]] || fail "$1 is not: $2"
}

# Each case runs in its own process and folder. Returns 1 if one failed, else 77 if one skipped.
run_tests() {
    local running_case status failures=0
    for running_case in $(compgen -A function test_); do
        mkdir "$work/$running_case"
        (
            set -e
            cd "$work/$running_case"
            "$running_case"
        )
        status=$?
        if ((status == 0 || status == 77)) && grep -qsxF "$running_case" "$work/skipped"; then
            continue
        elif ((status == 0)); then
            echo "ok $running_case"
        else
            echo "FAILED $running_case" && failures=$((failures + 1))
        fi
    done
    ((failures == 0)) || return 1
    [[ ! -e $work/skipped ]] || return 77
}
