/* The native MPI-IO: that of the MPI that the program uses, behind this library's own names. */
#ifndef WEIR_MPIIO_NATIVE_H
#define WEIR_MPIIO_NATIVE_H

#include <mpi.h>
#include <stdbool.h>

#include "mpiio/symbols.h"

/* What came after MPI 3. Weir has it all, whichever mpi.h it was built with. */
#if MPI_VERSION < 4
typedef int MPI_Datarep_conversion_function_c(void *, MPI_Datatype, MPI_Count, void *, MPI_Offset,
                                              void *);
#endif

/* The standard ABI has no Fortran handles, but integers that serve as such. */
#ifdef MPI_ABI_VERSION
typedef int MPI_Fint;
#define MPI_Type_c2f MPI_Type_toint
#define MPI_Errhandler_f2c MPI_Errhandler_fromint
#endif

void native_attach(native_finder *find, bool memory_was_asked_for);

void *native_function(enum symbol symbol);

#define NATIVE(name) ((__typeof__(PMPI_##name) *)native_function(SYMBOL_##name))

/* As the loader found it. */
bool native_memory_was_asked_for(void);

/* Whether MPI_COMM_WORLD and MPI_COMM_SELF exist. With MPI sessions alone, they do not. */
bool native_has_world(void);

/* Runs `cleanup` at the start of MPI_Finalize. Libraries that hooked it earlier run after that,
 * and may still use files. */
void native_at_finalize(void (*cleanup)(void));

#endif
