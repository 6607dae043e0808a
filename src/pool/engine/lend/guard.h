/* The guard: whatever the policy does, an owner that misses its latency target while guests use
 * its channels gets them back. It may not lend for a while, which doubles each time. */
#ifndef WEIR_POOL_GUARD_H
#define WEIR_POOL_GUARD_H

#include "pool/engine/core/state.h"

/* Once in each tick. */
void guard_watch(struct volume *volume);

#endif
