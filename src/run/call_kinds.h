/* Which functions can order one process's file accesses before another's. */
#ifndef WEIR_RUN_CALL_KINDS_H
#define WEIR_RUN_CALL_KINDS_H

#include "common/call_watch.h"

struct call_class {
    enum call_kind kind;
    int comm_argument;
};

/* For any name that an MPI's library exports. Those that are not MPI functions of C are local. */
struct call_class call_class_in_mpi(const char *name);

/* Likewise for the C library. */
struct call_class call_class_in_libc(const char *name);

#endif
