/* Adding channels, and emptying and removing them, while the pool is served.
 *
 * A draining channel is granted and lent to no one. Each volume that lives there gets other
 * channels, after which its data there is a guest's, and its collector moves that home. */
#ifndef WEIR_POOL_ENGINE_DRAIN_H
#define WEIR_POOL_ENGINE_DRAIN_H

#include "pool/engine/core/state.h"

/* Once a tick. Also replaces copies that have failed. */
void drain_advance(struct engine *engine);

/* A lost volume's segments are known only by their labels, which an absent channel does not show.
 */
static inline bool drain_may_hold(const struct lane *lane)
{
    return lane->held > 0 || (lane->channel->absent && lane->channel->segment_count > 0 &&
                              lane->volume->health == VOLUME_LOST && !lane->volume->is_blank);
}

bool drain_is_empty(const struct engine *engine, const struct channel *channel);

#endif
