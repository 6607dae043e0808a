#!/usr/bin/env bash
# Usage: cephfs.sh check                        exit 77, with the reason, if no bed can run here
#        cephfs.sh up DIR [CLIENTS]             start a bed with CLIENTS (2) mounts of each kind
#        cephfs.sh rank DIR KIND K COMMAND...   run a rank whose DIR/fs is DIR/KIND(rank / K)
#        cephfs.sh requests DIR                 print the data and metadata requests served so far
#        cephfs.sh down DIR                     stop the bed and remove DIR
#
# A test bed is one CephFS cluster on loopback whose objects live in memory. Each of its mounts,
# DIR/cached0... and DIR/uncached0..., is a separate ceph-fuse client and so stands for a node. The
# cached kind goes through the kernel's page cache, and can return stale pages.
#
# Ceph's programs are children of one supervisor, and die with it. The supervisor holds a lock on
# DIR/supervisor, which has its pid, so a pid that was reused is never signalled. It removes the
# bed unasked after CEPHFS_LIFETIME seconds (6 hours), or once process CEPHFS_OWNER has ended.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
START_SECONDS=120

die() {
    echo "cephfs.sh: $*" >&2
    exit 1
}

usage() {
    sed -n '2,6s/^# //p' "$0" >&2
    exit 2
}

cannot_run() {
    echo "$*"
    exit 77
}

check() {
    local program

    ((EUID == 0)) || cannot_run "a CephFS test bed needs root"
    { [[ -c /dev/fuse ]] && : <>/dev/fuse; } 2>/dev/null || cannot_run "/dev/fuse cannot be opened"
    for program in unshare setpriv setsid flock mount; do
        command -v $program >/dev/null || cannot_run "no $program; install util-linux and mount"
    done
    unshare --mount mount --bind /dev /dev 2>/dev/null ||
        cannot_run "mount namespaces are not allowed here"
    for program in ceph ceph-authtool monmaptool ceph-mon ceph-osd ceph-mds ceph-fuse; do
        command -v $program >/dev/null ||
            cannot_run "no $program; install ceph-mon, ceph-osd, ceph-mds and ceph-fuse"
    done
}

# Above the ports that Ceph's other servers search, and below those of outgoing connections.
free_port() {
    local port

    for port in $(shuf --input-range 20000-32000 --head-count 100); do
        grep -qs ":$(printf %04X "$port") " /proc/net/tcp{,6} || break
    done
    echo "$port"
}

# Paths are relative to the bed, because that of a socket must be short. The servers run as root,
# so they ask for a key even on loopback.
configure() {
    cat >ceph.conf <<EOF
[global]
fsid = $(</proc/sys/kernel/random/uuid)
mon_host = [v2:127.0.0.1:$(free_port)]
public_addr = 127.0.0.1
cluster_addr = 127.0.0.1
ms_bind_msgr1 = false
keyring = keyring
cephx_sign_messages = false
ms_crc_data = false
run_dir = .
crash_dir = .
admin_socket =
log_file =
log_to_stderr = false
mon_cluster_log_to_file = false
debug_ms = 0/0
# One copy on one server, which a busy machine must not make look dead.
osd_pool_default_size = 1
osd_pool_default_pg_autoscale_mode = off
osd_crush_chooseleaf_type = 0
mds_beacon_grace = 3600
mon_data_avail_crit = 0
# A quick start.
paxos_propose_interval = 0.05
mds_beacon_interval = 1
# A client that waits for the journal waits for the next tick, which is otherwise 5 s away.
mds_tick_interval = 0.1
[mon]
mon_data = mon
admin_socket = mon.socket
[osd]
osd_data = osd
osd_objectstore = memstore
memstore_device_bytes = $((8 << 30))
admin_socket = osd.socket
debug_osd = 0/0
[mds]
mds_data = mds
admin_socket = mds.socket
debug_mds = 0/0
[client]
client_die_on_failed_dentry_invalidate = false
debug_client = 0/0
debug_objecter = 0/0
debug_objectcacher = 0/0
EOF
}

spawn() {
    setpriv --pdeathsig KILL "$@" -f 9>&- &
    children+=("$!")
}

# Runs a step of the start, within the time that is left.
step() {
    ((SECONDS < START_SECONDS)) || die "no start within $START_SECONDS s; waiting for: $*"
    timeout --signal KILL $((START_SECONDS - SECONDS)) "$@" 9>&-
}

await() {
    local child

    until step "$@"; do
        for child in "${children[@]}"; do
            [[ -e /proc/$child ]] || die "one of Ceph's programs ended; waiting for: $*"
        done
        sleep 0.1 9>&-
    done
}

start_servers() {
    local name everything=(--cap mon 'allow *' --cap osd 'allow *' --cap mds 'allow *')

    mkdir mon osd mds fs
    step ceph-authtool --create-keyring keyring
    for name in mon. osd.0 mds.a client.admin; do
        step ceph-authtool keyring --gen-key --name $name "${everything[@]}"
    done
    step monmaptool --create --fsid "$(sed -n 's/^fsid = //p' ceph.conf)" \
        --addv a "$(sed -n 's/^mon_host = //p' ceph.conf)" monmap
    step ceph-mon --id a --mkfs --monmap monmap
    spawn ceph-mon --id a
    step ceph-osd --id 0 --mkfs --no-mon-config
    await test -e mon.socket
    step ceph osd create
    spawn ceph-osd --id 0
    step ceph osd pool create metadata 4
    step ceph osd pool create data 8
    step ceph fs new weir metadata data
    spawn ceph-mds --id a
    await sh -c 'ceph mds stat | grep -q up:active'
}

start_clients() {
    local n mount

    for ((n = 0; n < $1; n++)); do
        mkdir cached$n uncached$n
        spawn ceph-fuse "$dir/cached$n" --fuse_disable_pagecache=false
        spawn ceph-fuse "$dir/uncached$n" --fuse_disable_pagecache=true
    done
    for mount in *cached*; do
        await mountpoint --quiet "$mount"
    done
}

remove() {
    local mount

    for mount in "$dir"/{,un}cached[0-9]*; do
        umount --lazy --no-canonicalize "$mount" 2>/dev/null || true
    done
    rm -rf --one-file-system "$dir"
}

stop() {
    trap '' TERM
    jobs -pr | xargs --no-run-if-empty kill -KILL || true
    wait 2>/dev/null
    # After a failed start, `up` first shows the log.
    [[ ! -e ready ]] || remove
}

supervise() {
    children=()
    cd "$dir"
    echo $$ >&9
    trap stop EXIT
    trap exit TERM
    configure
    start_servers
    start_clients "$1"
    touch ready
    while [[ -e ready && -e /proc/${CEPHFS_OWNER:-self} ]] &&
        ((SECONDS < ${CEPHFS_LIFETIME:-21600})); do
        sleep 2 9>&- &
        wait $!
    done
}

is_supervised() {
    ! flock --nonblock --shared 8
}

up() {
    local clients=${1:-2}

    [[ $clients =~ ^[1-9][0-9]?$ ]] || usage
    check >&2
    mkdir "$dir" || die "a bed needs a new folder; 'cephfs.sh down $dir' removes an old bed"
    exec 9>"$dir/supervisor"
    exec 8<"$dir/supervisor"
    : >"$dir/ceph.conf"
    flock 9
    setsid "$BASH" "$0" supervise "$dir" "$clients" </dev/null &>"$dir/log" 8<&- &
    exec 9>&-
    while [[ ! -e $dir/ready ]] && is_supervised && ((SECONDS < START_SECONDS + 10)); do
        sleep 0.1
    done
    [[ ! -e $dir/ready ]] || return 0
    tail -n 20 "$dir/log" >&2 || true
    down
    die "the bed in $dir did not start; the end of its log is above"
}

down() {
    [[ -d $dir ]] || return 0
    exec 8<"$dir/supervisor"
    if is_supervised; then
        kill "$(<"$dir/supervisor")" || true
        flock --wait 30 8 || kill -KILL "$(<"$dir/supervisor")"
    fi
    remove
}

rank() {
    [[ $# -ge 3 && $1 =~ ^(un)?cached$ && $2 =~ ^[1-9][0-9]*$ ]] || usage
    local rank=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-${PMIX_RANK:-0}}}
    local mount=$dir/$1$((rank / $2))

    mountpoint --quiet "$mount" || die "rank $rank needs the mount $mount, which the bed lacks"
    exec unshare --mount "$BASH" "$0" enter "$dir" "$mount" "${@:3}"
}

enter() {
    mount --no-mtab --bind "$1" "$dir/fs"
    exec "${@:2}"
}

served() {
    timeout 30 ceph --admin-daemon "$1.socket" perf dump "$1" "$2" | grep -oE '[0-9]+'
}

requests() {
    local data metadata

    cd "$dir"
    { data=$(served osd op) && metadata=$(served mds request); } ||
        die "the servers of $dir do not answer"
    echo "$data $metadata"
}

case ${1-}:$# in
check:1) check ;;
down:2 | requests:2 | up:[23] | rank:* | enter:* | supervise:3)
    [[ -n ${2-} ]] || usage
    dir=$(realpath --canonicalize-missing -- "$2")
    [[ $1 == up || (-f $dir/supervisor && -f $dir/ceph.conf) ]] || die "$dir is not a test bed"
    [[ $1 != supervise && $1 != requests ]] || export CEPH_CONF=ceph.conf CEPH_ARGS=''
    "$1" "${@:3}"
    ;;
*) usage ;;
esac
