# shellcheck shell=bash disable=SC2034
# Sourced after conda.sh: the MPIs from conda-forge on which Weir is tested.

declare -A stack_environments=(
    [mpich3]='mpich=3.4'
    [mpich5]='mpich=5 gfortran mpi4py=4 numpy hdf5=2.*=mpi_mpich_* libpnetcdf=*=mpi_mpich_*'
    [mpich5.0.0]='mpich=5.0.0'
    [openmpi5]='openmpi=5 mpi4py=4 numpy hdf5=2.*=mpi_openmpi_* libpnetcdf=1.15=mpi_openmpi_*'
    [mvapich]='mvapich'
    [intel]='impi_rt'
)

# The name, the environment and wrapper that build the tests, and the environment that runs them.
stack_table() {
    cat <<'TABLE'
mpich3     mpich3      mpicc      mpich3
mpich5     mpich5      mpicc      mpich5
standard   mpich5      mpicc_abi  mpich5
standard0  mpich5.0.0  mpicc_abi  mpich5.0.0
openmpi5   openmpi5    mpicc      openmpi5
mvapich    mvapich     mpicc      mvapich
intel      mpich3      mpicc      intel
TABLE
}

stack_names() {
    stack_table | cut -d ' ' -f 1
}

stack_row() {
    read -r _ stack_builder stack_wrapper stack_runner < <(stack_table | awk -v name="$1" '$1 == name')
}

# Prints the folder of the environment $1, which it installs if need be.
stack_provide() {
    local folder=${stacks_env:?}/$1 packages
    read -ra packages <<<"${stack_environments[$1]}"
    conda_tool >/dev/null || die "the stacks need micromamba, mamba or conda on PATH"
    conda_provide "$folder" "${packages[@]}" && echo "$folder"
}
