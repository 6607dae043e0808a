#!/usr/bin/env bash
# Usage: model.sh FOLDER
#
# Makes share/tune/simulated.csv and the default model anew, with the build in FOLDER.
# emulated.csv comes from a real Lustre, and is used as it is.
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$1/bin/weir" tune collect --simulated --runs 780 --run-time 40s -o "$work/simulated.csv"
cp "$work/simulated.csv" "$1/share/weir/tune/"
"$1/bin/weir" tune train -o "$work/model.json"
cp "$work/simulated.csv" "$work/model.json" "$root/share/tune/"
