/* Garbage collection, one segment at a time on each lane.
 *
 * At home it takes the emptiest segment when free ones run low, and now and then the least worn.
 * As a guest it takes data home: when an ended loan falls due, when the owner needs the room, or
 * when that frees more than it moves. Blocks keep their checksums, so a corrupt one stays EIO. */
#ifndef WEIR_POOL_COLLECTOR_H
#define WEIR_POOL_COLLECTOR_H

#include "pool/engine/core/state.h"

/* Starts what is needed, and sets how many chores each lane runs at once. Returns whether retired
 * segments are wanted back. */
bool collector_advance(struct volume *volume);

/* A home lane collects to keep so many segments free; it lends only those beyond. */
int64_t collector_floor(const struct lane *lane);

/* The segments that a ghost superblock holds ready on the channel. */
int64_t collector_ghost_segments(const struct lane *lane);

/* The most that a home lane lends, given the data that it holds. */
int64_t collector_lendable(const struct lane *lane);

/* How many home lanes it could do without, and still hold its data at ease; never all. */
int64_t collector_spare_lanes(const struct volume *volume);

#endif
