#!/usr/bin/env bash
# Usage: package.sh FOLDER
#
# Leaves weir-VERSION.tar.gz in the build in FOLDER, and a .deb where Debian's tools are.
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"

folder=$(cd "$1" && pwd)

cached() {
    sed -n "s/^$1:[A-Z]*=//p" "$folder/CMakeCache.txt"
}

[[ $(cached WEIR_BUNDLE) == ON && $(cached WEIR_SANITIZE) == OFF ]] ||
    die "$1 is not fit to package: it needs WEIR_BUNDLE=ON and WEIR_SANITIZE=OFF"
version=$(cached CMAKE_PROJECT_VERSION)
work=$(mktemp -d "$folder/package.XXXXXX")
trap 'rm -rf "$work"' EXIT
tree=$work/weir-$version
umask 022

cmake --install "$folder" --prefix "$tree" --strip >/dev/null
if [[ -d $tree/lib/weir/bundled ]]; then
    "$(cached CMAKE_STRIP)" --strip-unneeded "$tree"/lib/weir/bundled/*
fi
cmake -DPREFIX="$tree" -P "$root/cmake/KeepOriginRunPaths.cmake" >/dev/null
for program in "$tree"/libexec/weir/*; do
    "$program" --version >/dev/null ||
        say "${program##*/} will start only where LD_LIBRARY_PATH leads to its libraries"
done

# Where the tarball will lie is not known, so its units look for weir on systemd's PATH.
for unit in "$tree"/lib/systemd/system/*.service; do
    [[ ! -e $unit ]] || install -m 644 "$root/packaging/${unit##*/}" "$unit"
done
tar -C "$work" --owner=0 --group=0 --numeric-owner --sort=name -czf "$work/tarball" "weir-$version"
mv "$work/tarball" "$folder/weir-$version.tar.gz"
echo "$1/weir-$version.tar.gz"

if command -v dpkg-shlibdeps >/dev/null; then
    "$root/scripts/deb.sh" "$tree" "$version" "$1"
else
    say "leaving out the .deb: install Debian's dpkg-dev"
fi
