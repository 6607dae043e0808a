#!/usr/bin/env bash
# Usage: quick.sh [PART...]
#
# Prints CTest's regular expression for the quick tests of these parts, or of all.
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"

table=$root/tests/quick.txt
mapfile -t all < <(awk '/^[a-z]/ && !seen[$1]++ { print $1 }' "$table")
read -ra parts <<<"${*//,/ }"
((${#parts[@]})) || parts=("${all[@]}")
for part in "${parts[@]}"; do
    if [[ " ${all[*]} " != *" $part "* ]]; then
        say "there is no part '$part'; PART takes one or more of: ${all[*]}"
        exit 2
    fi
    awk -v part="$part" '$1 == part { for (i = 2; i <= NF; i++) print $i }' "$table"
done | sed 's/\./[.]/g; s/\*/.*/g; s/.*/^&$/' | paste -sd '|'
