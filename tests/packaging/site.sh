#!/usr/bin/env bash
# What ties an install into a site: the module file, the systemd units and its MPI.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../cmd/harness.sh"

prefix="$work/moved 100%"
"$CMAKE" --install "$BUILD_DIR" --prefix "$work/first" >/dev/null || exit
mv "$work/first" "$prefix"

needs_units() {
    [[ -e $prefix/lib/systemd/system/weir-tune.service ]] || skip "this build has no weir tune"
}

test_the_module_follows_the_install() {
    local folder
    command -v modulecmd >/dev/null || skip "no environment modules"
    mkdir -p site/weir
    ln -s "$prefix"/share/modulefiles/weir/* site/weir
    for folder in "$prefix/share/modulefiles" "$PWD/site"; do
        MODULEPATH=$folder expect 0 modulecmd bash load weir
        (eval "$(<out)" && command -v weir && echo "$MANPATH") >found
        holds found "$prefix/bin/weir"
        holds found "$prefix/share/man"
    done
}

test_a_plugin_finds_its_mpi_beside_mpiexec() {
    [[ -e $prefix/libexec/weir/weir-mem ]] || skip "this build has no weir mem"
    mkdir bin lib
    install /dev/null bin/mpiexec
    echo 'void _exit(int); __attribute__((constructor)) void loaded(void) { _exit(42); }' |
        "$CC" -shared -fPIC -o lib/libmpi_gnu.so.12 -Wl,-soname,libmpi_gnu.so.12 -x c -
    export WEIR_MEM_DIR=$PWD PMI_SIZE=2
    PATH=$PWD/bin:$PATH expect 42 "$prefix/bin/weir" mem ls
    LD_LIBRARY_PATH=$PWD/lib expect 42 "$prefix/bin/weir" mem ls
}

test_units_name_the_install() {
    needs_units
    holds "$prefix/lib/systemd/system/weir-tune.service" "ExecStart=$work/first/bin/weir tune run"
    DESTDIR=$PWD/stage expect 0 "$CMAKE" --install "$BUILD_DIR" --prefix /opt/weir
    holds stage/opt/weir/lib/systemd/system/weir-tune.service 'Post=/opt/weir/bin/weir tune restore'
}

test_units_are_written_anew_after_a_move() {
    local unit
    needs_units
    expect 0 "$prefix/share/weir/write-units" .
    holds weir-tune.service "ExecStart=\"$work/moved 100%%/bin/weir\" tune run \$OPTIONS"
    holds weir-tune.service 'ExecReload=/bin/kill'
    command -v systemd-analyze >/dev/null || skip "no systemd-analyze"
    for unit in *.service; do
        expect 0 systemd-analyze verify --man=no "./${unit/@/@fast}"
        lacks err weir-
    done
    expect 1 systemd-analyze verify --man=no "$prefix/lib/systemd/system/weir-tune.service"
}

test_bad_places_for_units_are_refused() {
    needs_units
    expect 2 "$prefix/share/weir/write-units"
    expect 1 "$prefix/share/weir/write-units" missing
    holds err 'missing: not a folder'
    expect 1 "$prefix/share/weir/write-units" . "/o'brien/weir"
    holds err 'without quotes'
}

run_tests
