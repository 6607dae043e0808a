#!/usr/bin/env bash
# `weir run` becomes its program, or says why it cannot.
# shellcheck disable=SC2016 # the inner shells expand these
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/harness.sh"

script() {
    printf '%s\n' "${@:2}" >"$1"
    chmod +x "$1"
}

test_status_and_signals_are_the_programs() {
    expect 42 weir run sh -c 'exit 42'
    expect 143 weir run sh -c 'kill -TERM $$'
    expect 0 sh -c 'echo $$; exec weir run sh -c "echo \$\$"'
    [[ $(uniq out | wc -l) == 1 ]] || fail "the process changed"
}

test_arguments_and_input_are_untouched() {
    script ./-dash '#!/bin/sh' 'printf "[%s]" "$@"; cat'
    expect 0 weir run ./-dash --stats '' 'a b' -- --help <<<input
    equals out '[--stats][][a b][--][--help]input'
    equals err ''
    PATH=$PWD:$PATH expect 0 weir run -- -dash x </dev/null
    equals out '[x]'
}

test_a_script_needs_no_first_line() {
    script plain 'echo ran'
    expect 0 weir run ./plain
    equals out ran
}

test_path_is_searched_as_by_a_shell() {
    mkdir -p first/app second third
    touch second/app
    script third/app '#!/bin/sh' 'echo third'
    PATH=first:second:third:$PATH expect 0 weir run app
    equals out third
    PATH=first:second:$PATH expect 126 weir run app
    cd third || return
    PATH=$PATH: expect 0 weir run app
    expect 127 weir run app
    holds err 'say ./app'
}

test_a_missing_program() {
    expect 127 weir run no-such-program
    holds err 'no-such-program: not found in PATH'
    expect 127 weir run ./no-such-program
    expect 127 weir run ''
}

test_what_cannot_be_run() {
    touch data
    expect 126 weir run ./data
    holds err 'not executable'
    expect 126 weir run "$PWD"
    holds err 'Is a directory'
    script orphan '#!/no/such/shell'
    expect 126 weir run ./orphan
    holds err 'interpreter is missing'
    head -c 100 "$BUILD_DIR/bin/weir" >cut-short
    chmod +x cut-short
    expect 126 weir run ./cut-short
    holds err 'not a program for this kind of machine'
}

test_an_ignored_sigchld_does_no_harm() {
    expect 0 bash -c 'trap "" CHLD; exec weir run printenv LD_PRELOAD'
    holds out libweir-late.so
}

run_tests
