/* Opening the MPI-IO library for the MPI that this process has loaded. */
#ifndef WEIR_RUN_ATTACH_H
#define WEIR_RUN_ATTACH_H

#include "mpiio/symbols.h"
#include "run/loaded.h"

/* libweir-ABI.so takes an MPI of an unknown name for that ABI. For libweir-late.so, ABI_UNKNOWN. */
extern const enum abi assumed_abi;

struct attachment {
    struct loaded_mpi mpi;
    void *library; /* NULL if Weir cannot serve this MPI, which has then been said */
};

/* Whether a call that is not about files needs the library: it is open already, or the job has
 * asked for memory files, for statistics or to fail without Weir. */
bool attach_is_due(void);

/* NULL until the program has loaded an MPI. Thread-safe. */
const struct attachment *attach(native_finder *find_native);

#endif
