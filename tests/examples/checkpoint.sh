#!/usr/bin/env bash
# What `make run` shows, on a small grid that does not divide evenly.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../cmd/harness.sh"

compgen -G "$BUILD_DIR/examples/checkpoint-*" >/dev/null || skip "no parallel HDF5"

test_the_demo() {
    RANKS=3 SIDE=20 ROUNDS=1 DATA_DIR=$PWD expect 0 "$source_dir/scripts/demo.sh" "$BUILD_DIR"
    holds out 'identical, byte for byte'
    grep -qE '^  checkpoint +[0-9.]+ s +[0-9.]+ s ' out || fail "no times"
    equals <(ls) $'err\nout'
}

run_tests
