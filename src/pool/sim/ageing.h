/* Preconditioning: flash that was never full collects no garbage, and flatters every policy. */
#ifndef WEIR_POOL_AGEING_H
#define WEIR_POOL_AGEING_H

#include "pool/sim/client.h"

/* Writes each client's blocks in order, and then overwrites them at random until the volume has
 * erased as many segments as its guarantee holds. Leaves the pool at rest. */
int ageing_run(struct client *clients, int count, int64_t channel_segments, struct weir_error *err);

#endif
