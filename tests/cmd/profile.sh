#!/usr/bin/env bash
# Profiles, with a real MPI and the real library.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/harness.sh"

[[ -x $MPIEXEC ]] || skip "no mpiexec for $ABI"
writer=$BUILD_DIR/tests/cmd/writer-$ABI

job() {
    WEIR_MEM_DIR=$PWD/fragments expect 0 "$MPIEXEC" -n 2 "$@" --stats "$writer" </dev/null
    equals out.dat 01
}

write_profile() {
    printf '[other]\nweir_method = map\n[writer-* %s/*.dat]\n' "$PWD" >'my profile'
    printf '%s\n' "$@" >>'my profile'
}

test_it_reaches_the_files_of_its_program() {
    write_profile 'weir_method = direct' 'weir_mem = true' '[* *.h5]' 'cb_nodes = 2'
    job weir run --profile 'my profile'
    holds err 'out.dat: the profile sets weir_method=direct weir_mem=true'
    lacks err cb_nodes
    [[ -d fragments ]]
}

test_the_programs_of_one_job_may_differ_in_their_sections() {
    local client=$BUILD_DIR/tests/clients/pnetcdf-$ABI
    [[ -x $client ]] || skip "no PnetCDF for $ABI"
    ln -s "$client" first
    printf '[first]\nweir_mem = true\n' >profile
    WEIR_MEM_DIR=$PWD/fragments expect 0 "$MPIEXEC" -n 1 weir run --profile profile ./first out.nc \
        : -n 1 weir run --profile profile "$client" out.nc </dev/null
    [[ -s out.nc && -d fragments ]]
}

test_darshans_log_stays_on_disk() {
    echo 'weir_mem = true' >profile
    expect 0 "$MPIEXEC" -n 1 env WEIR_MEM_DIR="$PWD/fragments" weir run --stats --profile profile \
        "$BUILD_DIR/examples/producer-$ABI" job.darshan_partial 8 </dev/null
    holds err 'job.darshan_partial: 1 rank on 1 node'
    lacks err 'node, memory'
}

test_it_says_when_nothing_matches() {
    printf '[other]\ncb_nodes = 2\n' >profile
    job weir run --profile profile
    holds err "sets nothing for this file of the program 'writer-$ABI'"
    WEIR_PROFILE=profile expect 0 weir run printenv WEIR_PROFILE
    equals out "$PWD/profile"
}

test_it_yields_to_what_the_user_sets() {
    write_profile 'weir_method = direct' 'cb_nodes = 2' 'striping_factor = 3'
    echo 'cb_nodes 1' >hints
    ROMIO_HINTS=$PWD/hints WEIR_METHOD=plain job weir run --profile 'my profile'
    grep -qx '.*the profile sets striping_factor=3' err || fail "it overrode the user"
}

test_the_sites_profile_never_makes_a_memory_file() {
    mkdir -p site/etc/weir site/libexec/weir site/bin
    cp "$BUILD_DIR/bin/weir" site/bin
    cp "$BUILD_DIR/libexec/weir/weir-run" site/libexec/weir
    ln -s "$BUILD_DIR/lib" site/lib
    write_profile 'weir_mem = true' 'cb_nodes = 2'
    cp 'my profile' site/etc/weir/profile
    job site/bin/weir run
    grep -qx '.*the profile sets cb_nodes=2' err || fail "the site's profile was not applied"
    holds err 'give it with --profile'
    lacks err 'node, memory'
    WEIR_PROFILE='' job site/bin/weir run
    lacks err profile
}

test_a_bad_profile_stops_only_the_job_that_asked_for_it() {
    write_profile 'cb_nodes = 2' 'weir_method = driect'
    expect 2 weir run --profile 'my profile' touch ran
    holds err "my profile:5: weir_method: 'driect'"
    expect 2 weir run --profile absent touch ran
    holds err 'absent: cannot open it as a profile'
    expect 2 weir run --profile <(echo) touch ran
    holds err pipe
    [[ ! -e ran ]]
    WEIR_PROFILE="$PWD/my profile" job weir run
    [[ $(grep -c 'ignored: .*my profile:5' err) == 1 ]] || fail "not one warning"
    lacks err cb_nodes
}

run_tests
