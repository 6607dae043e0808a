#!/usr/bin/env bash
# Each habit of habits.c leaves the files that it does on the stock MPI-IO. With RANK_WRAPPER and
# TEST_DIR, each rank is on a CephFS client of its own.
# shellcheck source=tests/mem/jobs.sh
. "$(dirname "$0")/jobs.sh"

read -ra wrapper <<<"${RANK_WRAPPER-}"
[[ ${wrapper[0]-} ]] || unset WEIR_RANKS_PER_NODE
top=$(mktemp -d -p "${TEST_DIR-$work}")
trap 'rm -rf "$work" "$top"' EXIT

# The tables beside them keep the size that the busiest job gave them.
no_fragment_is_left() {
    local arena
    for arena in fragments/*/fragments; do holds_at_most_kib "$arena" 8; done
}

# run_habits NAME PREFIX...: leaves a description of the files in ./NAME
run_habits() {
    local folder=$top/$running_case-$1 habit
    local command=("${wrapper[@]}" env LD_PRELOAD="$yield" "${@:2}" "$BUILD_DIR/tests/mem/habits-$ABI")
    mkdir "$folder"
    export WEIR_MEM_DIR=$PWD/fragments
    expect 0 "${mpiexec[@]}" -n 2 "${command[@]}" "$folder" </dev/null
    lacks err weir:
    [[ $1 == stock ]] || no_fragment_is_left
    for habit in aborts exits exits_without_closing is_terminated; do
        timeout 60 "${mpiexec[@]}" -n 2 "${command[@]}" "$folder" $habit </dev/null >out 2>err &&
            fail "$habit ended well"
        (($? != 124)) || fail "$habit did not end"
    done
    (cd "$folder" && find . -type f -printf '%m %n %s ' -exec cksum {} \; -o -printf '%y %p\n' |
        sort) >"$1"
}

is_like_stock() {
    [[ -e ../stock ]] || { run_habits stock && mv stock ..; }
    run_habits ours "$@" weir run --mem '*.ck'
    diff ../stock ours || fail "the files differ from those of the stock MPI-IO"
    holds ours is_terminated/a.ck
    # The launcher may have killed a rank before it could tidy up. The node's next user does that.
    WEIR_MEM_DIR=$PWD/fragments mem 0 ls
    no_fragment_is_left
}

test_by_default() {
    is_like_stock
}

test_with_async_write_back() {
    is_like_stock WEIR_MEM_WRITEBACK=async
}

run_tests
