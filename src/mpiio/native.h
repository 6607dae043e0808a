/* The native MPI-IO: that of the MPI that the program uses, behind this library's own names. */
#ifndef WEIR_MPIIO_NATIVE_H
#define WEIR_MPIIO_NATIVE_H

#include <mpi.h>

struct native {
#define SYMBOL(name) __typeof__(PMPI_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#if MPI_VERSION >= 4
#define SYMBOL_MPI4(name) SYMBOL(name)
#else
#define SYMBOL_MPI4(name)
#endif
#include "mpiio/symbols.def"
#undef SYMBOL
};

const struct native *native(void);

/* Runs `cleanup` at the start of MPI_Finalize. Libraries that hooked it earlier run after that,
 * and may still use files. */
void native_at_finalize(void (*cleanup)(void));

#endif
