/* Filling a new volume from a snapshot. A clone has a guarantee of its own, so it shares no blocks
 * with its origin. Until it is whole no tenant writes it, so after a crash its map shows what is
 * left to do. */
#ifndef WEIR_CLONE_H
#define WEIR_CLONE_H

#include "pool/engine/core/state.h"

/* For the first copy. */
void clone_advance(struct volume *volume);

/* A volume that is being filled from one of those views, or NULL. */
const struct volume *clone_reading(const struct volume *origin, struct view_range range);

/* Whether it waits for an origin that cannot be read. */
bool clone_is_stalled(const struct volume *volume);

#endif
