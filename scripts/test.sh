#!/usr/bin/env bash
# Usage: test.sh FOLDER [CTEST_OPTION...]
#
# Runs the tests, and then names what skipped. With CI=true, a skip that tests/skips.txt (or the
# file in ALLOWED_SKIPS) does not list is a failure.
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"

allowed=$(realpath "${ALLOWED_SKIPS:-$root/tests/skips.txt}")
cd "$1"
shift
output=Testing/Temporary/LastTest.log not_run=Testing/Temporary/LastTestsDisabled.log
rm -f "$output" "$not_run"

status=0
ctest --output-on-failure --no-tests=error --timeout 300 \
    --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" "$@" || status=$?

mkdir -p Testing/Temporary
touch "$output" "$not_run"
LC_ALL=C awk -v ci="${CI-}" -f "$root/scripts/skips.awk" "$allowed" "$output" "$not_run" ||
    die "in CI, only what tests/skips.txt lists may skip"
exit "$status"
