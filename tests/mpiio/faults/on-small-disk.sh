#!/bin/sh
# Usage: on-small-disk.sh COMMAND...
# Runs COMMAND with TEST_DIR on a tmpfs of 1 MiB, in a mount namespace of its own.
set -eu

if [ "$1" = --inside ]; then
    shift
    mount -t tmpfs -o size=1m small-disk "$TEST_DIR"
    exec "$@"
fi

TEST_DIR=$(mktemp -d)
export TEST_DIR
trap 'rmdir "$TEST_DIR"' EXIT
if ! unshare --map-root-user --mount "$0" --inside true; then
    echo "skipped: this user cannot mount a tmpfs in a private namespace"
    exit 77
fi
unshare --map-root-user --mount "$0" --inside "$@"
