/* Taking, removing and going back to snapshots. Each of these changes only the list of layers, in
 * both copies alike, and the catalog makes that atomic. */
#ifndef WEIR_SNAPSHOT_H
#define WEIR_SNAPSHOT_H

#include "pool/engine/core/state.h"

/* Drops the layers that have been merged. For the first copy. */
void snapshot_advance(struct volume *volume);

/* Refuses a change of settings that its snapshots do not allow. */
int snapshot_check_change(const struct volume *volume, const struct volume_settings *settings,
                          struct weir_error *err);

#endif
