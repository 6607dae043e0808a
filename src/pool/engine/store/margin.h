/* How much of a home lane is kept free, and how much may be lent. */
#ifndef WEIR_POOL_MARGIN_H
#define WEIR_POOL_MARGIN_H

#include "pool/engine/core/state.h"

/* A home lane collects to keep so many segments free; it lends only those beyond. */
int64_t margin_floor(const struct lane *lane);

/* The segments that a ghost superblock holds ready on the channel. */
int64_t margin_ghost_segments(const struct lane *lane);

/* The most that a home lane lends, given the data that it holds. */
int64_t margin_lendable(const struct lane *lane);

/* Whether its guests hold more than that. */
bool margin_is_overlent(const struct lane *lane);

/* Whether the lane's last free segment must be left to data that has to come home. */
bool margin_keeps_for_homecoming(const struct lane *home);

/* How many home lanes it could do without, and still hold its data at ease; never all. */
int64_t margin_spare_lanes(const struct volume *volume);

#endif
