#!/usr/bin/env bash
# What an administrator does to a pool over the years, while tenants use it.
# shellcheck disable=SC2119
# shellcheck source=tests/pool/serve/support.sh
. "$(dirname "$0")/support.sh"
needs_a_server

make_mirror() {
    expect 0 weir pool create pool --channel c0:32M --channel c1:32M --segment 256K
    expect 0 weir pool volume add pool a --size 16M --channels 1 --copies 2
}

test_drives_are_replaced_under_a_client() {
    make_mirror
    start
    hold -f raw "$(uri a)"
    tell 'write -P 7 0 8M' 'wrote 8388608'
    truncate -s 0 c0
    tell 'write -P 8 0 1M' 'wrote 1048576'
    tell flush
    await status_has 'v["a"]["health"] == "degraded" and v["a"]["sound_copies"] == 1'
    expect 0 weir pool channel replace pool 0 c2:32M --wait
    status_has 'v["a"]["health"] == "well" and [c["index"] for c in j["channels"]] == [1, 2]'
    expect 0 weir pool channel replace pool 1 c3:32M --wait
    rm c0 c1
    tell 'read -P 7 1M 7M' 'read 7340032'
    ! grep -q -i 'fail\|error' replies || fail "the client noticed: $(cat replies)"
    crash
    start
    io 0 a 'read -P 8 0 1M' 'read -P 7 1M 7M'
    stop
    expect 0 weir pool check pool
}

test_a_stale_drive_is_not_served_alone() {
    make_mirror
    mv c0 old
    start
    io 0 a 'write -P 2 0 1M' flush
    crash
    mv old c0
    mv c1 new
    expect 1 weir pool serve pool --unix nbd
    holds err 'out of date'
    mv new c1
    start
    io 0 a 'read -P 2 0 1M'
    await status_has 'v["a"]["sound_copies"] == 2'
}

# Of the channel $1.
make_mirror_with_a_bad_block() {
    make_mirror
    start
    io 0 a 'write -P 0x5a 0 4k' flush
    stop
    printf bad | dd of="$1" bs=1 conv=notrunc status=none \
        seek="$(grep -abo -m1 ZZZZZZZZZZZZZZZZ "$1" | sed -n '1s/:.*//p')"
}

test_a_copy_mends_the_other_before_it_is_dropped() {
    local channel
    for channel in c0 c1; do
        rm -f pool c0 c1
        make_mirror_with_a_bad_block "$channel"
        expect 0 weir pool volume set pool a --copies 1
        expect 0 weir pool check pool
    done
}

test_a_refused_replacement_is_not_written() {
    make_mirror
    head -c 10M /dev/urandom | tee data >before
    expect 1 weir pool channel replace pool 9 data --force
    holds err 'no channel 9'
    expect 1 weir pool channel replace pool 0 data --force
    holds err 'nowhere to go'
    cmp data before
    rm c0
    expect 1 weir pool volume set pool a --copies 2
    holds err 'lacks its second copy'
}

test_a_scrub_mends_a_corrupt_block() {
    make_mirror_with_a_bad_block c1
    expect 1 weir pool check pool
    holds out '4 KiB are bad in one copy'
    start
    expect 0 weir pool check pool --json
    json_is 'j["sound"] and v["a"]["mended_bytes"] == 4096'
    stop
    expect 0 weir pool check pool
}

test_a_stopped_pool_is_changed_too() {
    make_pool
    start
    io 0 a 'write -P 7 0 4M'
    stop
    expect 1 weir pool channel rm pool 0
    holds err 'nowhere to go'
    expect 1 weir pool channel add pool c1 --force
    expect 0 weir pool channel add pool c2:64M
    expect 0 weir pool channel drain pool 0
    status_has 'j["channels"][0]["state"] == "drained"'
    expect 0 weir pool channel rm pool 0
    rm c0
    expect 0 weir pool channel add pool c3:64M
    expect 0 weir pool volume set pool a --copies 2
    status_has 'v["a"]["sound_copies"] == 2'
    start
    io 0 a 'read -P 7 0 4M'
}

test_a_volume_in_use_shrinks_only_by_force() {
    make_pool
    start
    hold -f raw "$(uri a)"
    expect 1 weir pool volume set pool a --size 8M
    holds err 'has a client'
    tell 'write 0 4k' wrote
    release
    await status_has 'v["a"]["connections"] == 0'
    expect 1 weir pool volume set pool a --size 8M
    holds err 'holds data'
    expect 0 weir pool volume set pool a --size 8M --force
}

test_a_copy_of_the_file_leaves_the_drives_alone() {
    make_pool
    cp pool copy
    expect 1 weir pool volume rm copy a
    holds err 'is a copy of'
    mv pool moved
    expect 0 weir pool volume rm moved a
    mkdir other
    cp c0 c1 other
    sed "s|$PWD/c|$PWD/other/c|g" moved >other/pool
    expect 0 weir pool volume rm other/pool b
    expect 0 weir pool volume ls moved --json
    json_is 'list(v) == ["b"]'
}

test_a_drive_is_discarded() {
    local device
    truncate -s 32M backing
    device=$(losetup --find --show backing 2>/dev/null) || skip "no loop devices"
    # It goes once nothing has it open.
    exec 8<"$device"
    losetup --detach "$device"
    expect 0 weir pool create pool --channel "$device" --segment 256K
    expect 0 weir pool volume add pool a --size 16M
    start
    io 0 a 'write 0 16M' flush
    local statistics=/sys/block/${device##*/}/stat before
    before=$(awk '{ print $14 }' "$statistics")
    io 0 a 'write 0 16M' flush
    (($(awk '{ print $14 }' "$statistics") > before)) || fail "no sector was discarded"
    io 0 a 'read -P 0xcd 0 16M'
}

# Its server was killed after a flush. The volumes were made by:
#   volume add pool a --size 2M --channels 1 --target 800us --lend --owner 4321
#   volume add pool b --size 1M --channels 1/2 --ceiling 10M --borrow
test_a_pool_of_format_1_opens_whole() {
    tar -xzf "$source_dir/tests/pool/serve/format-1.tar.gz"
    sed -i "s|/srv/|$PWD/|g" pool
    sha256sum c0 c1 >sums
    expect 0 weir pool check pool --json
    json_is '[v["a"][key] for key in "size_bytes channels target_us lend owner_uid copies".split()]
             == [2 << 20, 1, 800, True, 4321, 1]'
    json_is '[v["b"][key] for key in "channels ceiling_bytes_per_s borrow read_ops_per_s".split()]
             == [0.5, 10 << 20, True, None]'
    expect 0 sha256sum -c sums
    expect 0 weir pool channel replace pool 1 c2:8M
    expect 0 weir pool volume token pool a
    cmp out token
    start
    io 0 a 'read -P 1 0 512k' 'read -P 0 512k 512k' 'read -P 2 1M 1M'
    io 0 b 'read -P 3 0 1M'
}

test_a_file_system_without_fallocate_is_filled_with_zeros() {
    mkdir ram
    unshare --map-root-user --mount mount -t ramfs ram ram || skip "this user cannot mount a ramfs"
    expect 0 unshare --map-root-user --mount sh -ec 'mount -t ramfs ram ram
        weir pool create ram/pool --channel ram/c0:32M
        weir pool check ram/pool'
    holds err 'no fallocate; writing 32 MiB of zeros'
}

run_tests
