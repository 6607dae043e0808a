/* Giving one copy of a volume its channels, other channels, or none. The caller saves the catalog.
 */
#ifndef WEIR_POOL_ENGINE_REHOME_H
#define WEIR_POOL_ENGINE_REHOME_H

#include "pool/engine/placement.h"

static inline bool rehome_has(const struct volume *volume, struct guarantee guarantee)
{
    return guarantee.home == volume->home && guarantee.lane_parts == volume->lane_parts;
}

/* Ends all loans, and sets all quotas anew. */
void rehome_rearrange(struct engine *engine);

/* For one without a log, and for one with. placement_make_room must have agreed. */
void rehome_settle(struct volume *volume, struct guarantee guarantee);
void rehome_move(struct volume *volume, struct guarantee guarantee);

/* Frees the segments of one that the catalog no longer names. Call again until it is true. */
bool rehome_empty(struct volume *volume);

/* Saves the catalog in the background. Its log waits for that, and it counts in `saves`. */
void rehome_save(struct volume *volume);

/* The same for both copies. `done` may be NULL. */
void rehome_save_copies(struct volume *volume, engine_done *done, void *waiter);

/* Gives -EAGAIN, for a caller of placement_make_room. */
int rehome_await_room(struct weir_error *err);

#endif
