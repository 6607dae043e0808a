#!/usr/bin/env bash
# The commands of weir pool on a pool that is not served, and their manual.
# shellcheck source=tests/pool/serve/support.sh
. "$(dirname "$0")/support.sh"

test_wrong_usage() {
    local words message
    while IFS='|' read -r words message; do
        read -ra words <<<"$words"
        expect 2 weir pool "${words[@]}"
        holds err "$message"
        equals out ''
    done <<'CASES'
|no command
volume|weir pool volume add
volume ad p v|the nearest is 'volume add'
stats p|the nearest is 'status'
status|status takes POOL
create p|needs a --channel
create p --channel c:big|'big' is not a size
create p --channel c:-1M|'-1M' is not a size
create p --channel :1G|names no file
create p --channel c:1G --slowdown 2|goes with --emulate
create p --channel c:1G --segment 3M|power of two
volume add p --size 1M|volume add takes POOL NAME
volume add p v|needs a --size
volume add p v --size 1M --channels 1.5|'1.5' is neither
volume add p v --size 1M --channels 1/0|'1/0' is neither
volume add p v --size 1M --channels nan|'nan' is neither
volume add p v --size 1M --channels 0.0001|'0.0001' is neither
volume add p v --size 1M --target 800|is not a time
volume add p v --size 1M --owner no-such-user|no user 'no-such-user'
volume add p v --size 1M --owner 4294967296|no user
volume add p v --size 1M --force|--force does not go with volume add
volume add p v --size 1M --borow|the nearest is --borrow
volume set p v|needs a setting
volume set p v --lend --no-lend|not both
serve p|needs --unix
serve p --unix s --policy rul|rule?
serve p --unix s --port 0|TCP needs TLS
serve p --port 65536 --tls-psk k|is not from 0 to 65535
serve p --unix s --tls-psk k|go with --port
serve p --port 0 --tls-psk k --tls-verify-peer|goes with --tls-certificates
CASES
    [[ $(ls) == $'err\nout' ]] || fail "a refusal left files: $(ls)"
}

test_what_is_no_pool_is_named() {
    expect 1 weir pool status absent
    holds err 'absent: cannot open the pool: No such file'
    echo hello >text
    expect 1 weir pool check text
    holds err text
}

test_create_spares_data() {
    seq 100000 >c0
    truncate -s 64M c0
    cp --sparse=always c0 before
    expect 1 weir pool create pool --channel c0
    holds err --force
    cmp c0 before
    [[ ! -e pool ]]
    expect 0 weir pool create pool --channel c0 --channel with:colon:64M --force --json
    json_is '[c["path"].split("/")[-1] for c in j["channels"]] == ["c0", "with:colon"]'
    json_is 'not j["emulated"] and not j["served"]'
}

test_settings_are_kept() {
    expect 0 weir pool create pool --channel c0:64M --channel c1:64M --emulate
    expect 0 weir pool volume add pool db --size 4M --channels 1/4 --target 800us --ceiling 10M \
        --lend --owner 4321
    equals err ''
    expect 0 weir pool volume add pool batch --size 8M --channels 1 --borrow
    holds err "fate of the lender's drive"
    expect 0 weir pool volume ls pool
    grep -qE '^db +4 MiB +0 B +0.25 +no +1 +800 us +10 MiB/s +- +- +yes +no +4321$' out || fail "db's row"

    expect 0 weir pool volume set pool db --size 6M --channels 0.5 --no-ceiling --borrow
    holds err "fate of the lender's drive"
    expect 0 weir pool volume ls pool --json
    json_is '[v["db"][key] for key in "size_bytes channels target_us ceiling_bytes_per_s lend borrow owner_uid".split()]
             == [6 << 20, 0.5, 800, None, True, True, 4321]'
    json_is "v['batch']['owner_uid'] == $EUID and not v['batch']['lend']"
    expect 0 weir pool volume rm pool db
    expect 0 weir pool volume ls pool --json
    json_is 'list(v) == ["batch"]'
}

test_refusals_change_nothing() {
    make_pool --emulate
    expect 0 weir pool volume ls pool
    mv out before
    expect 1 weir pool volume add pool a --size 1M
    expect 1 weir pool volume add pool c --size 1M
    expect 1 weir pool volume set pool a --size 1T
    expect 1 weir pool volume rm pool aa
    holds err "the nearest is 'a'"
    expect 0 weir pool volume ls pool
    cmp out before
    expect 1 weir pool top pool
    holds err 'not being served'
}

# The largest size that status gives can be added under the name $1, and no larger one.
add_the_largest() {
    local bytes
    expect 0 weir pool status pool --json
    bytes=$(sed -E 's/.*"largest_new_volume_bytes": ?([0-9]+).*/\1/' out)
    expect 1 weir pool volume add pool "$1" --size $((bytes + 512))
    expect 0 weir pool volume add pool "$1" --size "$bytes"
}

test_status_gives_the_room_that_is_left() {
    expect 0 weir pool create pool --channel c0:64M --channel c1:64M --channel c2:128M \
        --segment 256K --emulate
    expect 0 weir pool volume add pool a --size 1M --channels 1/3
    expect 0 weir pool status pool
    holds out 'Unowned channels: 2.67 of 3. Largest new volume: '
    expect 0 weir pool volume add pool b --size "$(sed -nE 's/.*--size (.*)\).*/\1/p' out)"
    expect 0 weir pool volume rm pool b
    mv c2 away
    status_has 'round(j["unowned_channels"], 2) == 1.67'
    mv away c2
    add_the_largest whole
    add_the_largest fraction
    expect 0 weir pool status pool
    holds out 'no room for a new volume'
    status_has 'j["largest_new_volume_bytes"] == 0'
}

test_emulation_is_declared() {
    make_pool --emulate --slowdown 10
    expect 0 weir pool status pool
    holds out 'emulated NAND, slowed 10 times'
    expect 0 weir pool status pool --json
    json_is 'j["emulated"] and j["slowdown"] == 10'
}

test_text_stays_text() {
    local name
    expect 0 weir pool create $'p\e[2J' --channel $'c\e[2J':64M --emulate
    lacks out $'\e'
    mv $'p\e[2J' pool
    for name in $'a\e[2J' a/b a:b ''; do
        expect 1 weir pool volume add pool "$name" --size 1M
        lacks err $'\e'
    done
    expect 2 weir pool volume add pool $'\xff' --size 1M
    holds err UTF-8
    expect 2 weir pool volume add pool "$(printf %064d 0)" --size 1M
    holds err 'at most 63 bytes'
    expect 0 weir pool volume add pool --size 1M -- '-é "%s\n'
    expect 0 weir pool status pool --json
    json_is 'list(v) == ["-\u00e9 \"%s\\n"]'
}

test_commands_at_once_take_turns() {
    local name pid pids=()
    expect 0 weir pool create pool --channel c0:64M --emulate
    for name in a b c d; do
        spawn weir pool volume add pool $name --size 1M --channels 1/4 2>>log
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        reap "$pid" 0
    done
    status_has 'sorted(v) == list("abcd")'
}

test_the_manual_has_every_command_and_option() {
    local form option
    sed 's/\\-/-/g' "$source_dir/man/weir-pool.1" >manual
    expect 0 weir --help
    holds out '  pool '
    expect 0 weir pool --help
    sed -nE 's/^  ([a-z]+( [a-z]+)?)  .*/\1/p' out >forms
    holds forms 'volume add'
    while read -ra form; do
        holds manual "${form[*]}"
        expect 0 weir pool "${form[@]}" --help
        while read -r option; do
            holds manual "$option"
        done < <(grep -oE -- '--[a-z-]+' out)
    done <forms
}

test_the_manual_has_every_field() {
    make_pool --emulate
    expect 0 weir pool check pool --json
    cp "$source_dir/man/weir-pool.1" manual
    while read -r field; do
        grep -qw -- "$field" manual || fail "the manual lacks $field"
    done < <(grep -oE '"[a-z0-9_]+":' out | tr -d '":' | sort -u)
}

run_tests
