# shellcheck shell=bash
# What each goal of setup.sh needs. A row is one of
#
#   must DEBIAN_PACKAGES TEST...     without it the goal fails; environment.yml has it too
#   may DEBIAN_PACKAGES TEST...      without it some tests or benchmarks are left out
#   duckdb                           DuckDB, which Debian lacks; without it weir logs is left out
#   mpi_abi                          the header of MPI 5's standard ABI, which Debian lacks too
#   linter DEBIAN_PACKAGE CONDA_PACKAGE PROGRAM      '' where Debian has none

have() {
    command -v "$1" >/dev/null
}

have_system_tool() {
    PATH=$PATH:/usr/sbin:/sbin have "$1"
}

have_library() {
    pkg-config --exists "$1" 2>/dev/null
}

have_compiler() {
    "${CC:-cc}" -E -include stdio.h -x c /dev/null >/dev/null 2>&1
}

# Debian's wrappers come without the headers, which are in another package.
have_headers_for() {
    "$1" -E -include mpi.h -x c /dev/null >/dev/null 2>&1
}

have_mpi() {
    have_headers_for "${MPICC:-mpicc}" || have_headers_for mpicc.mpich ||
        have_headers_for mpicc.openmpi
}

have_parallel_hdf5() {
    have h5pcc || have h5pcc.mpich || have h5pcc.openmpi ||
        grep -qs 'define H5_HAVE_PARALLEL' "${HDF5_ROOT:-${HDF5_DIR-}}/include/H5pubconf.h"
}

# Debian's modules are for its own Python, which need not be the first on PATH.
have_python_module() {
    local python
    for python in python3 /usr/bin/python3; do
        "$python" -c "import importlib.util as u; exit(not u.find_spec('$1'))" 2>/dev/null && return
    done
    return 1
}

# Debian's h5py picks between a serial and a parallel build at import.
have_parallel_h5py() {
    have_python_module h5py._debian_h5py_mpi ||
        python3 -c 'import h5py; exit(not h5py.get_config().mpi)' 2>/dev/null
}

have_header() {
    "${CC:-cc}" -E -I "${DUCKDB_ROOT:-/usr}/include" -include "$1" -x c /dev/null >/dev/null 2>&1
}

have_libfuzzer() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        "${FUZZ_CC:-clang}" -fsanitize=fuzzer,address -x c - -o /dev/null 2>/dev/null
}

needs_of_weir_run() {
    must 'gcc libc6-dev' have_compiler
    must binutils have ar
    must make have make
    must cmake have cmake
    must pkg-config have pkg-config
    must 'mpich libmpich-dev' have_mpi
    may liburing-dev have_library liburing
    may libisal-dev have_library libisal
}

needs_of_build() {
    needs_of_weir_run
    may libfuse3-dev have_library fuse3
    may libdeflate-dev have_library libdeflate
    may libarchive-dev have_library libarchive
    may zlib1g-dev have_library zlib
    may libbz2-dev have_header bzlib.h
    may libjansson-dev have_library jansson
    may libxgboost-dev have_header xgboost/c_api.h
    may nbdkit have nbdkit
    may nbdkit-plugin-dev have_library nbdkit
    duckdb
    mpi_abi
}

needs_of_both_mpis() {
    [[ -z ${MPICC-} ]] || return 0 # the build is for that MPI alone
    may 'mpich libmpich-dev' have_headers_for mpicc.mpich
    may 'openmpi-bin libopenmpi-dev' have_headers_for mpicc.openmpi
}

needs_of_package() {
    needs_of_build
    needs_of_both_mpis
    may dpkg-dev have dpkg-shlibdeps
}

needs_of_fuzz() {
    needs_of_build
    must libcmocka-dev have_library cmocka
    may python3 have python3
    # Not `must`: the conda environment would not help. fuzz.sh says what is missing.
    may 'clang libclang-rt-dev' have_libfuzzer
}

needs_of_run() {
    needs_of_weir_run
    if have mpicc.openmpi && ! have mpicc.mpich && have_mpi; then
        must libhdf5-openmpi-dev have_parallel_hdf5
    else
        must libhdf5-mpich-dev have_parallel_hdf5
    fi
}

# Debian's packages enable system services, so they are left out where cephfs.sh cannot use them.
needs_of_cephfs() {
    [[ $EUID == 0 && -c /dev/fuse ]] || return 0
    local package
    for package in ceph-mon ceph-osd ceph-mds ceph-fuse; do
        may $package have $package
    done
}

needs_of_bench() {
    needs_of_build
    needs_of_run
    may python3 have python3
    may fio have fio
    needs_of_cephfs
    needs_of_both_mpis
    [[ -z ${MPICC-} ]] || return 0
    may libhdf5-mpich-dev have_library hdf5-mpich
    may libhdf5-openmpi-dev have_library hdf5-openmpi
}

needs_of_test() {
    needs_of_bench
    must libcmocka-dev have_library cmocka
    may tzdata test -f /usr/share/zoneinfo/Asia/Tokyo
    may dpkg-dev have dpkg-shlibdeps
    may environment-modules have modulecmd
    may systemd have systemd-analyze
    may chromium have chromium
    may iproute2 have_system_tool ip
    may fuse3 have fusermount3
    may libnbd-bin have nbdfuse
    may qemu-utils have qemu-img
    may e2fsprogs have_system_tool mke2fs
    may fuse2fs have_system_tool fuse2fs
    may gnutls-bin have certtool
    may gfortran have gfortran
    may 'libpnetcdf-dev pnetcdf-bin' have pnetcdf-config
    may hdf5-tools have h5diff
    may python3-mpi4py have_python_module mpi4py
    may python3-numpy have_python_module numpy
    may python3-h5py-mpi have_parallel_h5py
}

needs_of_lint() {
    needs_of_test
    linter clang-format 'clang-format=14' clang-format
    linter clang-tidy 'clang-tools=14' clang-tidy
    linter shellcheck shellcheck shellcheck
    linter mypy mypy mypy
    linter '' ruff ruff
}
