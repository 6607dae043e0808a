/* Reading a volume's log. */
#ifndef WEIR_POOL_REPLAY_H
#define WEIR_POOL_REPLAY_H

#include "pool/engine/core/state.h"

/* Builds the map and finds the tail; claims no segment. A block that one copy lacks is written to
 * it again, and a torn last one is wiped, if the volume is writable. If the log is damaged, the
 * volume is lost; if a home channel is dead, it is read-only. */
void replay_log(struct volume *volume);

#endif
