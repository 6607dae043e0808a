#!/usr/bin/env bash
# Bash completion, against the real --help of each part.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../cmd/harness.sh"
# shellcheck source=packaging/completion.bash
. "$source_dir/packaging/completion.bash"

# The offers for the last of the words, on one line.
complete_words() {
    COMP_WORDS=(weir "$@") COMP_CWORD=$# COMPREPLY=()
    _weir weir || true
    echo "${COMPREPLY[*]}" >out
}

test_commands_options_and_values() {
    local line wanted words
    while IFS='|' read -r line wanted; do
        read -ra words <<<"$line"
        [[ $line != *' ' ]] || words+=('')
        if ((${#words[@]} > 1)) && [[ ! -e $BUILD_DIR/libexec/weir/weir-${words[0]} ]]; then
            skip_in_part "this build has no weir ${words[0]}"
            continue
        fi
        complete_words "${words[@]}"
        [[ $(<out) == "$wanted" ]] || fail "weir $line: wanted '$wanted'"
    done <<'CASES'
doc|doctor
--v|--version
doctor --j|--json
doctor |
run --st|--stats
run --mpi |mpich openmpi standard
run --mpi = o|openmpi
run --mpi =|mpich openmpi standard
run --mpi = mpich --st|--stats
run --mpi mpich --st|--stats
run --stats printen|printenv
run ./app --st|
mem re|rebuild
mem flush --h|--help
logs an|analyze
logs analyze --method |weir lion
logs analyze -o |
logs analyze an|
tune tr|train
tune sim --sc|--scenario
tune run --policy d|dial
pool vol|volume
pool volume |add clone ls rm rollback set snapshot token
pool volume add p --si|--size
pool volume add |
pool sim --guard o|on off
pool sim --tenant |
CASES
}

test_every_part_offers_all_that_its_help_lists() {
    local part option
    complete_words ''
    for part in $(<out); do
        complete_words "$part" --
        while read -r option; do
            grep -qw -- "$option" out || fail "weir $part: $option is not offered"
        done < <(weir "$part" --help | grep -oE '^ {2,6}(-., )?--[a-z-]+' | grep -o -- '--.*')
    done
}

run_tests
