#!/usr/bin/env bash
# Usage: BUILD_DIR=PREFIX parts.sh
#
# Every part of the install in PREFIX does some real work, with its own libraries and models.
# shellcheck source=tests/pool/serve/support.sh
. "$(dirname "$0")/../pool/serve/support.sh"

needs_part() {
    [[ -e $BUILD_DIR/libexec/weir/weir-$1 ]] || skip "this install has no weir-$1"
}

# Debian has a tool for each ABI. Elsewhere there is one MPI.
mpi_tool() {
    command -v "$1.$2" || command -v "$1"
}

# Calls the function $1 with `abi` and `mpiexec` set, in a new folder for each MPI.
with_each_mpi() {
    local abi mpiexec
    for abi in mpich openmpi; do
        if [[ ! -e $BUILD_DIR/lib/weir/libweir-$abi.so ]]; then
            skip_in_part "this install has no library for $abi"
            continue
        fi
        mpiexec=$(mpi_tool mpiexec "$abi")
        mkdir "$abi"
        (
            cd "$abi"
            "$1"
        )
    done
}

write_a_file_and_a_memory_file() {
    export WEIR_MEM_DIR=$PWD/fragments WEIR_MEM_WRITEBACK=never
    expect 0 "$(mpi_tool mpicc "$abi")" "$source_dir/examples/producer.c" -o producer
    expect 0 "$mpiexec" -n 2 weir run --stats ./producer plain.bin 64
    holds err 'plain.bin: 2 ranks'
    expect 0 "$mpiexec" -n 2 weir run ./producer mem:memory.bin 64
    expect 0 weir mem cat memory.bin
    cmp out plain.bin
    expect 0 "$mpiexec" -n 2 weir mem flush memory.bin
    cmp memory.bin plain.bin
}

test_run_and_mem() {
    needs_part run
    with_each_mpi write_a_file_and_a_memory_file
}

collect_on_two_ranks() {
    expect 0 "$mpiexec" -n 2 weir logs collect ../demo/synthetic-logs -o collected
    expect 0 weir logs query collected --csv "SELECT count(*) n FROM runs WHERE status = 'used'"
    equals out $'n\n'"$made"
}

test_logs() {
    needs_part logs
    expect 0 ldd "$BUILD_DIR/libexec/weir/weir-logs"
    holds out "libduckdb.so => $BUILD_DIR/"
    grep -qr 'DuckDB Foundation' "$BUILD_DIR/share/doc/weir/bundled"
    expect 0 weir logs demo -o demo --runs 20
    holds demo/report.html '</html>'
    # The heavy jobs come on top of the runs that were asked for.
    made=$(cat demo/synthetic-logs/*.tar | tar --list --ignore-zeros | wc -l)
    ((made > 20)) || fail "the demo made only $made logs"
    with_each_mpi collect_on_two_ranks
}

test_tune() {
    needs_part tune
    expect 0 weir tune eval
    needs_part tune-train
    expect 0 weir tune train -o model.json
    expect 0 weir tune eval --model model.json
}

test_pool_models() {
    needs_part pool
    expect 0 weir pool sim --tenant vdi --tenant search --policy fleetio,weir,ssdkeeper \
        --duration 1s --warm-up 1s --json
    json_is 'len(j["policies"]) == 3'
    expect 0 weir pool classify ycsb
    holds out latency
}

# shellcheck disable=SC2119 # the helpers need no arguments
test_pool_serve() {
    needs_a_server
    make_pool
    start
    io 0 a 'write -P 7 0 64k' 'read -P 7 0 64k'
    stop
}

test_doctor_finds_nothing_amiss_in_the_install() {
    expect 0 weir doctor --json
    holds out "\"prefix\": \"$BUILD_DIR\""
    ! grep -E 'is not found|is missing"' out || fail "the install lacks a file"
}

run_tests
