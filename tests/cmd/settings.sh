#!/usr/bin/env bash
# How `weir run` checks and shows settings.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/harness.sh"

test_stats_reach_the_program() {
    expect 0 weir run --stats printenv WEIR_STATS
    equals out text
    expect 0 weir run --json --stats printenv WEIR_STATS
    equals out json
    expect 1 weir run printenv WEIR_STATS
}

test_the_environment_beats_the_hints_file() {
    printf 'cb_buffer_size 2M\nweir_method map\n' >hints
    ROMIO_HINTS=hints WEIR_METHOD=plain WEIR_DISABLE='*."h5' \
        expect 0 weir run --print-settings --json
    holds out '"cb_buffer_size":2097152'
    holds out '"weir_method":"plain"'
    holds out '"weir_disable":"*.\"h5"'
    holds out '"cb_nodes":null'
}

test_printed_settings_are_a_hints_file() {
    WEIR_FS=network WEIR_RANKS_PER_NODE=3 expect 0 weir run --print-settings
    grep -qxE 'weir_fs +network' out
    mv out hints
    ROMIO_HINTS=hints expect 0 weir run --print-settings
    cmp hints out
}

test_a_bad_value_stops_the_job() {
    WEIR_METHOD=seive expect 2 weir run touch ran
    holds err "WEIR_METHOD: 'seive'"
    holds err "the nearest is 'sieve'"
    ROMIO_HINTS=absent expect 2 weir run --print-settings
    holds err absent
    [[ ! -e ran ]]
}

test_a_bad_hints_file_does_not() {
    ROMIO_HINTS=absent expect 0 weir run touch ran
    [[ -e ran ]]
}

test_switches_take_the_usual_words() {
    WEIR_STATS=1 WEIR_BACKGROUND=yes WEIR_GPU=auto WEIR_LOCKS=off \
        expect 0 weir run --print-settings --json
    holds out '"weir_stats":"text"'
    holds out '"weir_background":"true"'
    holds out '"weir_gpu":"automatic"'
    holds out '"weir_locks":"none"'
}

test_a_misspelt_variable_is_named() {
    WEIR_METHDO=map WEIR_HOME=/opt WEIR_X=1 WEIR_FS=network expect 0 weir run sh -c :
    equals err 'weir: WEIR_METHDO is not a setting and has no effect; the nearest is WEIR_METHOD'
}

test_only_the_first_rank_warns() {
    local rank
    for rank in PMI_RANK PMIX_RANK OMPI_COMM_WORLD_RANK SLURM_PROCID; do
        expect 0 env WEIR_STAT=text "$rank=0" weir run sh -c :
        holds err WEIR_STATS
        expect 0 env WEIR_STAT=text SLURM_PROCID=0 "$rank=1" weir run sh -c :
        equals err ''
    done
}

run_tests
