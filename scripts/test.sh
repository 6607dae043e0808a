#!/usr/bin/env bash
# Usage: test.sh FOLDER [CTEST_OPTION...]
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"

cd "$1"
shift
exec ctest --output-on-failure --no-tests=error --timeout 300 \
    --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" "$@"
