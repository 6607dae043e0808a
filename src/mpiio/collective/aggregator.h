/* An aggregator's work: one chunk of each round, between its image in memory and the file. */
#ifndef WEIR_MPIIO_COLLECTIVE_AGGREGATOR_H
#define WEIR_MPIIO_COLLECTIVE_AGGREGATOR_H

#include "mpiio/collective/outbox.h"
#include "mpiio/mpi_file.h"

struct aggregator;

/* `own` is this rank's transfer, which needs no packed extents. NULL if memory is short. */
struct aggregator *aggregator_create(struct mpi_file *file, const struct domains *domains,
                                     const struct outboxes *outboxes, const struct transfer *own,
                                     int64_t grain);

/* Waits for replies that are still on their way. Accepts NULL. */
void aggregator_destroy(struct aggregator *aggregator);

/* While the file is busy, packed extents of `next` come in. After a failure, passed on in `class`,
 * the exchange goes on without the file, so that no rank is left waiting. */
int aggregator_serve(struct aggregator *aggregator, const struct round *round, int64_t round_number,
                     const struct round *next, int class, struct weir_error *err);

#endif
