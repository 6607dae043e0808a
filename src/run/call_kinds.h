/* Which functions can order one process's file accesses before another's. */
#ifndef WEIR_RUN_CALL_KINDS_H
#define WEIR_RUN_CALL_KINDS_H

#include "common/call_watch.h"

/* For any name that an MPI's library exports. Those that are not MPI functions of C are local. */
struct call_class call_class_in_mpi(const char *name);

/* Likewise for the C library. */
struct call_class call_class_in_libc(const char *name);

/* Calls `visit` with each name that is not local there. */
void call_names_in_libc(void (*visit)(const char *name));

#endif
