/* The FleetIO paper's baselines that need no learning (its section 4). */
#ifndef WEIR_POOL_BASELINES_H
#define WEIR_POOL_BASELINES_H

#include "pool/policy/policy.h"

/* Each volume keeps to its own channels. */
struct policy *hardware_create(const struct policy_setup *setup);

/* All share all channels, under token buckets and stride scheduling. */
struct policy *software_create(const struct policy_setup *setup);

/* Channels go to the volumes in proportion to what each used in the last window. */
struct policy *adaptive_create(const struct policy_setup *setup);

/* Has the volume lend or borrow so that it is left with this much. It vacates what it lends. */
void baseline_allot(const struct observation *row, double bytes_per_s, struct action *action);

#endif
