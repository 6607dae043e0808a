/* Holds the program back until its memory files are on disk: in POSIX calls on their names, where
 * it starts another program, and at its end. */
#ifndef WEIR_MPIIO_INTERLOCK_H
#define WEIR_MPIIO_INTERLOCK_H

#include "mem/rpc/cluster.h"

/* Whether `weir run` has preloaded the library that shows us those calls. */
bool interlock_sees_posix_calls(void);

/* Once, after drain_start. */
void interlock_start(struct cluster *cluster);

/* For a process that is about to end without MPI_Finalize. */
void interlock_before_ending(void);

/* Turns an exit status of 0 into 1. */
void interlock_fail_at_exit(void);

#endif
