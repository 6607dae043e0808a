#!/usr/bin/env bash
# Usage: blind.sh COMMAND..., which runs the causality test with the loader of blind_loader.c
#
# The test must pass with that loader, and find a stale read once any kind of call is hidden from it.
set -euo pipefail

"$@"
for example in Isend Recv Barrier Probe Wait Waitall Waitany Waitsome Test Testall Testany Testsome; do
    if output=$(TEST_BLIND_TO=MPI_$example "$@" 2>&1) || [[ $output != *is_fresh* ]]; then
        echo "$output"
        echo "FAILED: no stale read was found without the calls like MPI_$example"
        exit 1
    fi
    echo "ok: stale without the calls like MPI_$example"
done
