#!/usr/bin/env bash
# Nodes that are lost or corrupt, and jobs that die.
# shellcheck source=tests/mem/jobs.sh
. "$(dirname "$0")/jobs.sh"

export WEIR_MEM_WRITEBACK=never

corrupt() {
    local file
    for file in "$@"; do
        head -c "$(stat -c %s "$file")" /dev/urandom | dd of="$file" conv=notrunc status=none
    done
}

outlives_one_loss_after_another() {
    WEIR_MEM_REDUNDANCY=$1 job 0 4 expect 11000 1 create mem:data write 11000 1 close
    rm -r node0
    job 0 4 open mem:data check 11000 1 close
    is_in_state data degraded
    launch 0 4 weir mem rebuild
    is_in_state data dirty
    holds out "\"protection\":\"$1\""
    corrupt node2/*/fragments
    job 0 4 open mem:data check 11000 1 close
    mem 0 rebuild data
    corrupt node1/*/*
    mem 0 flush data
    is_expected data
}

test_parity() {
    outlives_one_loss_after_another parity
}

test_a_mirror() {
    outlives_one_loss_after_another mirror
}

test_a_greater_loss_names_the_ranges() {
    WEIR_MEM_REDUNDANCY=parity job 0 4 create mem:data write 12288 1 close
    rm -r node0 node1
    job 3 4 open mem:data check 12288 1 close
    grep -qE 'bytes [0-9]+-[0-9]+.* are missing' err || fail "no range"
    is_in_state data lost
    mem 1 cat data
    ranges=$(grep -o 'bytes .* are missing' err)
    for command in cat flush rebuild; do
        mem 1 "$command" data
        holds err "$ranges"
        equals out ''
    done
    [[ ! -e data ]] || fail "a part was written back"
}

test_without_redundancy_only_unflushed_bytes_are_lost() {
    WEIR_MEM_WRITEBACK=close WEIR_MEM_KEEP=true job 0 2 create mem:clean write 4096 1 close
    job 0 2 create mem:dirty write 4096 1 close
    corrupt node1/*/fragments
    job 3 2 open mem:clean check 4096 1 close open mem:dirty check 4096 1
    holds err '/dirty: cannot read: bytes 2097152-4194303 are missing'
}

test_a_writer_that_takes_the_redundancy_away_says_so() {
    WEIR_MEM_REDUNDANCY=mirror job 0 2 create mem:data write 10 1 close
    job 0 2 update mem:data write 1 1 close
    holds err 'has lost its redundancy'
}

test_the_next_open_finishes_a_write_back() {
    job 0 2 create mem:meant write 10 1 close
    WEIR_MEM_WRITEBACK=close job 3 2 expect 3000 1 create mem:data write 3000 1 limit 2000 close
    WEIR_MEM_DIR=$PWD/elsewhere%n job 3 2 open mem:data
    holds err 'half-written'
    job 0 2 open data close
    holds err 'half-written'
    killed_job 2 open mem:meant close create mem:data write 3000 2
    is_expected data
    [[ ! -e meant ]] || fail "it was written back"
}

test_a_half_written_file_can_be_accepted() {
    WEIR_MEM_WRITEBACK=close job 3 1 create mem:data write 3000 1 limit 2000 close
    mem 0 rm data
    holds err 'half-written'
    mem 1 flush data
    mem 0 rm data
    job 0 1 open mem:data close
}

test_a_killed_job_leaves_its_open_file_incomplete() {
    job 0 1 expect 3000 4
    cp expected older
    killed_job 2 create mem:early write 3000 1 close create mem:older write 3000 2 \
        create mem:late write 3000 2
    mem 0 cat older
    is_expected out
    mem 1 cat late
    is_in_state late incomplete
    job 3 2 open mem:early check 3000 1 close open mem:late
    holds err 'late: cannot open: the memory file is incomplete'
    job 0 2 create mem:late write 3000 3 close open mem:late check 3000 3 close
}

test_a_file_has_one_writing_job() {
    export WEIR_MEM_DIR=$PWD/node
    job 0 1 create mem:data write 10 1 shell \
        "env -i WEIR_MEM_DIR='$WEIR_MEM_DIR' PATH='$PATH' weir mem rm data 2>refusal; true" close
    holds refusal 'another job is writing it'
    is_in_state data dirty
}

run_tests
