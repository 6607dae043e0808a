#!/usr/bin/env bash
# What `weir run` makes of LD_PRELOAD.
# shellcheck source=tests/cmd/stubs.sh
. "$(dirname "$0")/stubs.sh"

lib=$work/lib app=$work/app weir_library=$libraries/libweir-late.so
for name in libdarshan.so libfirst.so libsecond.so liblsan.so.0; do
    make_stub "$lib/$name" || exit
done
make_caller "$app" -l:libmpich.so.12 || exit

test_the_order() {
    local given=" $lib/libfirst.so:$lib/libdarshan.so $lib/libsecond.so::$lib/liblsan.so.0"
    expect 0 env LD_PRELOAD="$given" weir run "$app"
    sed -Ei 's,/[^:]*/libasan[^:]*:,,' out
    preloaded "$(printf '%s:' "$lib"/lib{lsan.so.0,darshan.so,first.so,second.so})$weir_library"
}

test_linked_darshan_comes_first() {
    make_caller app -ldarshan -l:libmpich.so.12
    expect 0 weir run ./app
    preloaded "$lib/libdarshan.so:$weir_library"
    expect 0 env LD_PRELOAD="$lib/libdarshan.so" weir run ./app
    preloaded "$lib/libdarshan.so:$weir_library"
}

test_a_linked_sanitizer_comes_first() {
    make_caller app -l:libmpich.so.12 -fsanitize=address || skip "no AddressSanitizer"
    ASAN_OPTIONS=detect_leaks=0 expect 0 weir run ./app
    served_by libweir-io-mpich.so
}

test_a_preloaded_mpi_does_not_hide_weir() {
    expect 0 env LD_PRELOAD="$lib/libmpich.so.12" weir run "$app"
    served_by libweir-io-mpich.so
}

test_weir_is_never_there_twice() {
    expect 0 weir run env weir run env weir run "$app"
    preloaded "$weir_library"
    expect 0 env LD_PRELOAD="$libraries/libweir-openmpi.so" weir run "$app"
    preloaded "$weir_library"
}

test_an_install_path_with_spaces() {
    cp -r "$work/install" 'my tools'
    expect 0 'my tools/bin/weir' run "$app"
    preloaded libweir-late.so
    served_by libweir-io-mpich.so
    make_caller python
    expect 0 'my tools/bin/weir' run ./python "$lib/libmpi.so.40"
    served_by libweir-io-openmpi.so
    LD_LIBRARY_PATH='' expect 0 'my tools/bin/weir' run printenv LD_LIBRARY_PATH
    equals out "$PWD/my tools/lib/weir"
}

test_an_install_path_with_a_colon() {
    cp -r "$work/install" a:b
    expect 1 a:b/bin/weir run "$app"
    holds err 'a path with a colon'
}

run_tests
