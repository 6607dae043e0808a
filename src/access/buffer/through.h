/* Transfers that take effect at once, after all that the process holds for the file. */
#ifndef WEIR_ACCESS_BUFFER_THROUGH_H
#define WEIR_ACCESS_BUFFER_THROUGH_H

#include "access/buffer/state.h"

/* Writes out what any buffer of the file holds. */
void through_flush(struct inode *inode);

int through_transfer(struct buffer *buffer, const struct transfer *transfer,
                     struct store_outcome *outcome, struct weir_error *err);

#endif
