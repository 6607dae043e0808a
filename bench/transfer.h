/* The timed part of the workload: open, move one rank's part, close. Collective. */
#ifndef BENCH_TRANSFER_H
#define BENCH_TRANSFER_H

#include "shape.h"

struct transfer {
    const char *path;
    const struct shape *shape;
    char *buffer;
    MPI_Info hints;
    int writes, collective, syncs, barriers;
};

/* Leaves errors to the handler of MPI_FILE_NULL. */
void transfer_with_mpi(const struct transfer *transfer);

/* One pread or pwrite, for a contiguous shape. */
void transfer_with_posix(const struct transfer *transfer);

#endif
