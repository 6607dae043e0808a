#!/usr/bin/env bash
# The command lines of `weir` and `weir run`, and their manuals.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/harness.sh"

test_help_and_version() {
    expect 0 weir --help
    holds out '  run '
    equals err ''
    expect 0 weir run --help
    holds out 'Usage: weir run'
    expect 0 weir --version
    grep -qxE 'weir [0-9]+\.[0-9]+\.[0-9]+' out
    expect 0 weir run --version
}

test_wrong_usage() {
    local words message
    while IFS='|' read -r words message; do
        read -ra words <<<"$words"
        expect 2 weir "${words[@]}"
        holds err "$message"
        equals out ''
    done <<'CASES'
|Usage: weir
rnu|the nearest is 'run'
--verison|the nearest is '--version'
run|no program
run --stats --|no program
run --statz true|'--statz'; the nearest is --stats
run --stats --jsno true|'--jsno'; the nearest is --json
run -stats true|the nearest is --stats
run --print|the nearest is --print-
run --mpi|--mpi needs a value
run --mpi=opnempi true|the nearest is openmpi
run --stats=yes true|--stats takes no value
run --json true|--json goes with
run --print-library true|leave out 'true'
run --print-library --print-settings|not both
CASES
}

test_control_characters_are_not_echoed() {
    expect 2 weir run $'--\e[2J'
    lacks err $'\e'
}

test_a_full_disk_is_a_failure() {
    expect 1 sh -c 'weir run --print-settings >/dev/full'
    holds err 'No space left'
}

test_parts_are_found_through_a_link() {
    ln -s "$BUILD_DIR/bin/weir" link
    expect 0 ./link run --print-library
    equals out "$BUILD_DIR/lib/weir/libweir-late.so"
}

test_a_missing_part_is_not_listed() {
    cp -r "$BUILD_DIR/bin" .
    expect 0 bin/weir --help
    lacks out '  run '
    expect 1 bin/weir run true
    holds err 'weir-run is missing'
}

test_the_launcher_loads_only_libc() {
    [[ $(ldd "$BUILD_DIR/bin/weir") != *libasan* ]] || skip "a sanitized build loads more"
    expect 0 readelf --dynamic "$BUILD_DIR"/{bin/weir,libexec/weir/weir-run,lib/weir/libweir-late.so}
    grep NEEDED out | grep -vE '\[(lib(c|dl)\.so|ld-)' >others || true
    equals others ''
}

test_the_manual_has_every_option() {
    local option
    sed 's/\\-/-/g' "$source_dir/man/weir-run.1" >manual
    expect 0 weir run --help
    while read -r option; do
        holds manual "$option"
    done < <(grep -oE -- '--[a-z-]+' out)
}

test_the_manual_has_the_settings_table() {
    expect 0 "$source_dir/scripts/manual.sh" "$BUILD_DIR"
    diff "$source_dir/man/weir-run.1" out || fail "scripts/manual.sh prints the right manual"
}

run_tests
