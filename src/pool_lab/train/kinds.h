/* Finding the kinds of workload that `fleetio` tells apart. */
#ifndef WEIR_POOL_KINDS_H
#define WEIR_POOL_KINDS_H

#include "pool/learn/clusters.h"
#include "pool/sim/tenant.h"

/* Fits on the curriculum, and on the operator's `own` tenants, if any, which then give about a
 * third of the windows. `nearest` gets the tenant nearest each centre, which may be one of `own`.
 */
void kinds_fit(struct clusters *clusters, uint64_t seed, const struct tenant *own, int own_count,
               struct tenant nearest[CLUSTERS]);

#endif
