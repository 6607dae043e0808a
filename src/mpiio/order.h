/* What the calls that order ranks mean for the buffers. The loader sees those of the MPI, this
 * library's own among them. The functions here are for orders that pass through a file. */
#ifndef WEIR_MPIIO_ORDER_H
#define WEIR_MPIIO_ORDER_H

#include <mpi.h>

#include "common/call_watch.h"

extern struct call_watch *order_watch;

/* Before anything from which another rank could learn of this one's writes. */
void order_release(void);

/* After anything from which this rank could have learnt of another's. Returns `result`. */
int order_acquire(int result);

/* Makes sure, once, that calls reach the loader through whatever tool stands before the MPI. */
void order_verify(MPI_Comm comm);

#endif
