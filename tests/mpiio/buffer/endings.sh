#!/usr/bin/env bash
# Usage: endings.sh COMMAND..., which runs the program of endings.c on one rank
set -euo pipefail

folder=$(mktemp -d ./endings-XXXXXX)
trap 'rm -rf "$folder"' EXIT

for how in finalize exit _exit abort handler; do
    output=$("$@" "$folder/$how" "$how" 2>&1) || [[ $how != finalize ]]
    size=$(stat -c %s "$folder/$how")
    [[ $size == 1000 ]] || { echo "$output" && echo "FAILED $how: $size bytes" && exit 1; }
    echo "ok $how"
done

if output=$("$@" "$folder/failure" failure 2>&1) || [[ $output != *'failure: cannot write'* ]]; then
    echo "$output"
    echo "FAILED: the job must fail, and name the file whose held write did"
    exit 1
fi
