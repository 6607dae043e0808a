/* Which operation a channel starts next.
 *
 * Lanes take turns by stride scheduling, each within its own depth; guests share one. In a lane,
 * background operations (the engine's own work) go first but few at a time, then reads and writes
 * by age. A write gets its address only when a lane can start it, so it goes to whichever channel
 * is ready. */
#ifndef WEIR_POOL_SCHEDULER_H
#define WEIR_POOL_SCHEDULER_H

#include "pool/engine/core/state.h"

/* `address` is within the pool. The operation is recycled, and its `context` freed, after its
 * `done`. */
struct io_op *io_op_create(struct lane *lane, enum operation_kind kind, uint32_t address,
                           int64_t blocks, char *bytes);

/* Of `blocks` at `address`, those that one operation may cover. */
static inline int64_t io_op_slice(const struct engine *engine, uint32_t address, int64_t blocks)
{
    return min64(blocks, engine->slice_blocks - (address & (engine->slice_blocks - 1)));
}

void scheduler_read(struct io_op *op);
void scheduler_background_io(struct io_op *op);

/* Starts as many of the volume's waiting writes as its lanes will take. */
void scheduler_place_writes(struct volume *volume);

/* After a depth has risen. */
void scheduler_dispatch(struct engine *engine, struct channel *channel);

/* Lists the lanes that may have work on each channel. */
void scheduler_enlist(struct engine *engine);

/* `done` is called after group_close, when the group's background operations have ended; perhaps
 * from within. */
void group_open(struct group *group, void (*done)(void *waiter), void *waiter);
void group_add(struct group *group, struct io_op *op);
void group_close(struct group *group);

/* Adds a read or a write of metadata, of any length. */
void group_transfer(struct group *group, struct lane *lane, enum operation_kind kind,
                    uint32_t address, int64_t blocks, void *bytes);
void group_sync(struct group *group, struct lane *lane);

/* For recovery: the operation is over when this returns. `block` is within the channel. */
int medium_do(struct medium *medium, enum operation_kind kind, int channel, int64_t block,
              int64_t blocks, void *bytes);

#endif
