#!/usr/bin/env bash
# How `make check` chooses its tests.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../cmd/harness.sh"

quick=$source_dir/scripts/quick.sh

# Of a few tests, the parts after $1 must choose those in $1.
chooses() {
    printf 'add_test(%s true)\n' access.new accessory mem.codec tune.sim pool.sim pool.simple \
        >CTestTestfile.cmake
    expect 0 ctest --show-only --tests-regex "$("$quick" "${@:2}")"
    equals <(awk '$1 == "Test" && $2 ~ /^#/ { print $3 }' out | xargs) "$1"
}

test_one_part_several_or_all() {
    chooses 'access.new' run
    chooses 'mem.codec pool.sim' pool mem
    chooses 'mem.codec pool.sim' pool,mem
    chooses 'access.new mem.codec tune.sim pool.sim'
}

test_an_unknown_part_is_refused() {
    expect 2 "$quick" run pol
    holds err "no part 'pol'; PART takes one or more of: run mem logs tune pool"
}

# Or a test that is renamed would drop out unseen.
test_each_name_in_the_table_has_a_test() {
    local pattern
    # Deeper down, other tests make and remove files meanwhile.
    find "$BUILD_DIR/tests" -maxdepth 3 -name CTestTestfile.cmake \
        -exec sed -En 's/^ *add_test\((\[=*\[)?([^] ]+).*/\2/p' {} + >defined
    ! grep -q '^absent\.' defined || skip "this build lacks some tests"
    "$quick" | tr '|' '\n' | grep -v '^.absent' >patterns
    while read -r pattern; do
        grep -q "$pattern" defined || fail "no test matches $pattern"
    done <patterns
}

run_tests
