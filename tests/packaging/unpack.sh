#!/usr/bin/env bash
# Usage: unpack.sh BUILD FOLDER, after `make package`
#
# Installs in each of the three ways, and moves the installs to FOLDER/{cmake,tarball,deb}.
set -euo pipefail

build=$1 folder=$2
mkdir "$folder" "$folder/first"
cmake --install "$build" --prefix "$folder/first/cmake" >/dev/null
tar -C "$folder/first" -xzf "$build"/weir-*.tar.gz
dpkg-deb --extract "$build"/weir_*.deb "$folder/first"
mv "$folder/first/cmake" "$folder/cmake"
mv "$folder"/first/weir-* "$folder/tarball"
mv "$folder/first/usr" "$folder/deb"
rmdir "$folder/first"

depends=$(dpkg-deb --field "$build"/weir_*.deb Depends)
if [[ $depends != *libc6* || $depends =~ mpi|xgboost|archive|nbdkit|duckdb ]]; then
    echo "the .deb must depend on what a compute node needs, and no more: $depends"
    exit 1
fi
headers=$(find "$folder"/{tarball,deb}/{bin,lib,libexec} -type f \
    ! -name '*.pc' ! -name '*.service' -exec readelf --dynamic {} +)
if grep -E 'R(UN)?PATH.*(\[|:)/' <<<"$headers"; then
    echo "a package has an absolute run path"
    exit 1
fi
newest=$(find "$folder"/tarball/{bin,lib,libexec} -type f ! -name '*.pc' ! -name '*.service' \
    -exec readelf --version-info {} + | grep -oE 'Name: GLIBC_[0-9.]+' | sort -uV | tail -n 1)
if [[ $(printf '%s\n' "${newest#*_}" 2.28 | sort -V | tail -n 1) != 2.28 ]]; then
    echo "the tarball must run on glibc 2.28, but needs ${newest#*_}"
    exit 1
fi
unit=lib/systemd/system/weir-tune.service
if ! grep -q '^ExecStart=/usr/bin/weir tune' "$folder/deb/$unit" ||
    ! grep -q '^ExecStart=/usr/bin/env weir tune' "$folder/tarball/$unit"; then
    echo "a package's unit starts the wrong program"
    exit 1
fi
