/* Telling a burst of calls from calls that come alone. */
#ifndef WEIR_ACCESS_BUFFER_BURST_H
#define WEIR_ACCESS_BUFFER_BURST_H

#include "access/buffer/state.h"

/* Counts a call that the buffer has not served. A pause, or the end of `counter`, starts anew. */
void burst_note(struct burst *burst, struct buffer *buffer, enum direction direction,
                call_epoch *counter);

/* Whether the burst is long enough to be buffered, and the file may be. */
bool burst_is_ripe(struct burst *burst, struct buffer *buffer, enum direction direction);

#endif
