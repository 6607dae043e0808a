#!/usr/bin/env bash
# Usage: portable.sh FOLDER
#
# Builds the products with the compiler and the C library of RHEL 8, GCC 8.5 and glibc 2.28, and with
# conda-forge's libraries, which an install then bundles. Of the machine it takes only the headers
# of the MPIs and of nbdkit. Exits with 77 where there is no conda.
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"
# shellcheck source=scripts/conda.sh
. "$root/scripts/conda.sh"

environment=${WEIR_ENV_DIR:-$root/.env}/portable
case $(uname -m) in
x86_64) platform=linux-64 ;;
*) platform=linux-$(uname -m) ;;
esac

conda_tool >/dev/null || exit 77
CONDA_OVERRIDE_GLIBC=2.28 conda_provide "$environment" "gcc_impl_$platform=8.5" \
    "sysroot_$platform=2.28" liburing isa-l libfuse3 'libduckdb-devel>=0.10.3' libdeflate \
    libarchive zlib bzip2 jansson 'libxgboost=*=cpu*'

if nbdkit=$(pkg-config --variable=pcfiledir nbdkit 2>/dev/null); then
    cp "$(pkg-config --variable=includedir nbdkit)"/nbdkit-*.h "$environment/include"
    sed '/^\(Cflags\|Libs\):/d' "$nbdkit/nbdkit.pc" >"$environment/lib/pkgconfig/nbdkit.pc"
fi
compilers=("$environment"/bin/*-conda-linux-gnu-gcc)
export CC=${compilers[0]} CMAKE_PREFIX_PATH=$environment DUCKDB_ROOT=$environment
export PKG_CONFIG_LIBDIR=$environment/lib/pkgconfig PKG_CONFIG_PATH='' WEIR_KEEPS_COMPILER=1
"$root/scripts/build.sh" "$1" --target products -DWEIR_TESTS=OFF \
    -DCMAKE_C_FLAGS="-isystem $environment/include" "${@:2}"
