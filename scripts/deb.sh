#!/usr/bin/env bash
# Usage: deb.sh TREE VERSION FOLDER
#
# Makes a .deb in FOLDER from the install in TREE. It depends only on what a compute node runs.
set -euo pipefail
shopt -s nullglob extglob

tree=$1 version=$2 folder=$3
templates=$(cd "$(dirname "$0")/../packaging/debian" && pwd)
architecture=$(dpkg --print-architecture)
work=$(mktemp -d "$(cd "$folder" && pwd)/deb.XXXXXX")
trap 'rm -rf "$work"' EXIT
# dpkg-shlibdeps tells the package's own libraries by this layout.
package=$work/debian/weir usr=$work/debian/weir/usr
umask 022

lay_out() {
    mkdir -p "$package/DEBIAN"
    cp -a "$tree" "$usr"
    rm -r "$usr/share/modulefiles"
    mv "$usr/share/doc/weir/LICENSE" "$usr/share/doc/weir/copyright"
    gzip -9n "$usr"/share/man/man1/*
    install -m 644 "$templates/triggers" "$package/DEBIAN"
    if [[ -d $usr/lib/systemd/system ]]; then
        "$usr/share/weir/write-units" "$usr/lib/systemd/system" /usr/bin/weir
        install -m 755 "$templates/prerm" "$package/DEBIAN"
    fi
    (cd "$package" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
}

# As lines of shlibs:FIELD=PACKAGES. A package comes only in the first field that needs it.
list_library_packages() {
    local depends=("$usr"/bin/* "$usr"/libexec/weir/!(weir-logs|weir-tune-train)
        "$usr"/lib/libweir-access.so.* "$usr"/lib/weir/libweir-* "$usr"/lib/weir/bundled/*)
    local recommends=("$usr"/libexec/weir/@(weir-logs|weir-tune-train) "$usr"/lib/weir/nbdkit-*)

    touch "$work/debian/control"
    cd "$work"
    dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -l"$usr/lib/weir/bundled" \
        -dDepends "${depends[@]/#/-e}" -dRecommends "${recommends[@]/#/-e}"
}

lay_out
printf '%s=\n' shlibs:Recommends weir:Server >"$work/substitutions" # may stay empty
# That DuckDB's soname has no version is not ours to mend.
(list_library_packages) 2>&1 >>"$work/substitutions" | sed '/extract name and version/d' >&2
[[ ! -e $usr/lib/weir/nbdkit-weir-plugin.so ]] ||
    echo 'weir:Server=nbdkit (>= 1.32)' >>"$work/substitutions"
cp "$templates/control" "$work/debian/control"
printf 'weir (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s <>  %s\n' \
    "$version" 'The Weir authors' "$(date -R)" >"$work/debian/changelog"
(cd "$work" && dpkg-gencontrol -Tsubstitutions -Pdebian/weir)

name=weir_${version}_$architecture.deb
# xz would take ten times as long, and only a new dpkg reads zstd.
dpkg-deb --root-owner-group -Zgzip -z6 --build "$package" "$work/$name" >/dev/null
mv "$work/$name" "$folder"
echo "$folder/$name"
