#!/usr/bin/env bash
# weir doctor, on this machine, on mocked ones and in damaged installs.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../cmd/harness.sh"

python=$(python3 -c 'import sys; print(sys.executable)') || skip "no python3"

# The finding named $1 in the JSON in `out` has each KEY=VALUE that follows. A value is a glob.
finds() {
    local pair value
    for pair in "${@:2}"; do
        value=$("$python" -S -c 'import json, sys
report = json.load(open("out", encoding="utf-8"))
rows = [row for topic in ("mpis", "filesystems", "kernel", "parts") for row in report[topic]]
print(*(row.get(sys.argv[2]) for row in rows if row["name"] == sys.argv[1]))' "$1" "${pair%%=*}")
        # shellcheck disable=SC2053
        [[ $value == ${pair#*=} ]] || fail "$1: ${pair%%=*} is '$value', not '${pair#*=}'"
    done
}

needs_part() {
    [[ -e $BUILD_DIR/$1 ]] || skip "this build has no $1"
}

# Links, apart from the programs that find the install by their own path.
copy_install() {
    mkdir copy
    cp -rs "$BUILD_DIR"/{bin,lib,libexec,share} copy 2>/dev/null || true
    cp --remove-destination "$BUILD_DIR/bin/weir" copy/bin
    cp --remove-destination "$BUILD_DIR/libexec/weir/weir-doctor" copy/libexec/weir
}

# A program in bin/ whose body is $2.
fake() {
    mkdir -p bin
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

test_it_reports_on_this_machine_and_leaves_no_trace() {
    local library abi
    mkdir here
    (cd here && timeout 60 weir doctor) >out
    holds out "Weir in $BUILD_DIR"
    holds out "$(uname -r)"
    holds out "$PWD/here"
    [[ -z $(ls -A here) ]] || fail "it left a file"
    expect 0 weir doctor --json
    for library in "$BUILD_DIR"/lib/weir/libweir-{mpich,openmpi}.so; do
        abi=${library##*-}
        [[ ! -e $library ]] || finds "${abi%.so}" state=ok built=True 'library=/*/libmpi*'
    done
}

test_folders_are_examined_even_if_one_fails() {
    local odd=$'a "b" é\e[2J'
    mkdir "$odd"
    touch plain
    expect 1 weir doctor --json missing "$odd" plain /dev/shm
    holds err 'missing: cannot examine: No such file'
    holds err 'plain: cannot examine: Not a directory'
    finds "$PWD/$odd" writable=True
    finds "$(realpath /dev/shm)" state=ok type=tmpfs local=True locks=True
    expect 0 weir doctor "$odd"
    lacks out $'\e'
    expect 0 weir doctor --json /proc
    finds /proc state=limited writable=False direct_io=None
}

test_shared_mounts_are_judged_by_their_options() {
    cat >mounts <<'TABLE'
/dev/root / ext4 rw 0 0
nfsd /proc/fs/nfsd nfsd rw 0 0
mgs@tcp:/a /mock/scratch lustre rw,flock 0 0
mgs@tcp:/b /mock/old\040work lustre rw,localflock 0 0
host:/c /mock/home nfs4 rw,local_lock=none 0 0
host:/d /mock/data nfs rw,nolock 0 0
host:/e /mock/gluster fuse.glusterfs rw 0 0
lxcfs /proc/cpuinfo fuse.lxcfs rw 0 0
TABLE
    expect 0 env LD_PRELOAD="$MOCK" MOCK_MOUNTS=mounts weir doctor --json
    finds /mock/scratch state=ok type=lustre local=False locks=True advice=None
    finds '/mock/old work' state=limited locks=False 'advice=*-o flock'
    finds /mock/home state=ok type=nfs
    finds /mock/data state=limited 'advice=*without nolock*'
    finds /mock/gluster state=limited type=fuse
    lacks out nfsd
    lacks out cpuinfo
}

test_a_folder_on_lustre() {
    echo "mgs@tcp:/a $PWD lustre rw,flock 0 0" >mounts
    expect 0 env LD_PRELOAD="$MOCK" MOCK_MOUNTS=mounts MOCK_LUSTRE=1 weir doctor --json .
    finds "$PWD" state=ok type=lustre locks=True stripe_count=2 stripe_bytes=1048576 \
        'advice=*bench/site*'
    needs_part libexec/weir/weir-mem
    finds mem state=absent 'summary=*fragments on lustre' 'advice=*WEIR_MEM_DIR*'
}

test_io_uring_is_forbidden_or_missing() {
    expect 0 env LD_PRELOAD="$MOCK" MOCK_URING_ERRNO=38 weir doctor --json
    finds io_uring state=absent 'advice=*Linux 5.6*'
    expect 0 env LD_PRELOAD="$MOCK" MOCK_URING_ERRNO=1 weir doctor --json
    finds io_uring state=absent 'advice=*io_uring_disabled*'
    needs_part lib/weir/libweir-mpich.so
    finds run state=limited 'summary=*runs on threads*'
}

test_bad_settings_are_named() {
    needs_part lib/weir/libweir-mpich.so
    expect 0 env WEIR_MEM_DIR="$PWD/new/%n" weir doctor --json
    finds mem state=ok "summary=*under $PWD,*"
    expect 0 env WEIR_MEM_DIR=near WEIR_METHOD=quick weir doctor --json
    finds mem state=absent 'summary=*not an absolute path'
    finds run state=limited 'summary=*quick*'
}

test_launchers_and_servers_are_asked_for_their_versions() {
    fake mpiexec 'echo "Intel(R) MPI Library for Linux* OS, Version 2021.10 Build 20230619"'
    fake nbdkit 'echo nbdkit 1.8.4'
    expect 0 env PATH="$PWD/bin" "$BUILD_DIR/bin/weir" doctor --json
    finds mpich "launcher=$PWD/bin/mpiexec" version=2021.10
    finds openmpi launcher=None
    needs_part lib/weir/nbdkit-weir-plugin.so
    finds 'pool serve' state=absent 'summary=*version 1.8.4' 'advice=install nbdkit 1.32*'
    fake nbdkit 'echo nbdkit 1.32.5'
    expect 0 env PATH="$PWD/bin" "$BUILD_DIR/bin/weir" doctor --json
    finds 'pool serve' state=limited 'summary=*one request at a time' 'advice=*nbdkit 1.34*'
}

test_a_launcher_that_hangs_is_given_up() {
    fake mpiexec "exec $(command -v sleep) 200"
    expect 0 env PATH="$PWD/bin" "$BUILD_DIR/bin/weir" doctor --json
    finds mpich launcher=None
}

test_what_an_install_lacks() {
    copy_install
    rm -f copy/lib/weir/libweir-io-*.so copy/libexec/weir/weir-tune-train
    rm -f copy/share/weir/pool/weir.json copy/libexec/weir/weir-logs
    "$CC" -shared -o libgone.so -x c /dev/null
    echo 'int main(void) { return 0; }' |
        "$CC" -x c - -o copy/libexec/weir/weir-logs -L. -Wl,--no-as-needed -lgone
    expect 0 copy/bin/weir doctor --json
    finds mpich state=absent built=False 'advice=*MPICC*'
    finds run state=absent
    finds 'tune train' state=absent 'advice=*XGBoost'
    finds logs state=absent 'summary=libgone.so is not found' 'advice=install libgone.so*'
    needs_part libexec/weir/weir-pool
    finds 'pool sim' state=limited 'summary=*weir.json is missing'
}

test_an_mpi_is_found_beside_its_launcher() {
    copy_install
    mkdir -p lib other copy/lib/weir
    rm -f copy/lib/weir/libweir-io-mpich.so
    echo 'int MPI_Barrier(void); int f(void) { return MPI_Barrier(); }' |
        "$CC" -shared -fPIC -o copy/lib/weir/libweir-io-mpich.so -Wl,--no-as-needed -x c -
    fake mpiexec 'echo HYDRA build details: Version: 4.2'
    local doctor=(env -u LD_LIBRARY_PATH PATH="$PWD/bin" copy/bin/weir doctor --json)
    expect 0 "${doctor[@]}"
    finds mpich state=absent built=True 'advice=*load its module*'
    "$CC" -shared -o lib/libmpi_gnu_1.so.12 -x c /dev/null
    expect 0 "${doctor[@]}"
    finds mpich state=absent 'summary=*undefined symbol: MPI_Barrier*'
    echo 'int MPI_Barrier(void) { return 0; }' | "$CC" -shared -o lib/libmpi_gnu_1.so.12 -x c -
    expect 0 "${doctor[@]}"
    finds mpich state=ok "library=$PWD/lib/libmpi_gnu_1.so.12"
    cp lib/libmpi_gnu_1.so.12 other/libmpi.so.12
    expect 0 env LD_LIBRARY_PATH="$PWD/other" PATH="$PWD/bin" copy/bin/weir doctor --json
    finds mpich state=limited "summary=*but mpiexec came with $PWD/lib/libmpi_gnu_1.so.12*"
}

test_the_tuner_speaks_for_itself() {
    copy_install
    fake weir-tune 'echo "weir: no counters; mount debugfs" >&2; exit 1'
    rm -f copy/libexec/weir/weir-tune
    printf '#include <unistd.h>\nint main(void) { return execl("%s", "", NULL); }' \
        "$PWD/bin/weir-tune" | "$CC" -x c - -o copy/libexec/weir/weir-tune
    expect 0 copy/bin/weir doctor --json
    finds 'tune run' state=absent 'summary=no counters' 'advice=mount debugfs'
}

test_usage() {
    local option
    expect 2 weir doctor . --jsno
    holds err "'--jsno'; the nearest is --json"
    expect 0 weir doctor --help
    while read -r option; do
        holds "$source_dir/man/weir-doctor.1" "${option//-/\\-}"
    done < <(grep -oE -- '--[a-z]+' out)
    expect 1 sh -c 'weir doctor >/dev/full'
}

test_it_loads_only_libc() {
    expect 0 readelf --dynamic "$BUILD_DIR/libexec/weir/weir-doctor"
    grep NEEDED out | grep -vE '\[(lib(c|dl|pthread|asan|ubsan)\.so|ld-)' >others || true
    equals others ''
}

run_tests
