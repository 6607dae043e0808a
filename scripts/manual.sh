#!/usr/bin/env bash
# Usage: manual.sh FOLDER
#
# Prints man/weir-run.1 with its two lists of settings made anew from the build in FOLDER.
# A test fails until the file matches.
set -euo pipefail

manual=$(dirname "$0")/../man/weir-run.1

# The entries of `weir run --help` under the heading that starts with $2, as roff.
entries() {
    "$1/bin/weir" run --help | sed -n "/^$2/,/^\$/p" | sed -nE '
        s/-/\\-/g
        s/^  ([A-Za-z_]+)(=.*)/.TP\n\\fB\1\\fR\2/p
        s/^      (.*)/\1./p'
}

while IFS= read -r line; do
    printf '%s\n' "$line"
    if [[ $line == '.\" scripts/manual.sh: '* ]]; then
        entries "$1" "${line#*: }"
    fi
done < <(sed '/^\.\\" scripts\/manual.sh: /,/^\.\\" end$/{//!d}' "$manual")
