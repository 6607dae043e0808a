# shellcheck shell=bash
# Sourced after env.sh.

conda_tool() {
    local tool
    for tool in micromamba mamba conda; do
        command -v "$tool" && return
    done
    return 1
}

# Makes the environment in folder $1 hold the conda-forge packages that follow.
conda_install() {
    local folder=$1 action=create tool log
    shift
    tool=$(conda_tool) || return
    [[ ! -d $folder/conda-meta ]] || action=install
    say "installing from conda-forge into $folder: $*"
    # With --quiet, micromamba does not say why it failed.
    log=$("$tool" "$action" --yes --prefix "$folder" --override-channels \
        --channel conda-forge "$@" 2>&1) && return
    tail -n 20 <<<"$log" >&2
    say "${tool##*/} failed; it gave the reason above"
    return 1
}

# Likewise, unless an earlier call has installed the very same.
conda_provide() {
    [[ ! -f $1/weir-packages || $(<"$1/weir-packages") != "${*:2}" ]] || return 0
    conda_install "$@" && echo "${*:2}" >"$1/weir-packages"
}
