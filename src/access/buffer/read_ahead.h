/* Reading ahead of a burst of small reads that move forwards. */
#ifndef WEIR_ACCESS_BUFFER_READ_AHEAD_H
#define WEIR_ACCESS_BUFFER_READ_AHEAD_H

#include "access/buffer/state.h"

/* True if all of the read, which is not empty, has been served. */
bool read_ahead(struct buffer *buffer, const struct transfer *transfer);

/* Drops what the buffer has read ahead. */
void read_ahead_forget(struct buffer *buffer);

#endif
