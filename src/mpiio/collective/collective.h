/* Collective transfers: aggregated where that pays, independent where not. */
#ifndef WEIR_MPIIO_COLLECTIVE_COLLECTIVE_H
#define WEIR_MPIIO_COLLECTIVE_COLLECTIVE_H

#include "common/shallow.h"
#include "mpiio/error.h"
#include "mpiio/mpi_file.h"

/* Why no call on this file is aggregated, whatever its pattern; or NULL. The same on all ranks. */
const char *collective_ruled_out(const struct mpi_file *file, enum direction direction);

/* Collective; all ranks fail if one does, or comes with a failure in `class`.
 * `more` becomes true if it is on any rank, and false after a failure. */
int collective_transfer(struct mpi_file *file, const struct transfer *transfer, int class,
                        bool *more, struct report *report, struct weir_error *err);

WEIR_SHALLOW int independent_transfer(struct mpi_file *file, const struct transfer *transfer,
                                      struct report *report, struct weir_error *err)
{
    struct weir_outcome outcome;
    int rc = file_transfer(file->data, transfer, &outcome, err);

    report->done_bytes = outcome.done_bytes;
    report->method = outcome.method;
    report->why = outcome.why;
    return error_class(rc);
}

#endif
