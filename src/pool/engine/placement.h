/* Guarantees: which channels a volume gets, and how much data they can hold. */
#ifndef WEIR_POOL_PLACEMENT_H
#define WEIR_POOL_PLACEMENT_H

#include "pool/engine/core/state.h"

/* The same part of each of some channels. */
struct guarantee {
    uint64_t home;
    int lane_parts;
};

/* A guarantee for these settings, from what is free or already the volume's, and neither on the
 * `avoided` channels nor on its twin's. `volume` is NULL for a new one. */
int placement_choose(const struct engine *engine, const struct volume *volume, uint64_t avoided,
                     const struct volume_settings *settings, struct guarantee *chosen,
                     struct weir_error *err);

/* Whether the guarantee's segments are free for the volume by now. If not, it has them made so. */
bool placement_make_room(struct engine *engine, struct volume *volume, struct guarantee guarantee);

/* Ends that effort. */
void placement_relax(struct engine *engine);

/* Sets every lane's quota from its volume's `home` and `lane_parts`. No loan may stand. */
void placement_apply(struct engine *engine);

#endif
