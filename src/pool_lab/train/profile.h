/* A tenant's traits from its requests alone, without running a pool. */
#ifndef WEIR_POOL_PROFILE_H
#define WEIR_POOL_PROFILE_H

#include "pool/learn/clusters.h"
#include "pool/sim/source.h"

/* About what the simulator's defaults give a tenant with this guarantee. */
struct source_setup profile_setup(int parts, uint64_t seed);

/* Fills in `count` windows in a row. A closed loop is served at `pace` times its guarantee. */
void profile_windows(const struct tenant *tenant, const struct source_setup *setup, double pace,
                     struct traits *windows, int64_t count);

#endif
