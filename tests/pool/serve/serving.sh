#!/usr/bin/env bash
# A server's start and end, and administration while it serves.
# shellcheck source=tests/pool/serve/support.sh
. "$(dirname "$0")/support.sh"
needs_a_server

test_a_signal_stops_it_despite_idle_clients() {
    make_pool
    start
    hold -f raw -t unsafe "$(uri a)"
    tell 'write -P 7 4k 8k' 'wrote 8192/8192'
    stop
    [[ ! -e nbd && ! -e pool.control ]] || fail "sockets are left"
    start
    io 0 a 'read -P 7 4k 8k' # though it was never flushed
}

test_a_throttled_request_does_not_hold_up_the_stop() {
    make_pool
    expect 0 weir pool volume set pool b --ceiling 4K
    start
    hold -f raw -t unsafe "$(uri a)"
    tell 'write -P 7 4k 8k' 'wrote 8192/8192'
    spawn qemu-io -f raw -c 'write 0 16M' "$(uri b)" >/dev/null 2>&1
    await status_has 'v["b"]["used_bytes"] > 0'
    stop
    start
    io 0 a 'read -P 7 4k 8k'
}

test_it_outlives_clients_that_die() {
    needs fio
    make_pool
    start
    for _ in 1 2 3; do
        expect 137 timeout --foreground -s KILL 0.7 fio --name=doomed --ioengine=nbd --thread \
            --uri="$(uri a)" --rw=randread --bs=1M --size=16M --iodepth=16 --time_based --runtime=60
    done
    io 0 b 'write 0 4k'
    stop
}

test_stale_sockets_are_replaced() {
    make_pool
    start
    crash
    [[ -S nbd && -S pool.control ]]
    expect 0 weir pool volume set pool a --size 20M --json
    json_is 'not j["served"]'
    start
    expect 0 nbdinfo --size "$(uri a)"
    equals out $((20 << 20))
    status_has 'j["served"] and j["policy"] == "rule"'
}

test_a_second_server_is_refused() {
    make_pool
    start
    ln -s pool link
    expect 1 weir pool serve link --unix nbd
    holds err 'link: in use by a server'
    expect 1 weir pool serve pool --unix other
    expect 1 weir pool create again --channel c0 --force
    [[ ! -e other && ! -e again ]]
    io 0 a 'write 0 4k'
}

test_only_stale_sockets_and_metrics_are_replaced() {
    make_pool
    start
    expect 0 weir pool create second --channel c2:64M --emulate
    cp second before
    expect 1 weir pool serve second --unix nbd
    holds err 'nbd: another server listens there'
    expect 1 weir pool serve second --unix second
    holds err 'not a socket'
    expect 1 weir pool serve second --unix other --metrics second
    holds err 'not a file of metrics'
    expect 1 weir pool serve second --unix other --metrics absent/metrics
    holds err 'absent/metrics: cannot write'
    cmp second before
    [[ ! -e other && ! -e second.control ]] || fail "sockets are left"
    io 0 a 'write 0 4k'
}

test_a_missing_nbdkit_is_named() {
    expect 1 env PATH="$BUILD_DIR/bin" weir pool serve pool --unix nbd
    holds err 'needs nbdkit'
}

test_paths_may_be_long() {
    local deep
    deep=$(printf %0200d/%0200d 0 0)
    mkdir -p "$deep"
    cd "$deep" || return
    make_pool --emulate
    start
    io 0 a 'write 0 4k'
    cd "$OLDPWD" || return
    expect 0 weir pool status "$PWD/$deep/pool" --json
    json_is 'j["served"] and v["a"]["used_bytes"] == 4096'
}

test_volumes_change_while_another_is_busy() {
    needs fio
    make_pool
    start
    spawn fio --name=busy --ioengine=nbd --uri="$(uri a)" --rw=randwrite --size=16M --iodepth=4 \
        --verify=crc32c --verify_backlog=64 --time_based --runtime=2 --thread --output=fio.out
    local busy=$!
    await status_has 'v["a"]["used_bytes"] > 0'
    expect 0 weir pool volume set pool a --lend --target 50ms

    io 0 b 'write -P 1 15M 1M'
    expect 1 weir pool volume set pool b --size 8M
    expect 0 weir pool volume set pool b --size 20M
    io 0 b 'read -P 1 15M 1M' 'read -P 0 16M 4M'
    expect 1 weir pool volume rm pool b
    holds err 'holds 1 MiB of data; --force'
    hold -f raw "$(uri b)"
    expect 1 weir pool volume rm pool b --force
    holds err 'in use'
    release
    await status_has 'v["b"]["connections"] == 0'
    expect 0 weir pool volume rm pool b --force
    expect 1 nbdinfo --size "$(uri b)"
    expect 0 weir pool volume add pool b --size 16M --channels 1
    io 0 b 'read -P 0 0 16M'

    reap "$busy" 0
    crash
    status_has 'v["a"]["lend"] and v["b"]["size_bytes"] == 16 << 20'
}

top_shows_writes() {
    timeout 30 weir pool top pool >out && grep -qE '^a +0 B/s +[0-9.]+ [KM]iB/s' out
}

test_top_shows_traffic() {
    needs fio script
    make_pool --emulate
    start
    spawn fio --name=busy --ioengine=nbd --uri="$(uri a)" --rw=write --size=16M --rate_iops=200 \
        --time_based --runtime=60 --thread --output=fio.out
    await status_has 'v["a"]["last"]["write_bytes_per_s"]'
    await top_shows_writes # one window may be empty
    holds out 'emulated NAND'
    holds out harvest
    lacks out $'\e'
    expect 0 weir pool top pool --json --count 3 --interval 10ms
    [[ $(wc -l <out) == 3 ]]
    expect 0 script -qec 'weir pool top pool -n 2 --interval 10ms' /dev/null </dev/null
    [[ $(grep -cF $'\e[H' out) == 2 ]]
}

test_metrics() {
    make_pool --emulate
    expect 0 weir pool volume rm pool b
    expect 0 weir pool volume add pool 'q"\n' --size 1M
    start --metrics metrics
    io 0 a 'write 0 12k'
    await grep -qxF 'weir_pool_volume_write_bytes_total{pool="pool",volume="a"} 12288' metrics
    holds metrics 'weir_pool_up{pool="pool"} 1'
    holds metrics 'weir_pool_emulated{pool="pool"} 1'
    holds metrics '_flash_bytes_total{pool="pool",volume="a",cause="tenant"} 12288'
    holds metrics '_health{pool="pool",volume="q\"\\n",health="well"} 1'
    grep -vE '^# (HELP|TYPE) |^[a-z0-9_]+\{([a-z]+="([^"\\]|\\.)*",?)+\} [0-9.e+-]+$' metrics >odd || true
    equals odd ''
    stop
    holds metrics 'weir_pool_up{pool="pool"} 0'
}

test_the_manuals_example() {
    sed -n '/serving.sh runs these/,/^.EE/{/^\./d; s/\\-/-/g; p}' "$source_dir/man/weir-pool.1" >example
    expect 0 bash -ec 'trap "kill \$! 2>/dev/null || true" EXIT; . ./example'
    holds out 'sound, after reading 1 MiB'
}

test_agents_steer_a_served_pool_and_the_rule_stands_in_for_them() {
    make_pool
    expect 0 weir pool volume set pool a --lend --target 5ms
    start --policy weir
    await status_has 'j["policy"] == "weir" and v["a"]["action"]["offer_bytes_per_s"] > 0'
    stop
    start --policy fleetio --models absent
    holds log "rule takes the place of policy fleetio"
    await status_has 'j["policy"] == "rule"'
}

run_tests
