/* Finding the MPI that this process has loaded, even with RTLD_LOCAL, as Python does. */
#ifndef WEIR_RUN_LOADED_H
#define WEIR_RUN_LOADED_H

#include <stdbool.h>

#include "common/abi.h"

struct loaded_mpi {
    void *handle; /* for dlsym; never closed, so that the MPI stays loaded */
    const char *path;
    enum abi abi; /* never ABI_NONE */
};

/* If there are several, prefers one that is initialized. Thread-safe. */
bool loaded_mpi_find(struct loaded_mpi *mpi);

/* Whether the library `handle` calls this very MPI, not another of the same ABI. */
bool loaded_mpi_serves(const struct loaded_mpi *mpi, void *handle);

#endif
