/* What the loader in src/run and the MPI-IO library agree on. It needs no mpi.h. */
#ifndef WEIR_MPIIO_SYMBOLS_H
#define WEIR_MPIIO_SYMBOLS_H

#include <stdbool.h>

#include "common/call_watch.h"

enum symbol {
#define SYMBOL(name) SYMBOL_##name,
#include "mpiio/symbols.def"
    SYMBOL_COUNT
};

/* The function that a program would have reached without Weir. Never NULL. */
typedef void *native_finder(enum symbol symbol);

/* The loader's first call. */
void weir_attach(native_finder *find, bool memory_was_asked_for, struct call_watch *watch);

#endif
