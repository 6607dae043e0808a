/* Workloads drawn at random from broad families. No preset is among them. */
#ifndef WEIR_POOL_CURRICULUM_H
#define WEIR_POOL_CURRICULUM_H

#include "pool/sim/tenant.h"
#include "sim/random.h"

enum family {
    FAMILY_BANDWIDTH,
    FAMILY_LATENCY,
    FAMILY_LOCAL_LATENCY, /* most of its requests go to a few addresses */
    FAMILIES
};

struct tenant curriculum_tenant(enum family family, struct random_stream *stream);

#endif
