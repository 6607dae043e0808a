/* Reads go where the data lies, so a channel that is nearly empty is no use to a tenant that only
 * reads. One that was vacated, is new to the guarantee, or is borrowed without hindrance, is filled
 * from the fullest. */
#ifndef WEIR_POOL_REFILL_H
#define WEIR_POOL_REFILL_H

#include "pool/engine/core/state.h"

struct refill {
    struct lane *from, *to; /* both NULL if nothing needs moving, or can be moved now */
};

struct refill refill_choose(struct volume *volume);

/* Whether moved blocks may go there now. */
bool refill_can_take(const struct lane *lane);

/* Blocks that must leave a segment of `source` anyway even out the lanes at no cost. Returns the
 * borrowed lane for them, or NULL if they belong at home. */
struct lane *refill_by_the_way(const struct lane *source);

#endif
