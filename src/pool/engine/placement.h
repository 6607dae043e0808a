/* Guarantees: which channels a volume gets, and how much data they can hold. */
#ifndef WEIR_POOL_PLACEMENT_H
#define WEIR_POOL_PLACEMENT_H

#include "pool/engine/core/state.h"

/* The same part of each of some channels. */
struct guarantee {
    uint64_t home;
    int lane_parts;
};

/* What snapshots need beside the volume's size. */
struct burden {
    int64_t data_blocks, image_words; /* the latter in a checkpoint */
};

/* That of either copy, whichever is more; `with_top` as if a snapshot were taken now. Takes NULL.
 */
struct burden placement_burden(const struct volume *volume, bool with_top);

/* Whether the guarantee that it has is enough. */
bool placement_holds(const struct volume *volume, struct burden burden);

/* Whether what this copy holds now is more than its guarantee allows. */
bool placement_is_overfull(const struct volume *volume);

/* A guarantee for these settings, from what is free or already the volume's, and neither on the
 * `avoided` channels nor on its twin's. `volume` is NULL for a new one. */
int placement_choose(const struct engine *engine, const struct volume *volume, uint64_t avoided,
                     const struct volume_settings *settings, struct burden burden,
                     struct guarantee *chosen, struct weir_error *err);

/* Whether the guarantee's segments are free for the volume by now. If not, it has them made so. */
bool placement_make_room(struct engine *engine, struct volume *volume, struct guarantee guarantee);

/* Ends that effort. */
void placement_relax(struct engine *engine);

/* Sets every lane's quota from its volume's `home` and `lane_parts`. No loan may stand. */
void placement_apply(struct engine *engine);

#endif
