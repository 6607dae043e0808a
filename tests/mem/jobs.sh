# shellcheck shell=bash
# Sourced by the tests of weir mem. Each rank is a node, whose folder is ./nodeN.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../cmd/harness.sh"

read -ra mpiexec <<<"${MPIEXEC:?}"
[[ -x ${mpiexec[0]} ]] || skip "no mpiexec for $ABI"
actor=$BUILD_DIR/tests/mem/actor-$ABI
yield=$BUILD_DIR/tests/mpiio/libmpiio_yield.so
export WEIR_RANKS_PER_NODE=1

# launch STATUS RANKS COMMAND...
launch() {
    WEIR_MEM_DIR=${WEIR_MEM_DIR-$PWD/node%n} expect "$1" "${mpiexec[@]}" -n "$2" \
        env LD_PRELOAD="$yield" "${@:3}" </dev/null
}

# job STATUS RANKS VERB..., with the verbs of actor.c
job() {
    launch "$1" "$2" weir run "$actor" "${@:3}"
}

# killed_job RANKS VERB...
killed_job() {
    WEIR_MEM_DIR=${WEIR_MEM_DIR-$PWD/node%n} timeout 120 "${mpiexec[@]}" -n "$1" weir run "$actor" \
        "${@:2}" die </dev/null >out 2>err && fail "it lived"
    true
}

# mem STATUS ARGUMENT..., for all of this host's folders
mem() {
    WEIR_MEM_DIR=${WEIR_MEM_DIR-$PWD/node%n} expect "$1" weir mem "${@:2}"
}

is_in_state() {
    mem 0 stat --json "$1"
    holds out "\"path\":\"$PWD/$1\",\"state\":\"$2\""
}

is_expected() {
    cmp expected "$1" || fail "$1 has the wrong bytes"
}

is_not_held() {
    mem 1 stat "$1"
    holds err 'no such memory file'
}

holds_at_most_kib() {
    (($(du -sk "$1" | cut -f1) <= $2)) || fail "$1 holds more than $2 KiB"
}
