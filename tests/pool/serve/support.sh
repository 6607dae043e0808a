# shellcheck shell=bash
# Pools, servers and clients for the tests of weir pool. A case's pool is the file `pool`, and its
# server listens on `nbd` and writes to `log`.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../cmd/harness.sh"

PATH=$PATH:/usr/sbin:/sbin
plugin=$BUILD_DIR/lib/weir/nbdkit-weir-plugin.so

needs() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "no $program"
    done
}

needs python3

needs_a_server() {
    [[ -e $plugin ]] || skip "this build has no nbdkit plugin"
    needs nbdkit nbdinfo nbdcopy qemu-io

    # A sanitized plugin needs its runtime to be first in nbdkit.
    local runtime
    runtime=$(ldd "$plugin" | awk '/libasan/ { print $3 }')
    [[ -n $runtime ]] || return 0
    mkdir -m 755 "$work/bin"
    printf '#!/bin/bash\nLD_PRELOAD=%q exec %q "$@"\n' "$runtime" "$(command -v nbdkit)" \
        >"$work/bin/nbdkit"
    chmod 755 "$work/bin/nbdkit"
    PATH=$work/bin:$PATH
}

# Until the command succeeds, for at most 30 s.
await() {
    local deadline=$((SECONDS + 30))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "still not so: $* $(cat log 2>/dev/null)"
        sleep 0.02
    done
}

# The Python expression $1 is true of the JSON in `out`, which is j. v has its volumes by name.
json_has() {
    python3 -S -c 'import json, sys
j = json.load(open("out", encoding="utf-8"))
v = {row["name"]: row for row in j.get("volumes", [])}
sys.exit(not eval(f"({sys.argv[1]})"))' "$1"
}

json_is() {
    json_has "$1" || fail "not true: $1"
}

status_has() {
    timeout 30 weir pool status pool --json >out && json_has "$1"
}

# Two channels, and the volumes a and b with one each. Arguments go to create.
make_pool() {
    expect 0 weir pool create pool --channel c0:64M --channel c1:64M --segment 256K "$@"
    expect 0 weir pool volume add pool a --size 16M --channels 1
    expect 0 weir pool volume add pool b --size 16M --channels 1
}

uri() {
    echo "nbd+unix:///$1?socket=nbd"
}

# Runs qemu-io's commands, from $3 on, on the volume $2. It must exit with $1.
io() {
    local wanted=$1 volume=$2 command commands=()
    for command in "${@:3}"; do
        commands+=(-c "$command")
    done
    expect "$wanted" qemu-io -f raw -t writeback -d unmap "${commands[@]}" "$(uri "$volume")"
}

end_jobs() {
    local folder pid
    for folder in files mnt; do
        fusermount3 -uzq "$PWD/$folder" 2>/dev/null || true
    done
    for pid in $(jobs -pr); do
        kill -KILL "$pid" 2>/dev/null || true
    done
    wait 2>/dev/null
}

# Runs a command until the case ends. Its pid is $!.
spawn() {
    trap end_jobs EXIT
    "$@" <&0 &
}

is_gone() {
    [[ ! -e /proc/$1 ]]
}

# Waits for the spawned process $1, which must exit with $2.
reap() {
    local status=0
    await is_gone "$1" 2>/dev/null
    wait "$1" 2>/dev/null || status=$?
    ((status == $2)) || fail "process $1: exit status $status, not $2 $(cat log)"
}

# Arguments go to serve. Sets `server`.
start() {
    : >log
    spawn weir pool serve pool --unix nbd "$@" 2>>log
    server=$!
    await grep -q 'serving pool on' log
}

stop() {
    kill -TERM "$server"
    reap "$server" 0
}

crash() {
    kill -KILL "$server"
    reap "$server" 137
}

has_prompted() {
    (($(grep -oF 'qemu-io> ' replies | wc -l) > told))
}

# Keeps a qemu-io connected, with these arguments, for `tell` to command.
hold() {
    mkfifo orders
    exec 7<>orders
    : >replies
    spawn qemu-io "$@" <orders >>replies 2>&1
    holder=$! told=0
    tell 'read 0 512' 'read 512/512 bytes'
}

# Gives the held client the command $1, after which `replies` must hold $2. It waits for the next
# prompt, because qemu-io runs only the first of two lines that arrive together.
tell() {
    told=$((told + 1))
    echo "$1" >&7
    await has_prompted
    (($# == 1)) || holds replies "$2"
}

release() {
    echo quit >&7
    await is_gone "$holder"
    rm orders
}
