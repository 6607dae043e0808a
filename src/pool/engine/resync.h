/* What is done to a volume's copies in the background: replacing one that has failed, making them
 * equal, and scrubbing. A crash only makes it start again, or go on from the catalog's last word.
 */
#ifndef WEIR_POOL_ENGINE_RESYNC_H
#define WEIR_POOL_ENGINE_RESYNC_H

#include "pool/engine/core/state.h"

/* For the first copy, whenever either is woken. */
void resync_advance(struct volume *volume);

/* For any copy, once a tick. */
void resync_replace(struct volume *copy);

#endif
