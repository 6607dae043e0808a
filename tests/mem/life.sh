#!/usr/bin/env bash
# A memory file from its first write to its removal.
# shellcheck source=tests/mem/jobs.sh
. "$(dirname "$0")/jobs.sh"

test_the_example_passes_a_file_on_without_the_disk() {
    export WEIR_MEM_WRITEBACK=never
    launch 0 2 weir run "$BUILD_DIR/examples/producer-$ABI" mem:matrix 1000
    WEIR_RANKS_PER_NODE=2 launch 0 3 weir run --mem './mat*' \
        "$BUILD_DIR/examples/consumer-$ABI" matrix
    holds out 'read 1000000 values with a mean of 999 '
    [[ ! -e matrix ]] || fail "it was written back"
}

test_each_way_of_writing_back() {
    killed_job 2 expect 3000 2 create mem:close write 3000 2 close
    is_expected close
    WEIR_MEM_WRITEBACK=async job 0 2 expect 3000 2 create mem:async write 3000 2 close
    is_expected async
    WEIR_MEM_WRITEBACK=never job 0 2 create mem:never write 3000 2 sync close
    [[ ! -e never ]] || fail "it was written back"
    is_in_state never dirty
    launch 0 2 weir mem flush
    is_expected never
}

test_a_job_leaves_nothing_unless_it_is_asked_to() {
    job 0 2 expect 5000 1 create mem:data write 5000 1 close open mem:data check 5000 1 close
    holds_at_most_kib node0 16
    is_not_held data
    mem 0 flush data
    mem 0 rm data
    mem 1 rm absent
    WEIR_MEM_KEEP=true job 0 2 open mem:data check 5000 1 close create mem:small write 2 1 close
    job 0 2 open mem:data check 5000 1 close
    is_in_state data clean
    holds out '"only_copy":false'
    mem 0 rm data
    holds_at_most_kib node0 64
}

test_an_epilog_drops_all_but_the_only_copies() {
    WEIR_MEM_KEEP=true job 0 2 create mem:clean write 4096 1 close
    WEIR_MEM_WRITEBACK=never job 0 2 expect 10 1 create mem:dirty write 10 1 close
    killed_job 2 create mem:incomplete write 4096 1
    mem 0 clean
    holds err 'dirty: keeping the only copy'
    holds_at_most_kib node0 64
    mem 0 ls
    grep -qE '^dirty .* yes +/.*/dirty$' out || fail "not shown as the only copy"
    mem 0 flush
    is_expected dirty
}

test_async_needs_to_see_the_programs_calls() {
    unset WEIR_RANKS_PER_NODE
    WEIR_MEM_WRITEBACK=async launch 0 2 env LD_PRELOAD="$(weir run --print-library)" "$actor" \
        expect 3000 1 create mem:data write 3000 1 close shell 'cmp expected data'
    holds err 'writing back at close'
}

test_only_a_job_that_asks_gets_its_posix_calls_wrapped() {
    expect 0 weir run printenv LD_PRELOAD
    lacks out posix
    expect 0 weir run --mem '*' printenv LD_PRELOAD
    holds out libweir-posix.so
}

test_a_file_left_open_is_written_back() {
    job 0 2 expect 3000 1 create mem:data write 3000 1
    is_expected data
}

test_fragments_lie_with_their_first_writer() {
    export WEIR_MEM_KEEP=true
    job 0 2 create mem:data write 4096 1 close
    mem 0 stat data
    grep -qE ' 0-2097151 +node 0 ' out || fail "the first half is misplaced"
    grep -qE ' 2097152-4194303 +node 1 ' out || fail "the second half is misplaced"
    WEIR_MEM_PLACEMENT=round-robin job 0 2 create mem:dealt write 4096 1 close
    mem 0 stat dealt
    [[ $(grep -c ' node [01] ' out) == 4 ]] || fail "not dealt out"
}

test_a_remote_access_ends_while_the_owner_computes() {
    for transport in auto messages; do
        rm -f visited
        WEIR_MEM_TRANSPORT=$transport job 0 2 create mem:data write 8192 1 close \
            visit mem:data 8192 1
    done
}

test_nodes_that_cannot_serve_each_other_refuse() {
    WEIR_MEM_TRANSPORT=none job 3 2 create data write 10 1 close create mem:data
    holds err 'UNSUPPORTED'
    holds err 'WEIR_MEM_TRANSPORT is none'
}

test_other_nodes_read_the_disk() {
    export WEIR_MEM_KEEP=true
    job 0 2 create mem:data write 5000 1 close
    rm -r node0
    job 0 3 open mem:data check 5000 1 close
    rm -r node?
    job 0 1 open mem:data check 5000 1 close
}

test_a_changed_file_is_read_from_the_disk() {
    WEIR_MEM_KEEP=true job 0 2 create mem:clean write 3000 1 close expect 3000 2
    WEIR_MEM_WRITEBACK=never job 0 2 create mem:dirty write 3000 1 close
    cp expected clean && cp expected dirty
    mem 1 flush --force clean
    holds err 'no unflushed bytes'
    job 0 2 open mem:clean check 3000 2 close open mem:dirty check 3000 2 close expect 3000 1
    holds err 'dirty: reading it from disk'
    is_in_state dirty stale
    holds out '"only_copy":true'
    job 3 2 create mem:dirty
    holds err "'weir mem rm' drops them"
    mem 1 flush dirty
    holds err '--force'
    mem 0 flush --force dirty
    is_expected dirty
}

test_a_forced_flush_keeps_what_it_has_not_written() {
    job 0 1 expect 3000 1
    cp expected data
    WEIR_MEM_WRITEBACK=never job 0 1 update mem:data write 1500 1 close
    echo footer | tee -a expected >>data
    mem 1 flush data
    mem 0 flush --force data
    is_in_state data clean
    is_expected data
}

test_a_failed_write_back_fails_the_job_and_keeps_the_bytes() {
    export WEIR_MEM_WRITEBACK=async
    job 1 2 expect 3000 1 create mem:data write 3000 1 limit 2000 close
    holds err 'is NOT on disk'
    holds err "weir mem flush"
    launch 0 2 weir mem flush data
    is_expected data
    job 3 2 create mem:next write 3000 2 limit 2000 close rename next data
    holds err 'rename: Input/output error'
    is_expected data
    mkdir step
    job 3 2 create mem:step/data write 3000 2 limit 2000 close rename step final
    holds err 'rename: Input/output error'
}

test_put_ls_cat_and_rm() {
    job 0 1 expect 6000 1
    cp expected 'my données'
    launch 0 3 weir mem put 'my données'
    mem 0 stat 'mem:my données'
    holds out 'node 2'
    launch 0 3 weir mem ls
    grep -qE '^clean .*/my données$' out || fail "not listed"
    launch 0 3 weir mem cat 'my données'
    is_expected out
    mem 0 rm 'my données'
    is_expected 'my données'
    is_not_held 'my données'
    holds_at_most_kib node1 200
}

test_clean_files_expire_and_dirty_ones_stay() {
    WEIR_MEM_KEEP=true job 0 1 create mem:clean write 10 1 close
    WEIR_MEM_WRITEBACK=never job 0 1 create mem:dirty write 10 1 close
    sleep 1
    WEIR_MEM_EXPIRY=1s mem 0 ls
    holds out /dirty
    lacks out /clean
}

# serve_data [LAUNCHER...]: returns once ./data shows below ./mount
serve_data() {
    [[ -w /dev/fuse && -n $(command -v fusermount3) ]] || skip "no FUSE"
    mkdir mount
    WEIR_MEM_DIR=$PWD/node%n timeout 60 "$@" weir mem serve mount </dev/null 2>log &
    while [[ ! -e mount$PWD/data && -n $(jobs -r) ]]; do sleep 0.05; done
    ! grep -E 'cannot mount|without libfuse3' log || skip "cannot mount"
}

test_serve_shows_the_files_read_only() {
    WEIR_MEM_WRITEBACK=never job 0 2 expect 5000 1 create mem:data write 5000 1 close
    serve_data "${mpiexec[@]}" -n 2
    trap 'fusermount3 -uz mount' EXIT
    cp "mount$PWD/data" copy
    equals <(ls "mount$PWD") data
    expect 1 touch "mount$PWD/new"
    trap - EXIT
    fusermount3 -u mount
    wait $!
    is_expected copy
}

test_serve_ends_once_its_folder_is_wiped() {
    WEIR_MEM_WRITEBACK=never job 0 1 create mem:data write 10 1 close
    serve_data
    rm -r node0
    expect 1 cat "mount$PWD/data"
    ! wait $! || fail "it ended well"
    holds log 'has been wiped'
}

run_tests
