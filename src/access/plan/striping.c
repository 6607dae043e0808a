#include "access/plan/striping.h"

#include "common/units.h"

/* One client can keep several targets busy. */
#define LEAST_WIDTH 4

/* An object costs requests at each stat, sync and removal, so a file gets one for each 4 MiB at
 * most. */
static const struct stripe_component STEPS[] = {
    { 16 * MIB, MIB, 1 },
    { 256 * MIB, MIB, 4 },
    { 4 * GIB, MIB, 32 },
    { 64 * GIB, 4 * MIB, 256 },
    { INT64_MAX, 4 * MIB, STRIPING_MOST_STRIPES },
};

struct striping plan_striping(int nodes, int targets, int objects_per_target, int64_t stripe_bytes)
{
    int64_t width = min64(max64(nodes, LEAST_WIDTH), STRIPING_MOST_STRIPES);
    struct striping striping = { 0 };
    int64_t start = 0;

    /* Every target then has as many objects as the others. */
    if (width > targets)
        width = targets * min64(width / targets, objects_per_target);
    for (const struct stripe_component *step = STEPS; start < INT64_MAX; step++) {
        struct stripe_component next = { INT64_MAX,
                                         stripe_bytes ? stripe_bytes : step->stripe_bytes,
                                         min64(step->stripe_count, width) };

        if (next.stripe_count < width)
            next.end = round_up(step->end, next.stripe_bytes);
        if (next.end > start)
            striping.components[striping.count++] = next;
        start = next.end;
    }
    return striping;
}
