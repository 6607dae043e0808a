/* The shared file pointer, in etypes.
 *
 * Collective calls set it with no help from the shared pointer file: each starts a new epoch, whose
 * value all ranks know. Only independent calls keep it in the shared pointer file, under the number
 * of the epoch.
 */
#ifndef WEIR_MPIIO_SHARED_POINTER_H
#define WEIR_MPIIO_SHARED_POINTER_H

#include "mpiio/shared_pointer_file.h"
#include "mpiio/team.h"

struct shared_pointer {
    struct shared_pointer_file *pointer_file;
    int64_t epoch, at_epoch_start;
    bool moved; /* by this rank, in this epoch */
};

/* Every rank calls this, after all have finished with the old value. */
void shared_pointer_reset(struct shared_pointer *pointer, int64_t value);

/* Independent. With a distance of 0 it only reads. */
int shared_pointer_advance(struct shared_pointer *pointer, int64_t distance, int64_t *before,
                           struct weir_error *err);

/* Collective: the value after all earlier calls of all ranks, unless some rank passes an error. */
int shared_pointer_settle(struct shared_pointer *pointer, const struct team *team, int class,
                          int64_t *value, struct weir_error *err);

/* Collective: advances by every rank's distance, in rank order. */
int shared_pointer_advance_ordered(struct shared_pointer *pointer, const struct team *team,
                                   int class, int64_t distance, int64_t *before,
                                   struct weir_error *err);

#endif
