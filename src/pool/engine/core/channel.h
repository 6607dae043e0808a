/* A drive or a file: its segments, and the operations in flight there. */
#ifndef WEIR_POOL_ENGINE_CORE_CHANNEL_H
#define WEIR_POOL_ENGINE_CORE_CHANNEL_H

#include "common/memory.h"
#include "pool/engine/core/lane.h"

struct channel {
    int index;
    bool absent; /* not recognised at open, so it is not even read */
    int error;   /* nothing more is written once this is set */
    uint32_t first_address;
    struct segment *segments;
    int64_t segment_count, usable_segments;
    struct link free; /* reused in turn, which evens out their wear */
    int64_t free_count;
    int64_t erases, saved_erases;
    int64_t least_erases, most_erases; /* of any one segment */
    int64_t least_worn;                /* the segments that have the least */
    int wear_copy;                     /* the one that was written last */

    WEIR_ARRAY(struct lane *) lanes; /* that may have work */
    int in_flight, guests_in_flight;
    int guest_depth; /* the greatest of any guest */
    int64_t pass;
    int64_t block_pace_ns, paced_until_ns; /* the next write of a guest waits for the latter */
    int64_t barred_until_ns;               /* by the SLO monitor: nothing of it is lent */
    bool crowded;                          /* an owner needs room that guests hold */
    int64_t guest_operations, read_bytes, write_bytes;
};

#endif
