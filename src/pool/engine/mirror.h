/* A volume with two copies, as RAID 1. Each copy is a whole store, with a guarantee and a log of
 * its own, and they never share a channel. Their blocks have the same checksums, so their maps tell
 * where a crash has left them different.
 *
 * - A write goes to both, and a read to one. Changes to the same blocks take turns.
 * - A copy that fails is marked stale in the catalog before any flush is answered without it. A
 * stale copy is written, but is read only for a block whose checksum the other's map confirms.
 * - Mending reads some blocks from both, and writes to each what it lacks. It serves a read that
 *   failed, a scrub and a rebuild alike.
 *
 * - With snapshots it does so for each view, oldest first. A block then goes to the layer that has
 *   it in the other copy, and later views get it from there.
 *
 * All of these take the first copy. A volume with one copy can be mended too, which only counts. */
#ifndef WEIR_POOL_ENGINE_MIRROR_H
#define WEIR_POOL_ENGINE_MIRROR_H

#include "pool/engine/core/state.h"

void mirror_submit(struct volume *volume, struct request *request);

/* Mends these blocks for no tenant. `mirror.is_mending` holds meanwhile; then the volume is woken.
 */
void mirror_mend(struct volume *volume, int64_t block, int64_t blocks);

/* Starts what may start, and marks a copy that has failed. */
void mirror_advance(struct volume *volume);

/* The copy whose word counts. */
const struct volume *mirror_best_copy(const struct volume *volume);

static inline bool mirror_is_syncing(const struct volume *volume)
{
    return volume->twin && volume->mirror.is_syncing && volume->health == VOLUME_WELL &&
           volume->twin->health == VOLUME_WELL;
}

/* Whether its copies are still being compared after a start. */
static inline bool mirror_is_settling(const struct volume *volume)
{
    return mirror_is_syncing(volume) && volume->mirror.is_settling;
}

/* Whether a mend is at work on that view. */
bool mirror_is_mending(const struct volume *volume, const struct layer *layer);

/* Whether one copy has refused a change or a flush that is still under way in the other. */
bool mirror_has_one_sided_change(const struct volume *volume);

/* Whether none of its operations has started. */
bool mirror_is_idle(const struct volume *volume);

/* For one that has just got an empty second copy. */
void mirror_begin(struct volume *volume);

/* For either copy, after the replay of both, and before the catalog is saved. */
void mirror_recover(struct volume *volume);

#endif
