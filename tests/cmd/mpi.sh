#!/usr/bin/env bash
# Every way in, with a real MPI and the real library.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/harness.sh"

[[ -x $MPIEXEC ]] || skip "no mpiexec for $ABI"
programs=$BUILD_DIR/tests/cmd
writer=$programs/writer-$ABI module=$programs/libwriter-$ABI.so

job() {
    expect 0 "$MPIEXEC" -n 2 "$@" </dev/null
    equals out.dat 01
}

reached_weir() {
    [[ $(grep -c '^weir: .*out\.dat: ' err) == 1 ]] || fail "not one report"
}

test_a_linked_mpi() {
    job weir run --stats "$writer"
    reached_weir
}

test_silence_by_default() {
    job weir run "$writer"
    lacks err weir
}

test_json_stats() {
    job weir run --stats --json "$writer"
    grep -qE '^\{"file":".*out\.dat","ranks":2,.*\}$' err || fail "no JSON report"
}

test_a_wrapper_script() {
    job weir run --stats sh -c "'$writer'"
    reached_weir
}

test_an_mpi_loaded_late() {
    job weir run --stats "$programs/host" "$module"
    reached_weir
    [[ $(grep -c 'links no MPI' err) == 1 ]] || fail "not one note"
}

test_the_late_library_reaches_the_hosts_mpi_io() {
    WEIR_DISABLE='*.dat' job weir run --stats "$programs/host" "$module"
    lacks err write
}

test_weir_around_mpiexec() {
    expect 0 weir run --stats "$MPIEXEC" -n 2 "$writer" </dev/null
    reached_weir
}

test_the_printed_library_on_a_link_line() {
    expect 0 weir run --print-library --mpi "$ABI"
    [[ $(ldd "$(<out)") != *libasan* ]] || skip "needs the sanitizer first"
    "$MPICC" -o app "$source_dir/tests/cmd/writer.c" -Wl,--no-as-needed "$(<out)"
    WEIR_STATS=text job ./app
    reached_weir
}

test_the_manuals_examples() {
    local example
    [[ $(ldd "$writer") != *libasan* ]] || skip "needs the sanitizer first"
    cp "$writer" app
    cp "$source_dir/tests/cmd/writer.c" app.c
    while read -r example; do
        example=${example//mpiexec/\"$MPIEXEC\"}
        expect 0 sh -c "${example//mpicc/\"$MPICC\"}" </dev/null
    done < <(sed -n "/^\.EX/{n; s/\\\\-/-/g; s/\\\\(aq/'/g; p}" "$source_dir/man/weir-run.1")
    WEIR_STATS=text job ./app
    reached_weir
}

run_tests
