#!/usr/bin/env bash
# Usage: bed.sh start DIR CLIENTS | stop DIR | run DIR KIND COMMAND... | lifecycle
# The test bed as ctest needs it: each verb skips where no bed can run.
set -euo pipefail
cephfs=$(dirname "$0")/../../scripts/cephfs.sh

# The bed ends with ctest, however that ends.
start() {
    stop "$1"
    CEPHFS_OWNER=$PPID "$cephfs" up "$@"
}

stop() {
    [[ ! -e $1 ]] || "$cephfs" down "$1"
}

# What runs mpiexec sees the files too, as rank 0 does.
run() {
    TEST_DIR=$1/fs exec "$cephfs" rank "$1" "$2" 1 "${@:3}"
}

# The script's own promises, on a bed beside that of the other tests.
lifecycle() {
    folder=$(mktemp -d)
    local bed="$folder/a bed" before
    trap 'stop "$folder/a bed"; kill "$owner" 2>/dev/null; rmdir "$folder"' EXIT
    sleep 280 &>/dev/null &
    owner=$!
    set -x

    CEPHFS_OWNER=$owner "$cephfs" up "$bed"
    "$cephfs" up "$bed" && exit 1
    "$cephfs" down "$folder" && exit 1
    PMI_RANK=4 "$cephfs" rank "$bed" cached 2 true && exit 1
    [[ $(PMI_RANK=3 "$cephfs" rank "$bed" cached 2 stat -c %d "$bed/fs") == \
        "$(stat -c %d "$bed/cached1")" ]]
    before=$("$cephfs" requests "$bed")
    echo shared >"$bed/cached0/file"
    [[ $(<"$bed/uncached1/file") == shared && $("$cephfs" requests "$bed") != "$before" ]]

    kill "$owner"
    timeout 60 tail --pid "$(<"$bed/supervisor")" -f "$bed/log" >/dev/null
    trap 'rmdir "$folder"' EXIT
}

if ! reason=$("$cephfs" check); then
    echo "skipped: $reason"
    exit 77
fi
"$@"
