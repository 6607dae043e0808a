/* FleetIO's agents as published (Sun et al., ASPLOS 2025, sections 3.3 and 3.4). The paper gives no
 * scaling of inputs and no steps of actions, so those are ours. */
#ifndef WEIR_POOL_FLEETIO_H
#define WEIR_POOL_FLEETIO_H

#include "pool/policy/agents.h"

/* For a workload outside every cluster. */
#define FLEETIO_COMMON_ALPHA 0.01

extern const struct scheme fleetio_scheme;

#endif
