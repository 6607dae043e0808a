#!/usr/bin/env bash
# Usage: through-weir.sh BYTES COMMAND...
# Runs COMMAND with the name of a new file as its last argument. Passes if it succeeds, and if
# Weir's reports on that file show at least BYTES written and BYTES read.
set -euo pipefail

least_bytes=$1
shift
folder=$(mktemp -d "${TEST_DIR:-$PWD}/files-XXXXXX")
trap 'rm -rf "$folder"' EXIT

status=0
"$@" "${TEST_FILE_PREFIX-}$folder/data" 2>"$folder/log" || status=$?
cat "$folder/log"
((status == 0)) || exit "$status"

# A client that passes notes through a second file must have had them held.
if [[ -z ${TEST_FILE_PREFIX-} ]] && grep -F "$folder/data.notes" "$folder/log" |
    grep -qv '"op":"write","method":"buffer"'; then
    echo "Weir did not hold the writes of data.notes"
    exit 1
fi

for op in write read; do
    bytes=$(grep -F "$folder/data" "$folder/log" |
        grep -oE "\"op\":\"$op\",\"method\":\"[a-z]+\",\"calls\":[0-9]+,\"bytes\":[0-9]+" |
        awk -F: '{ total += $NF } END { print total }') || bytes=0
    if ((bytes < least_bytes)); then
        echo "Weir reports $bytes bytes for $op, not $least_bytes or more"
        exit 1
    fi
done
