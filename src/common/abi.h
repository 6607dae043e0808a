/* Telling an MPI library, and its binary interface, from its file name. */
#ifndef WEIR_COMMON_ABI_H
#define WEIR_COMMON_ABI_H

enum abi {
    ABI_MPICH, /* also Intel MPI, MVAPICH and Cray MPICH */
    ABI_OPENMPI,
    ABI_UNKNOWN, /* an MPI, but neither of those */
    ABI_NONE,    /* not an MPI */
};

/* For ABI_MPICH and ABI_OPENMPI, as in --mpi and libweir-NAME.so; then NULL. */
extern const char *const abi_names[];

/* `path` ends in a soname or a longer version of one. A language binding is ABI_NONE. */
enum abi abi_of_library(const char *path);

#endif
