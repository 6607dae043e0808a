/* Admission control: turns the volumes' standing actions into loans, within their permissions.
 *
 * Offers come first. What a volume offers and no one has taken is one ghost superblock, filed by
 * its number of channels. Whoever holds least then harvests: an exact fit, else a smaller one,
 * else part of a larger one. */
#ifndef WEIR_POOL_ADMISSION_H
#define WEIR_POOL_ADMISSION_H

#include "pool/engine/core/state.h"

void admission_run(struct engine *engine);

#endif
