#!/usr/bin/env bash
# The budget, a full folder, and other users.
# shellcheck source=tests/mem/jobs.sh
. "$(dirname "$0")/jobs.sh"

test_past_the_budget_fragments_spill() {
    export WEIR_MEM_BUDGET=4M
    job 0 2 expect 30000 1 create mem:data write 30000 1 check 30000 1 \
        shell "du -sk node0 | awk '{ exit \$1 > 4400 }'" close \
        open mem:data check 30000 1 close
    is_expected data
    holds_at_most_kib node1 4400
}

test_clean_fragments_make_room_and_dirty_ones_do_not() {
    export WEIR_MEM_BUDGET=4M
    WEIR_MEM_KEEP=true job 0 1 create mem:clean write 4096 1 close
    WEIR_MEM_WRITEBACK=never job 3 1 create mem:first write 4096 2 close \
        open mem:clean check 4096 1 close create mem:second write 1 3
    holds err NO_SPACE
    holds err WEIR_MEM_BUDGET
    job 0 1 open mem:first check 4096 2 close
}

test_a_full_folder_is_no_crash() {
    mkdir small
    unshare --map-root-user --mount true || skip "no private mounts"
    local inside=(unshare --map-root-user --mount
        sh -c 'mount -t tmpfs -o size=5m small small && exec "$@"' - weir run "$actor")
    export WEIR_MEM_DIR=$PWD/small WEIR_MEM_BUDGET=1G
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    expect 0 "${inside[@]}" expect 20000 1 create mem:data write 20000 1 close
    is_expected data
    expect 0 "${inside[@]}" expect 2000 2 create mem:data write 2000 2 \
        shell '! cat /dev/zero >small/filler' close
    is_expected data
    WEIR_MEM_WRITEBACK=never expect 3 "${inside[@]}" create mem:other write 20000 1
    holds err NO_SPACE
}

test_fragments_are_private() {
    umask 0
    job 0 1 create mem:data write 10 1 close
    equals <(find node0/* -perm /077) ''
}

test_a_planted_folder_is_refused() {
    local folder=node0/weir-mem-$EUID
    mkdir -p node0 elsewhere
    chmod 700 elsewhere
    ln -s ../elsewhere "$folder"
    mem 1 ls
    holds err 'must be a folder of your own'
    rm "$folder" && mkdir -m 777 "$folder"
    job 3 1 create mem:data
    holds err 'must be a folder of your own'
    chmod 700 "$folder"
    chown 12345 "$folder" 2>/dev/null || skip "not root, so no folder of another user"
    mem 1 ls
}

test_a_newer_format_is_refused() {
    job 0 1 create mem:data write 10 1 close
    printf 'WEIRMEMT\3\0\0\0\374\377\377\377' >"$(echo node0/*/table)"
    mem 1 ls
    holds err 'version 3, from a newer Weir'
}

test_wrong_usage() {
    mem 2 stta data
    holds err "'stat'"
    mem 2 cat
    WEIR_MEM_REDUNDANCY=partiy mem 2 ls
    holds err "'parity'"
    WEIR_MEM_DIR=relative mem 1 ls
    holds err 'not an absolute path'
}

run_tests
