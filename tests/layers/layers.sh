#!/usr/bin/env bash
# Holds the includes of src/ to the tables under "Layers" in docs/architecture.md.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../cmd/harness.sh"

# The check of the tree in folder $2 must exit with $1.
check() {
    local status=0
    (cd "$2" && find src \( -name '*.[ch]' -o -name '*.def' \) \
        -exec awk -f "$source_dir/tests/layers/layers.awk" docs/architecture.md {} +) >out || status=1
    ((status == $1)) || fail "the check of $2: exit status $status, not $1"
}

# In a copy of the tree, file $1 includes $2. The check must say $3.
refuses() {
    mkdir docs
    cp "$source_dir/docs/architecture.md" docs
    cp -R "$source_dir/src" .
    mkdir -p "src/${1%/*}"
    echo "#include \"$2\"" >>"src/$1"
    check 1 .
    holds out "$3"
}

test_the_tree_keeps_to_its_layers() {
    check 0 "$source_dir"
}

test_an_include_of_a_higher_folder_is_refused() {
    refuses common/new.c chart/chart.h "not among what common may include"
}

test_an_include_between_parts_is_refused() {
    refuses tune/new.c pool/medium/medium.h "not among what tune may include"
}

test_an_include_upwards_within_a_part_is_refused() {
    refuses tune/client/new.c tune/tuner.h "tune/tuner.h lies above tune/client"
}

test_a_relative_include_is_refused() {
    refuses tune/client/new.c ../tuner.h "is no path below src"
}

test_a_new_folder_needs_its_place() {
    refuses tune/new/new.c common/fail.h "the layers lack src/tune/new"
}

run_tests
