#!/usr/bin/env bash
# Usage: fuzz.sh FOLDER SECONDS [NAME...]
#
# Runs each fuzz target, or each that is named, for SECONDS on libFuzzer with ASan and UBSan. The
# plain build in FOLDER gives the seeds. The corpus grows from run to run in FOLDER-fuzz/runs/NAME,
# where the log and any input that fails are left too. FUZZ_CC names another clang.
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"
# shellcheck source=scripts/needs.sh
. "$root/scripts/needs.sh"

[[ ${2-} =~ ^[1-9][0-9]*$ ]] || die "SECONDS must be a whole number above 0, not '${2-}'"
plain=$(realpath -m "$1") seconds=$2
guided=$plain-fuzz
shift 2
for name; do
    [[ -n $(find "$root/tests" -name "fuzz_$name.c") ]] && continue
    die "no fuzz target '$name'; there are:" \
        "$(find "$root/tests" -name 'fuzz_*.c' | sed 's/.*fuzz_//; s/\.c$//' | sort | xargs)"
done
have_libfuzzer || die "fuzzing needs clang with libFuzzer: Debian's clang and libclang-rt-dev"

"$root/scripts/build.sh" "$plain" --target fuzz_targets
# Not through CC, which a conda environment overrides.
"$root/scripts/build.sh" "$guided" --target fuzz_targets -DWEIR_SANITIZE=ON -DWEIR_LIBFUZZER=ON \
    -DCMAKE_C_COMPILER="$(command -v "${FUZZ_CC:-clang}")"

program() {
    find "$1/tests" -type f -name "fuzz_$2" | grep . || die "this build leaves out fuzz_$2"
}

fuzz() {
    local name=$1 work=$guided/runs/$1 fuzzer
    mkdir -p "$work/corpus"
    cd "$work"
    fuzzer=$(program "$guided" "$name") || return
    # As a test, which also runs whatever makes the target's sound inputs.
    if ! (cd "$plain" && FUZZ_CORPUS=$work/corpus ctest --output-on-failure --no-tests=error \
        --timeout 300 -R "\.fuzz_$name\$") >log 2>&1; then
        say "$name: fails without libFuzzer; see $work/log"
        return 1
    fi
    if ! timeout --kill-after=10 $((seconds + 300)) "$fuzzer" -max_total_time="$seconds" \
        -timeout=60 -close_fd_mask=3 corpus >log 2>&1; then
        say "$name: FAILED; the report and the input are in $work"
        return 1
    fi
    echo "$name: $(tail -n 1 log)"
}

(($#)) || mapfile -t names < <(find "$guided/tests" -type f -name 'fuzz_*' -executable |
    sed 's/.*fuzz_//' | sort)
(($# == 0)) || names=("$@")
((${#names[@]})) || die "this build has no fuzz targets"
export -f fuzz program say die
export root plain guided seconds
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "${names[@]}" |
    xargs --max-args=1 --max-procs="${CTEST_PARALLEL_LEVEL:-$(nproc)}" bash -c 'fuzz "$1"' fuzz ||
    die "fuzzing failed"
