#!/usr/bin/env bash
# Usage: package.sh FOLDER
#
# Leaves weir-VERSION.tar.gz in the build in FOLDER, and a .deb where Debian's tools are. The .deb is
# of that build. The tarball is of a second one for older systems, if that can be had.
set -euo pipefail
# shellcheck source=scripts/env.sh
. "$(dirname "$0")/env.sh"

folder=$(cd "$1" && pwd)

cached() {
    sed -n "s/^$1:[A-Z]*=//p" "$folder/CMakeCache.txt"
}

# Installs the build $1 in $tree.
stage() {
    local program
    rm -rf "$tree"
    cmake --install "$1" --prefix "$tree" --strip >/dev/null
    if [[ -d $tree/lib/weir/bundled ]]; then
        "$(cached CMAKE_STRIP)" --strip-unneeded "$tree"/lib/weir/bundled/*
    fi
    cmake -DPREFIX="$tree" -P "$root/cmake/KeepOriginRunPaths.cmake" >/dev/null
    for program in "$tree"/libexec/weir/*; do
        "$program" --version >/dev/null ||
            say "${program##*/} will start only where LD_LIBRARY_PATH leads to its libraries"
    done
}

[[ $(cached WEIR_BUNDLE) == ON && $(cached WEIR_SANITIZE) == OFF ]] ||
    die "$1 is not fit to package: it needs WEIR_BUNDLE=ON and WEIR_SANITIZE=OFF"
version=$(cached CMAKE_PROJECT_VERSION)
work=$(mktemp -d "$folder/package.XXXXXX")
trap 'rm -rf "$work"' EXIT
tree=$work/weir-$version
umask 022

stage "$folder"
if command -v dpkg-shlibdeps >/dev/null; then
    "$root/scripts/deb.sh" "$tree" "$version" "$1"
else
    say "leaving out the .deb: install Debian's dpkg-dev"
fi

switches=()
for switch in WEIR_RUN WEIR_LOGS WEIR_TUNE WEIR_POOL WEIR_WERROR; do
    switches+=("-D$switch=$(cached $switch)")
done
if "$root/scripts/portable.sh" "$folder/portable" "${switches[@]}"; then
    stage "$folder/portable"
elif [[ $? == 77 && ${CI-} != true ]]; then
    say "the tarball will need this machine's glibc; with micromamba, mamba or conda, only 2.28"
else
    die "cannot build the tarball"
fi

# Where the tarball will lie is not known, so its units look for weir on systemd's PATH.
for unit in "$tree"/lib/systemd/system/*.service; do
    [[ ! -e $unit ]] || install -m 644 "$root/packaging/${unit##*/}" "$unit"
done
tar -C "$work" --owner=0 --group=0 --numeric-owner --sort=name -czf "$work/tarball" "weir-$version"
mv "$work/tarball" "$folder/weir-$version.tar.gz"
echo "$1/weir-$version.tar.gz"
