/* The binary interfaces of MPI that Weir serves, and how to tell them from a file name. */
#ifndef WEIR_COMMON_ABI_H
#define WEIR_COMMON_ABI_H

enum abi {
    ABI_MPICH, /* also Intel MPI, MVAPICH and Cray MPICH */
    ABI_OPENMPI,
    ABI_STANDARD, /* MPI 5's */
    ABI_UNKNOWN,  /* an MPI, but none of those */
    ABI_NONE,     /* not an MPI */
};

/* Up to ABI_UNKNOWN, as in --mpi and libweir-NAME.so; then NULL. */
extern const char *const abi_names[];

/* `path` ends in a soname or a longer version of one. A language binding is ABI_NONE. */
enum abi abi_of_library(const char *path);

#endif
