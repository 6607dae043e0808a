#!/usr/bin/env bash
# Snapshots, clones and backups, as administrators and tenants use them.
# shellcheck disable=SC2119
# shellcheck source=tests/pool/serve/support.sh
. "$(dirname "$0")/support.sh"
needs_a_server
manual=$(realpath "$(dirname "$0")/../../../docs/pool.md")

# a@one is 4 MiB of 1. In a@two, its second MiB is 2 and its third is trimmed. Then the first is 3.
make_history() {
    expect 0 weir pool create pool --channel c0:64M --channel c1:64M --segment 256K
    expect 0 weir pool volume add pool a --size 8M --channels 1
    start
    io 0 a 'write -P 1 0 4M'
    expect 0 weir pool volume snapshot pool a one
    io 0 a 'write -P 2 1M 1M' 'discard 2M 1M'
    expect 0 weir pool volume snapshot pool a@two
    io 0 a 'write -P 3 0 1M'
}

# Like io, for an export that can only be read.
look() {
    local command commands=()
    for command in "${@:2}"; do
        commands+=(-c "$command")
    done
    expect 0 qemu-io -r -f raw "${commands[@]}" "$(uri "$1")"
}

test_a_snapshot_is_a_read_only_export_that_outlives_a_crash() {
    make_history
    crash
    start
    look a@one 'read -P 1 0 4M' 'read -P 0 4M 4M'
    look a@two 'read -P 1 0 1M' 'read -P 2 1M 1M' 'read -P 0 2M 1M'
    io 1 a@one 'write 0 4k'
    expect 0 nbdinfo --list "$(uri '')"
    holds out 'export="a@two"'
    expect 0 weir pool volume ls pool
    holds out 'a@one'
    status_has '[s["written_bytes"] >> 20 for s in v["a"]["snapshots"]] == [4, 1]'
}

test_a_snapshot_of_a_busy_volume_is_a_state_that_existed() {
    local round
    make_pool
    start
    # Each round writes eight places in order, so none may be ahead of one before it.
    for round in $(seq 1 120); do
        printf "write -P $round %dM 4k\n" 0 1 2 3 4 5 6 7
    done >script
    spawn qemu-io -f raw "$(uri a)" <script >/dev/null
    for round in 1 2 3 4 5; do
        expect 0 weir pool volume snapshot pool a "s$round"
    done
    wait $!
    for round in 1 2 3 4 5; do
        expect 0 nbdcopy "$(uri "a@s$round")" image
        python3 -S -c 'rounds = list(open("image", "rb").read()[: 8 << 20 : 1 << 20])
assert rounds == sorted(rounds, reverse=True) and rounds[0] - rounds[7] <= 1, rounds'
    done
}

test_holes_are_what_did_not_change() {
    make_history
    nbdinfo --map "$(uri a@one..two)" >map
    [[ $(awk '{ printf "%d:%d ", $1 / 2^20, $3 }' map) == '0:1 1:0 2:2 3:1 4:3 ' ]] || fail "$(cat map)"
    look a@two.. 'read -P 3 0 1M'
    expect 1 nbdinfo "$(uri a@two..one)"
}

test_the_manuals_script_brings_a_backup_up_to_date() {
    needs nbdfuse fusermount3
    [[ -w /dev/fuse ]] || skip "no FUSE"
    make_history
    expect 0 nbdcopy "$(uri a@one)" db.img
    expect 0 weir pool volume set pool a --size 12M
    expect 0 weir pool volume snapshot pool a three
    sed -n "/^set -eu/,/^sync/ { s|^changes=.*|changes=\$1|; p }" "$manual" >backup.sh
    expect 1 sh backup.sh "$(uri a@one..typo)"
    expect 0 sh backup.sh "$(uri a@one..three)"
    expect 0 nbdcopy "$(uri a@three)" three
    cmp db.img three
}

test_a_guarantee_that_moves_is_told_of_and_waited_for() {
    expect 0 weir pool create pool --channel c0:64M --channel c1:64M --segment 256K
    expect 0 weir pool volume add pool a --size 16M
    expect 0 weir pool volume add pool b --size 16M --channels 1/2
    start
    io 0 a 'write -P 1 0 16M'
    expect 0 weir pool volume snapshot pool a s
    holds err 'its data is moving'
    expect 0 weir pool volume set pool a --channels auto --wait
    status_has 'v["a"]["away_bytes"] == 0 and v["a"]["home_channels"] == [1]'
}

test_what_is_in_use_or_would_be_lost_is_refused() {
    make_history
    hold -r -f raw "$(uri a@two)"
    expect 1 weir pool volume rm pool a@two
    holds err 'in use'
    expect 1 weir pool volume rollback pool a one --force
    holds err 'in use'
    expect 1 weir pool volume rm pool a --force
    holds err 'in use'
    release
    expect 1 weir pool volume rollback pool a one
    holds err "from 'two' on"
    expect 1 weir pool volume rm pool a
    holds err 'has snapshots'
    expect 1 weir pool volume set pool a --size 6M --force
    holds err 'has snapshots'
    expect 1 weir pool volume rm pool a@tow
    holds err "nearest is 'two'"
    expect 2 weir pool volume rollback pool a
    expect 0 weir pool volume rollback pool a one --force
    io 0 a 'read -P 1 0 4M'
    expect 1 nbdinfo "$(uri a@two)"
}

test_a_stopped_pool_is_cloned_and_tidied() {
    make_history
    stop
    expect 0 weir pool volume clone pool a two b --size 12M
    expect 0 weir pool volume rm pool a one
    expect 0 weir pool volume rm pool a@two
    status_has 'v["a"]["used_bytes"] == v["b"]["used_bytes"] == 3 << 20 and not v["a"]["snapshots"]'
    expect 0 weir pool volume rm pool a --force
    start
    io 0 b 'read -P 1 0 1M' 'read -P 2 1M 1M' 'read -P 0 2M 1M' 'write 11M 1M'
}

test_a_volume_with_an_at_sign_is_no_snapshot() {
    make_history
    expect 0 weir pool volume add pool a@b --size 1M
    expect 0 weir pool volume snapshot pool a@b c
    look a@b@c 'read -P 0 0 1M'
    expect 1 weir pool volume rm pool a b --force
    expect 0 weir pool volume rm pool a@b@c
    expect 0 weir pool volume rm pool a@b
}

test_check_names_a_bad_block_that_only_a_snapshot_has() {
    make_pool
    start
    io 0 a 'write -P 0x5a 8k 4k'
    expect 0 weir pool volume snapshot pool a old
    io 0 a 'write -P 1 0 1M' flush
    stop
    printf bad | dd of=c0 bs=1 conv=notrunc status=none \
        seek="$(grep -abo -m1 ZZZZZZZZZZZZZZZZ c0 | sed -n '1s/:.*//p')"
    expect 1 weir pool check pool
    holds out "'a@old': 4 KiB at byte 8192"
    start
    expect 1 weir pool check pool
    holds log 'as of snapshot old'
    expect 0 weir pool volume rm pool b
    expect 1 weir pool volume clone pool a old b
    holds err '4 KiB of it are lost'
}

run_tests
