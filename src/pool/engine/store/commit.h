/* Making a volume's changes durable: sync the data, write the log, sync the log. So the log never
 * names data that a power cut can take. One commit runs at a time, for all who wait. */
#ifndef WEIR_POOL_COMMIT_H
#define WEIR_POOL_COMMIT_H

#include "pool/engine/core/state.h"

void commit_flush(struct volume *volume, struct request *request);

/* Starts a commit if one is due. `short_of_space` makes that so for retired segments. */
void commit_advance(struct volume *volume, bool short_of_space);

/* Someone is waiting for the commit. */
bool commit_is_urgent(const struct volume *volume);

/* All of its changes are durable. */
bool commit_is_clean(const struct volume *volume);

/* Has the next commit begin now, as if its time had come. */
void commit_hurry(struct volume *volume);

#endif
