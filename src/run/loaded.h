/* Finding the MPI that this process has loaded, even with RTLD_LOCAL, as Python does. */
#ifndef WEIR_RUN_LOADED_H
#define WEIR_RUN_LOADED_H

#include <stdbool.h>

#include "common/abi.h"

/* Every MPI defines this, with one signature; profilers and Weir do not. */
#define LOADED_MPI_PROBE "PMPI_Initialized"

struct loaded_mpi {
    void *handle; /* for dlsym; never closed, so that the MPI stays loaded */
    const char *path;
    enum abi abi; /* never ABI_NONE */
};

/* If there are several, prefers one that is initialized, and then one that is global. Thread-safe.
 */
bool loaded_mpi_find(struct loaded_mpi *mpi);

/* Lets libraries that link no MPI call this one. False if they would reach another. */
bool loaded_mpi_make_global(const struct loaded_mpi *mpi);

/* Whether the library that holds `function` is an MPI, or defines `name` itself. */
bool loaded_is_mpi(void *function);
bool loaded_defines_too(void *function, const char *name);

/* What the library that holds `caller` would find among its own dependencies, unless Weir's. */
void *loaded_symbol_for(const void *caller, const char *name);

/* The first definition in any loaded library but Weir's own, or NULL. */
void *loaded_symbol(const char *name);

#endif
