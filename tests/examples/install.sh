#!/usr/bin/env bash
# An install works after it has been moved.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../cmd/harness.sh"

command -v pkg-config >/dev/null || skip "no pkg-config"
prefix=$work/moved
"$CMAKE" --install "$BUILD_DIR" --prefix "$work/first" >/dev/null || exit
mv "$work/first" "$prefix"

test_the_access_example_builds_through_pkg_config() {
    local flags
    PKG_CONFIG_PATH=$prefix/lib/pkgconfig expect 0 pkg-config --cflags --libs weir-access
    read -ra flags <<<"$(<out) $CFLAGS"
    expect 0 "$CC" -std=c11 -Wall -Wextra -Werror "$source_dir/examples/access.c" "${flags[@]}" \
        -Wl,-rpath,"$prefix/lib" -o access
    expect 0 ./access matrix.bin
    holds out 'wrote 32768 bytes in 4096 pieces'
    holds out 'read 7 4000 42'
    expect 1 ./access matrix.bin
    holds err 'matrix.bin'
}

test_the_command_uses_its_own_parts() {
    expect 0 "$prefix/bin/weir" run printenv LD_PRELOAD
    holds out "$prefix/lib/weir/libweir-late.so"
    diff <(ls "$BUILD_DIR/lib/weir") <(ls --ignore=bundled "$prefix/lib/weir")
}

test_weir_logs_finds_its_libraries() {
    [[ -e $prefix/libexec/weir/weir-logs ]] || skip "this build has no weir logs"
    expect 0 "$prefix/bin/weir" logs demo -o demo --runs 10
}

test_weir_tune_finds_its_model() {
    [[ -e $prefix/libexec/weir/weir-tune ]] || skip "this build has no weir tune"
    expect 0 "$prefix/bin/weir" tune eval
}

test_nothing_points_back_to_the_build() {
    expect 0 readelf --dynamic "$prefix"/{bin/*,libexec/weir/*,lib/*.so,lib/weir/*.so}
    lacks out "$BUILD_DIR"
}

test_the_manuals_are_there() {
    diff -r "$source_dir/man" "$prefix/share/man/man1"
}

run_tests
