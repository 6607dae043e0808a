#!/usr/bin/env bash
# Usage: demo.sh FOLDER
#
# Runs examples/checkpoint.c on the stock MPI-IO and under Weir, in turns, with each MPI that the
# build in FOLDER has it for. Checks that the files are the same and prints the median times.
#
#   RANKS, SIDE, ROUNDS   the size of the job, of its grid and of the sample
#   DATA_DIR              where the files go, for the time of the run (FOLDER)
#   MPIEXEC               another launcher that takes -n, such as srun
set -euo pipefail
export LC_ALL=C
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"

folder=$(cd "$1" && pwd)
cores=$(nproc)
ranks=${RANKS:-$((cores >= 4 ? 4 : 2))} side=${SIDE:-160} rounds=${ROUNDS:-5}
[[ "$ranks $side $rounds" =~ ^[1-9][0-9]*\ [1-9][0-9]*\ [1-9][0-9]*$ ]] ||
    die "RANKS, SIDE and ROUNDS must be whole numbers above 0"
work=$(mktemp -d "${DATA_DIR:-$folder}/demo.XXXXXX")
trap 'rm -rf "$work"' EXIT

# Writes a new $1.h5 and adds to $1.log. The remaining arguments go before the program.
checkpoint() {
    local name=$1
    shift
    rm -f "$work/$name.h5"
    timeout --foreground 600 "${launcher[@]}" -n "$ranks" "$@" "$program" "$work/$name.h5" "$side" \
        </dev/null >>"$work/$name.log" || die "the $name run failed"
}

# Of the times on the lines of $1.log that start with $2.
median() {
    awk -v step="$2" '$1 == step { print $2 }' "$work/$1.log" | sort -g |
        awk '{ time[NR] = $1 } END { print (time[int((NR + 1) / 2)] + time[int(NR / 2) + 1]) / 2 }'
}

print_row() {
    awk -v step="$1" -v stock="$(median stock "$1")" -v weir="$(median weir "$1")" \
        'BEGIN { printf "  %-12s%12.3f s%12.3f s%11.1fx\n", step, stock, weir, stock / weir }'
}

compare() {
    local abi=$1 round
    rm -f "$work"/*.log
    for ((round = 1; round <= rounds; round++)); do
        [[ ! -t 2 ]] || printf '%s: round %d of %d\r' "$abi" "$round" "$rounds" >&2
        checkpoint stock
        checkpoint weir "$folder/bin/weir" run
        cmp "$work/stock.h5" "$work/weir.h5" >&2 || die "the two files differ"
    done
    [[ ! -t 2 ]] || printf '\033[K' >&2

    printf '\nHDF5 checkpoint with %s: %s\n' "$abi" "$(sed -n '1s/^grid *//p' "$work/stock.log")"
    printf 'Median of %d runs, no hints, through the page cache (no sync):\n\n' "$rounds"
    printf '  %-12s%14s%14s%12s\n' '' 'stock MPI-IO' 'weir run' speed-up
    print_row checkpoint
    print_row restart
    printf '\nThe two files are identical, byte for byte. Once more, with weir run --stats:\n\n'
    checkpoint weir "$folder/bin/weir" run --stats 2>&1 | tee "$work/stats"
    grep -q '^weir: .*weir\.h5: ' "$work/stats" || die "the program's calls did not reach Weir"
}

shown=0
for program in "$folder"/examples/checkpoint-*; do
    [[ -x $program ]] || continue
    abi=${program##*-}
    launcher=("$(sed -n "s/^WEIR_MPIEXEC_$abi:[A-Z]*=//p" "$folder/CMakeCache.txt")")
    [[ -z ${MPIEXEC-} ]] || read -ra launcher <<<"$MPIEXEC"
    command -v "${launcher[0]}" >/dev/null || die "no mpiexec for $abi; name a launcher in MPIEXEC"
    compare "$abi"
    shown=$((shown + 1))
done
((shown > 0)) || die "found no shared, parallel HDF5 for your MPI; load its module or set HDF5_ROOT"
