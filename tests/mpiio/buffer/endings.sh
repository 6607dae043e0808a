#!/usr/bin/env bash
# Usage: endings.sh COMMAND..., which runs the program of endings.c on one rank
set -euo pipefail

folder=$(mktemp -d ./endings-XXXXXX)
trap 'rm -rf "$folder"' EXIT

for how in finalize exit _exit quick_exit execl abort handler; do
    output=$("$@" "$folder/$how" "$how" 2>&1) || [[ $how != finalize ]]
    size=$(stat -c %s "$folder/$how")
    [[ $size == 1000 ]] || { echo "$output" && echo "FAILED $how: $size bytes" && exit 1; }
    echo "ok $how"
done

for try in 1 2 3 4 5 6 7 8; do
    how=signal
    ((try <= 5)) || how=signal-exec
    output=$("$@" "$folder/signal$try" $how 2>&1) || true
    size=$(stat -c %s "$folder/signal$try")
    if ! [[ $output =~ wrote\ ([0-9]+) ]] || ((size < BASH_REMATCH[1])) ||
        grep -qvx 123456789 "$folder/signal$try"; then
        echo "$output" && echo "FAILED $how: $size bytes" && exit 1
    fi
done

for how in failure failure-execl; do
    if output=$("$@" "$folder/$how" $how 2>&1) || [[ $output != *"$how: cannot write"* ]]; then
        echo "$output"
        echo "FAILED $how: the job must fail, and name the file whose held write did"
        exit 1
    fi
done
