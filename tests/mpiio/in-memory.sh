#!/usr/bin/env bash
# Usage: in-memory.sh COMMAND...
# Runs a test on mem: names, with fragments that nothing else shares and that go with it.
set -euo pipefail

WEIR_MEM_DIR=$(mktemp -d /dev/shm/weir-test-XXXXXX)
trap 'rm -rf "$WEIR_MEM_DIR"' EXIT
export WEIR_MEM_DIR TEST_FILE_PREFIX=mem:
"$@"
