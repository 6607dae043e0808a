#ifndef WEIR_MPIIO_COLLECTIVE_TWO_PHASE_H
#define WEIR_MPIIO_COLLECTIVE_TWO_PHASE_H

#include "mpiio/collective/outbox.h"
#include "mpiio/mpi_file.h"

/* Of all ranks' transfers together. */
struct footprint {
    int64_t low, high, size;
    int64_t grain; /* see struct weir_layout */
};

/* Collective, with ordered transfers. Only the ranks that met an error return one: all must agree
 * on the outcome before they use the outboxes again. */
int two_phase_transfer(struct mpi_file *file, const struct outboxes *outboxes,
                       const struct transfer *transfer, const struct footprint *all,
                       int64_t *done_bytes, struct weir_error *err);

#endif
