#!/usr/bin/env bash
# Takes tests that skip through each harness, CTest and scripts/test.sh.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../cmd/harness.sh"

# Makes the shell command $1 the only test here, a.b, and allows it no skip.
define() {
    printf '%s\n' "add_test(a.b bash -c [[$1]])" \
        'set_tests_properties(a.b PROPERTIES SKIP_RETURN_CODE 77)' >CTestTestfile.cmake
    : >allowed
}

define_cases() {
    define ". '$source_dir/tests/cmd/harness.sh'; $1; run_tests"
}

# With CI=$2, the run must exit with $1.
run() {
    CI=$2 ALLOWED_SKIPS=allowed expect "$1" "$source_dir/scripts/test.sh" .
}

# The test's case test_absent skips for want of a peer, and another fails if FAIL is set.
shows_its_skip() {
    run 0 ''
    holds out 'a.b (Skipped)'
    equals <(tail -n 2 out) $'Skipped:\n  a.b test_absent: no peer'
    run 1 true
    holds out 'NOT ALLOWED a.b test_absent: no peer'
    echo 'a.*  test_absent  no peer' >allowed
    run 0 true
    FAIL=1 run 8 true
    holds out 'a.b (Failed)'
    holds out '  a.b test_absent: no peer'
}

test_a_shell_case() {
    define_cases 'test_absent() { skip no peer; }; test_other() { ! printenv FAIL; }'
    shows_its_skip
}

test_a_shell_case_that_goes_on() {
    define_cases 'test_absent() { skip_in_part no peer; ! printenv FAIL; }'
    shows_its_skip
}

test_a_cmocka_case() {
    [[ -x $BUILD_DIR/tests/runner/skipping ]] || skip "no cmocka"
    define "'$BUILD_DIR/tests/runner/skipping'"
    shows_its_skip
}

test_a_python_case() {
    command -v python3 >/dev/null || skip "no python3"
    cat >cases.py <<'PYTHON'
import os, unittest
class Cases(unittest.TestCase):
    def test_absent(self): self.skipTest("no peer")
    def test_other(self): self.assertNotIn("FAIL", os.environ)
PYTHON
    define "python3 -B '$source_dir/tests/unit.py' cases.py"
    shows_its_skip
    : >cases.py
    run 8 ''
}

test_a_whole_test() {
    define_cases 'skip no peer: none at all'
    run 1 true
    holds out 'NOT ALLOWED a.b: no peer: none at all'
    echo 'a.b - no peer: none at all' >allowed
    run 0 true
}

test_a_row_allows_nothing_else() {
    local row
    define_cases 'test_absent() { skip no peer; }'
    for row in 'a.c test_absent no peer' 'a test_absent no peer' 'a.b - no peer' \
        'a.b test_other no peer' 'a.b test_absent no root' '#a.b test_absent no peer'; do
        echo "$row" >allowed
        run 1 true
    done
}

test_a_skip_without_a_reason_is_named() {
    define 'exit 77'
    run 1 true
    holds out 'NOT ALLOWED a.b: it gave no reason'
    define true
    run 0 true
    lacks out Skipped
}

test_a_command_that_exits_with_77_fails_its_case() {
    define_cases 'test_other() { sh -c "exit 77"; }'
    run 8 ''
    holds out 'FAILED test_other'
}

run_tests
