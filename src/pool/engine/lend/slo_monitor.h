/* The SLO monitor: whatever the policy does, an owner that misses its latency target while guests
 * use its channels gets them back. It may not lend for a while, which doubles each time. */
#ifndef WEIR_POOL_SLO_MONITOR_H
#define WEIR_POOL_SLO_MONITOR_H

#include "pool/engine/core/state.h"

/* Once in each tick. */
void slo_monitor_watch(struct volume *volume);

#endif
