#!/usr/bin/env bash
# Usage: lint.sh FOLDER, where FOLDER is a finished build. Runs every check, even after a failure.
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"

folder=$(cd "$1" && pwd)
cd "$root"
failures=() skipped=()

# The files whose name matches the pattern $1, or whose first line runs the interpreter $2.
sources() {
    local tops=(.ci bench examples include packaging scripts src tests)
    {
        find "${tops[@]}" -type f -name "$1"
        [[ -z ${2-} ]] || find "${tops[@]}" -type f -not -name '*.*' \
            -exec awk "FNR == 1 && /^#!.*$2/ { print FILENAME }" {} +
    } | sort
}

# Runs a tool on the files named on standard input.
check() {
    local tool=$1
    shift
    if ! command -v "$tool" >/dev/null; then
        skipped+=("$tool")
        return
    fi
    say "$tool"
    xargs --no-run-if-empty --delimiter='\n' "${batching[@]}" "$tool" "$@" || failures+=("$tool")
}

# clang-tidy would check a file once for each MPI that it is compiled for.
keep_first_command_of_each_file() {
    awk '/^\{/ { entry = "" }
         /^ *"file":/ { first = !seen[$0]++ }
         /^ / { entry = entry $0 "\n" }
         /^\}/ && first { printf "%s{\n%s}", count++ ? ",\n" : "[\n", entry }
         END { print "\n]" }'
}

batching=()
check clang-format --dry-run -Werror < <(sources '*.[ch]')
check shellcheck --external-sources --source-path=SCRIPTDIR < <(sources '*.*sh' sh)
check ruff check --quiet --no-cache --line-length 100 < <(sources '*.py' python)
check mypy --strict --ignore-missing-imports --scripts-are-modules --no-error-summary \
    --cache-dir "$folder/mypy" < <(sources '*.py' python | grep -vE '^(tests|packaging)/')

mkdir -p "$folder/tidy"
keep_first_command_of_each_file <"$folder/compile_commands.json" \
    >"$folder/tidy/compile_commands.json"
batching=(--max-args=1 --max-procs="${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}")
# The analyser explores so many states of each function. 225000 is its own default.
depth=(-Xclang -analyzer-config -Xclang "max-nodes=${ANALYSER_STATES:-225000}")
# It spends a seventh of its time in malloc, and less with these.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864:glibc.malloc.tcache_count=10000
check clang-tidy --quiet -p "$folder/tidy" --extra-arg=-fno-caret-diagnostics \
    "${depth[@]/#/--extra-arg=}" < <(sources '*.c')

((${#skipped[@]} == 0)) || say "skipped, since they are not installed: ${skipped[*]}"
((${#failures[@]} == 0)) || die "lint failed: ${failures[*]}"
[[ ${#skipped[@]} == 0 || ${CI-} != true ]] || die "no linter may be skipped in CI"
