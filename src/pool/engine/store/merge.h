/* Emptying the layers that no snapshot needs, in the background. No data moves, no view changes,
 * and each copy of a volume goes at its own pace. */
#ifndef WEIR_STORE_MERGE_H
#define WEIR_STORE_MERGE_H

#include "pool/engine/core/state.h"

void merge_advance(struct volume *volume);

/* Whether this copy can do without that merging layer, even after a crash. */
bool merge_is_over(const struct volume *volume, uint32_t id);

#endif
