/* Which writes are held. */
#ifndef WEIR_ACCESS_BUFFER_WRITE_BEHIND_H
#define WEIR_ACCESS_BUFFER_WRITE_BEHIND_H

#include "access/buffer/state.h"

/* True if the write, which is not empty, is now held. For `fills`, see struct store_outcome. */
bool write_behind(struct buffer *buffer, const struct transfer *transfer, bool *fills);

#endif
