#!/usr/bin/env bash
# Usage: build.sh FOLDER [--target TARGET] [CMAKE_OPTION...]
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"

folder=$1 target=all
shift
if [[ ${1-} == --target ]]; then
    target=$2
    shift 2
fi

# CMake remembers the compiler and the MPI that it found first.
toolchain="${CC-} ${MPICC-} $(command -v mpicc || true)"
mkdir -p "$folder"
# `make clean` removes only a folder that held nothing else.
[[ -n $(ls -A "$folder") ]] || touch "$folder/.only-a-build"
if [[ -f $folder/toolchain && $(<"$folder/toolchain") != "$toolchain" ]]; then
    rm -f "$folder/CMakeCache.txt"
fi
echo "$toolchain" >"$folder/toolchain"

say "building in $folder"
cmake -S "$root" -B "$folder" -DCMAKE_RULE_MESSAGES=OFF "$@" | sed -n '/Leaving out/p'
MAKEFLAGS=--no-print-directory cmake --build "$folder" --target "$target" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
