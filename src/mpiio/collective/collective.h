/* Collective transfers: by two-phase I/O where the planner expects that to pay, and else alone. */
#ifndef WEIR_MPIIO_COLLECTIVE_COLLECTIVE_H
#define WEIR_MPIIO_COLLECTIVE_COLLECTIVE_H

#include "mpiio/mpi_file.h"

/* Why no call on this file is aggregated, whatever its pattern; or NULL. The same on all ranks. */
const char *collective_ruled_out(const struct mpi_file *file, enum direction direction);

/* Collective; all ranks fail if one does, or comes with a failure in `class`.
 * `more` becomes true if it is on any rank, and false after a failure. */
int collective_transfer(struct mpi_file *file, const struct transfer *transfer, int class,
                        bool *more, struct report *report, struct weir_error *err);

/* Collective on the team of the file's meetings: a buffer_writer, whose context is the file. */
int collective_write_held(void *context, const struct transfer *held, struct store_outcome *outcome,
                          struct weir_error *err);

#endif
