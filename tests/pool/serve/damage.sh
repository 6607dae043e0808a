#!/usr/bin/env bash
# What tenants and weir pool check see of a corrupt block and of a dead channel.
# shellcheck disable=SC2119
# shellcheck source=tests/pool/serve/support.sh
. "$(dirname "$0")/support.sh"
needs_a_server

# Both volumes hold 1 MiB of ones, but a has two blocks of the byte 0xa7 at 40 KiB.
fill_pool() {
    make_pool
    start
    io 0 a 'write -P 1 0 1M' 'write -P 0xa7 40k 8k'
    io 0 b 'write -P 1 0 1M'
    stop
}

# Flips a bit in every block of 0xa7.
corrupt() {
    python3 -S -c 'import sys
for path in sys.argv[1:]:
    with open(path, "r+b") as channel:
        while block := channel.read(4096):
            if block == b"\xa7" * 4096:
                channel.seek(-1, 1)
                channel.write(b"\xa6")' c0 c1
}

test_check_reads_all_and_writes_nothing() {
    fill_pool
    expect 0 weir pool volume set pool a --ceiling 4K # which must not hold it up
    cksum c0 c1 >before
    expect 0 timeout 20 weir pool check pool
    holds out 'pool: sound, after reading 2 MiB'
    cksum c0 c1 | cmp - before
}

test_a_corrupt_block_fails_alone() {
    fill_pool
    corrupt
    expect 1 weir pool check pool
    holds out "volume 'a': 8 KiB at byte 40960 are corrupt"
    expect 1 weir pool check pool --json
    json_is 'not j["sound"] and v["b"]["bad_ranges"] == []'
    json_is 'v["a"]["bad_ranges"] == [{"offset": 40960, "size_bytes": 8192}]'

    start
    io 1 a 'read 40k 4k'
    holds out 'Input/output error'
    holds log 'byte 40960'
    io 0 a 'read -P 1 0 40k' 'read -P 1 48k 976k'
    status_has 'v["a"]["corrupt_reads"] == 1'
    io 0 a 'write 40k 8k'
    stop
    expect 0 weir pool check pool
}

test_a_dead_channel_spares_other_volumes() {
    fill_pool
    status_has 'v["a"]["home_channels"] == [0] and v["b"]["home_channels"] == [1]'
    rm c0
    expect 1 weir pool check pool
    holds out 'c0) is dead: No such file'
    holds out "volume 'a': "
    lacks out "volume 'b': "

    start
    io 0 b 'read -P 1 0 1M' 'write -P 2 0 8M' flush 'read -P 2 0 8M'
    io 1 a 'read 0 4k'
    holds out 'Input/output error'
    lacks log read-only
    expect 0 weir pool status pool
    holds out 'is dead'
    status_has 'v["a"]["health"] == "lost" and v["b"]["health"] == "well"'
    status_has 'v["a"]["used_bytes"] is None and j["channels"][0]["free_segments"] is None'
    await status_has 'v["a"]["connections"] == 0'
    expect 1 weir pool volume rm pool a
    holds err --force
    expect 0 weir pool volume rm pool a --force
}

test_swapped_and_short_channels_are_told_apart() {
    expect 0 weir pool create pool --channel c0:32M --channel c1:32M --channel c2:32M \
        --channel c3:32M
    mv c0 x
    mv c1 c0
    mv x c1
    truncate -s 16M c2
    expect 1 weir pool check pool
    holds out 'c1) is dead: it holds another channel'
    holds out 'c2) is dead: it is shorter than its 32 MiB'
}

run_tests
