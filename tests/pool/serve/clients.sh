#!/usr/bin/env bash
# Real clients, across kill -9.
# shellcheck disable=SC2119
# shellcheck source=tests/pool/serve/support.sh
. "$(dirname "$0")/support.sh"
needs_a_server

test_what_is_advertised() {
    local feature
    make_pool
    start
    expect 0 nbdinfo "$(uri a)"
    for feature in flush fua trim zero fast_zero multi_conn; do
        holds out "can_$feature: true"
    done
    holds out 'block_size_minimum: 1'
    holds out 'block_size_preferred: 4096'
}

test_unaligned_requests_holes_and_fua() {
    make_pool
    start
    hold -f raw -t writeback -d unmap "$(uri a)"
    tell 'write -P 1 0 1M' 'wrote 1048576/'
    tell 'write -P 2 4095 4099' 'at offset 4095'
    tell 'write -z -n -u 20001 19999' 'at offset 20001'
    tell 'discard 64k 64k' 'at offset 65536'
    tell flush
    tell 'write -f -P 3 16777215 1' 'at offset 16777215'
    crash
    start
    io 0 a 'read -P 1 0 4095' 'read -P 2 4095 4099' 'read -P 1 8194 11807' \
        'read -P 0 20001 19999' 'read -P 1 40000 25536' 'read -P 0 64k 64k' \
        'read -P 3 16777215 1'
    expect 0 nbdinfo --map "$(uri a)"
    [[ $(awk '$3 == 0 { print $1, $2 }' out | xargs) == \
        '0 20480 36864 28672 131072 917504 16773120 4096' ]] || fail "the map is wrong"
    io 0 b 'read -P 0 0 16M'
}

# Each pass writes both volumes over, so that the later ones meet garbage collection.
fio_pass() {
    expect 0 fio --ioengine=nbd --rw=randwrite --size=16M --bsrange=512-128k --iodepth=8 \
        --verify=crc32c --verify_fatal=1 --end_fsync=1 "$@" \
        --name=a --uri="$(uri a)" --name=b --uri="$(uri b)"
}

test_fio_verifies() {
    needs fio
    local cache
    make_pool
    expect 0 weir pool volume set pool a --lend --borrow
    expect 0 weir pool volume set pool b --lend --borrow
    for cache in none default; do
        start --cache $cache --threads 8
        fio_pass --loops=3
        fio_pass --randseed=${#cache} --do_verify=0
        crash
        start --cache $cache
        fio_pass --randseed=${#cache} --verify_only
        stop
    done
    expect 0 weir pool check pool --json
    json_is 'j["sound"] and v["a"]["erases"] > 0'
}

test_images_are_copied_and_compared() {
    needs qemu-img
    make_pool
    head -c 5000000 /dev/urandom >image
    truncate -s 16M image
    start
    io 0 a 'write -P 9 0 16M'
    expect 0 qemu-img convert -n -t writeback -f raw -O raw image "$(uri a)"
    expect 0 nbdcopy --flush --connections=4 --threads=4 "$(uri a)" "$(uri b)"
    crash
    start
    expect 0 qemu-img compare -f raw -F raw image "$(uri a)"
    expect 0 qemu-img compare -f raw -F raw image "$(uri b)"
    status_has 'v["a"]["used_bytes"] < 6 << 20'
}

mount_volume() {
    spawn nbdfuse mnt/disk "$(uri a)" 2>>log
    fuse=$!
    await test -e mnt/disk
}

test_ext4_through_nbdfuse() {
    needs nbdfuse fusermount3 fuse2fs mke2fs e2fsck debugfs
    [[ -w /dev/fuse ]] || skip "no /dev/fuse"
    make_pool
    mkdir mnt files copy
    head -c 3000000 /dev/urandom >noise
    start
    mount_volume
    expect 0 mke2fs -q -t ext4 -d "$source_dir/src/common" mnt/disk
    spawn fuse2fs mnt/disk files -f -o fakeroot >>log 2>&1
    local driver=$!
    await test -e files/lost+found
    expect 0 cp noise files
    expect 0 fusermount3 -u files
    reap "$driver" 0
    expect 0 sync mnt/disk
    crash
    expect 0 fusermount3 -u mnt
    await is_gone "$fuse"

    start
    mount_volume
    expect 0 e2fsck -fn mnt/disk
    expect 0 debugfs -R 'rdump / copy' mnt/disk
    cmp noise copy/noise
    diff -r -x noise -x lost+found "$source_dir/src/common" copy
}

run_tests
