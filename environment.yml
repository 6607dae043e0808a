# Everything that Weir builds and tests with, for a machine where you are not root.
# scripts/setup.sh creates it. An environment holds one MPI, so Open MPI's tests are left out.
# conda-forge has no nbdkit, so weir pool is built without serve unless the machine has one.
name: weir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - binutils
  - fortran-compiler
  - cmake
  - make
  - pkg-config
  - mpich
  - hdf5=*=mpi_mpich_*
  - libpnetcdf=*=mpi_mpich_*
  - h5py=*=mpi_mpich_*
  - mpi4py
  - liburing
  - isa-l
  - libfuse3
  - cmocka
  - libduckdb-devel>=0.10.3
  - libdeflate
  - libarchive
  - zlib
  - bzip2
  - jansson
  - libxgboost=*=cpu*
