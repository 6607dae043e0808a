/* How a file is dealt to a file system's objects, and how a new one should be. */
#ifndef WEIR_ACCESS_PLAN_STRIPING_H
#define WEIR_ACCESS_PLAN_STRIPING_H

#include <stdint.h>

enum {
    STRIPING_MAX_COMPONENTS = 16,
    STRIPING_MOST_STRIPES = 2000
};

/* A progressive file stripes each range of offsets in its own way; a plain one has one range. */
struct striping {
    int count; /* 0: not striped, or not known */
    struct stripe_component {
        int64_t end; /* it starts where the one before ends; the last has no end */
        int64_t stripe_bytes;
        int64_t stripe_count; /* 0: not settled yet */
    } components[STRIPING_MAX_COMPONENTS];
};

/* For a file of unknown size that so many nodes write. It starts with one object, and gets more as
 * it grows, until each node has one of its own. A target may get `objects_per_target` of them.
 * `stripe_bytes` may be 0. */
struct striping plan_striping(int nodes, int targets, int objects_per_target, int64_t stripe_bytes);

#endif
