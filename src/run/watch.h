/* Seeing the calls by which a program orders its ranks, so that the MPI-IO library may hold writes,
 * read ahead and overlap nonblocking calls. */
#ifndef WEIR_RUN_WATCH_H
#define WEIR_RUN_WATCH_H

#include "common/call_watch.h"

extern struct call_watch watch;

/* Before MPI_Init, for a program that has loaded its MPI since it started. `caller` is an address
 * in the library that makes the call. */
void watch_late_mpi(const void *caller);

#endif
