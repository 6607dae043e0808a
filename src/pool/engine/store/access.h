/* Tenants' requests, from engine_submit to `done`. The map changes when a write has ended, so a
 * read never meets a block that is not there yet. */
#ifndef WEIR_POOL_ACCESS_H
#define WEIR_POOL_ACCESS_H

#include "pool/engine/core/state.h"

/* For the scheduler. */
bool access_can_write(const struct lane *lane);
struct io_op *access_next_write(struct lane *lane);

/* Goes on with the writes and trims that were waiting, or fails those that never can. */
void access_advance(struct volume *volume);

/* A write that was under way when the volume shrank may have landed there. */
void access_trim_beyond_end(struct volume *volume);

/* As engine_submit and volume_extent, for this copy alone and without its limits. */
void access_submit(struct volume *volume, struct request *request);
int64_t access_extent(const struct volume *volume, uint32_t view, int64_t block, int64_t blocks,
                      bool *holds_data);

#endif
