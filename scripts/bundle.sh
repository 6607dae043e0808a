#!/usr/bin/env bash
# Usage: bundle.sh PREFIX PROGRAM...
#
# Copies into an install, with their licences, the libraries of the PROGRAMs that the machine
# cannot be trusted to keep: DuckDB, and all that lies in a conda environment.
set -euo pipefail
export LC_ALL=C

bundled=$1/lib/weir/bundled licences=$1/share/doc/weir/bundled
shift

# The text field $1 of the conda record $2.
field() {
    sed -n "s/^ *\"$1\": \"\(.*\)\",\{0,1\}\$/\1/p" "$2" | tail -n 1
}

# Conda leaves most licences in its cache, which the user may have emptied.
copy_conda_licences() {
    local environment=$1 record=$2 folder=$3 cached file
    cached=$(field extracted_package_dir "$record")/info/licenses
    [[ ! -d $cached ]] || cp -RL "$cached/." "$folder"
    while read -r file; do
        cp "$environment/$file" "$folder"
    done < <(sed -n 's|^ *"\(share/licenses/[^"]*\)",\{0,1\}$|\1|p' "$record")
}

bundle() {
    local soname=$1 path=$2 environment=${2%/lib/*} record package=duckdb terms=MIT
    record=$(grep -lsF "\"${path#"$environment"/}\"" "$environment"/conda-meta/*.json) || true
    record=${record%%$'\n'*}
    [[ -n $record || $soname == libduckdb.* ]] || return 0

    [[ -z $record ]] || package=$(basename "$record" .json) terms=$(field license "$record")
    mkdir -p "$bundled" "$licences/$package"
    install -m 644 "$path" "$bundled/$soname"
    echo "$soname  $package  $terms" >>"$licences/INDEX"
    [[ -z $record ]] || copy_conda_licences "$environment" "$record" "$licences/$package"
    if [[ $soname == libduckdb.* && ! -e $licences/$package/LICENSE ]]; then
        cp "$(dirname "$0")/../packaging/LICENSE.duckdb" "$licences/$package/LICENSE"
    fi
}

listing=$(ldd "$@")
if grep 'libduckdb.* => not found' <<<"$listing" >&2; then
    exit 1
fi
rm -rf "$bundled" "$licences"
umask 022
while read -r soname path; do
    bundle "$soname" "$(realpath "$path")"
done < <(sed -n 's/^\t\([^ ]*\) => \(.*\) (0x[0-9a-f]*)$/\1 \2/p' <<<"$listing" | sort -u -k 1,1)
[[ ! -d $licences ]] || chmod -R u=rwX,go=rX "$licences"
