# shellcheck shell=bash
# Stand-ins for MPIs that this machine lacks, and an install of Weir that was built with them.
# The launcher and the loader are the real ones.

# shellcheck source=tests/cmd/harness.sh
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

shopt -s extglob

compile() {
    "$CC" -D_GNU_SOURCE -Wl,--no-as-needed,-rpath,"$work/lib" -L"$work/lib" "$@" -ldl -pthread
}

# A library at $1, with its base name as its soname. Further arguments go to the compiler.
make_stub() {
    local path=$1 name=${1##*/}
    shift
    mkdir -p "$(dirname "$path")"
    compile -shared -fPIC -Wl,-soname,"$name" -DNAME="\"$name\"" -o "$path" \
        "$source_dir/tests/cmd/stub.c" "$@"
}

# A program at $1 that prints LD_PRELOAD, opens its arguments and prints who served a call.
make_caller() {
    compile -o "$1" "$source_dir/tests/cmd/caller.c" "${@:2}"
}

# Line 1 of the caller's output, less the runtime that a sanitized build adds.
preloaded() {
    sed -E '1!d; s,^/[^:]*/libasan[^:]*:?,,' out >preload
    equals preload "$1"
}

served_by() {
    sed -n 2p out >server
    equals server "$1"
}

for soname in libmpich.so.12 libmpi.so.12 libmpi_gnu_91.so.12 libmpi.so.40 libmpi.so.20 \
    libmpi.so.0 libmpi_abi.so.0 libmpi_abi.so.1; do
    make_stub "$work/lib/$soname" -DIS_MPI || exit
done
libraries=$work/install/lib/weir
for abi in mpich openmpi standard; do
    make_stub "$libraries/libweir-io-$abi.so" || exit
    # One that this build lacks serves as well, unless a case names its ABI with --mpi.
    cp "$BUILD_DIR/lib/weir/libweir-late.so" "$libraries/libweir-$abi.so" || exit
done
cp "$BUILD_DIR"/lib/weir/libweir-@(late|mpich|openmpi|standard).so "$libraries" || exit
cp -r "$BUILD_DIR/bin" "$BUILD_DIR/libexec" "$work/install" || exit
PATH=$work/install/bin:$PATH
