# shellcheck shell=bash
# Open MPI refuses to run as root, or with more ranks than cores, unless it is told to.

if ((EUID == 0)); then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
export OMPI_MCA_rmaps_base_oversubscribe=1                    # version 4
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe   # version 5
