/* Transfers that take effect at once, after all that the process holds for the file. */
#ifndef WEIR_ACCESS_BUFFER_THROUGH_H
#define WEIR_ACCESS_BUFFER_THROUGH_H

#include "access/buffer/state.h"

/* Writes out what any buffer of the file holds. */
void through_flush(struct inode *inode);

/* Likewise, if that may touch the selection. Returns whether writes are still held. */
bool through_flush_range(struct inode *inode, const struct selection *in_file);

WEIR_SHALLOW int through_transfer(struct buffer *buffer, const struct transfer *transfer,
                                  struct store_outcome *outcome, struct weir_error *err)
{
    struct inode *inode = buffer->inode;
    UNINTERRUPTED;
    bool holds = inode->holder && through_flush_range(inode, &transfer->file);
    int rc = buffer_transfer_below(buffer, transfer, outcome, err);

    if (transfer->direction == DIRECTION_WRITE) {
        epoch_end(&inode->changes);
    } else if (holds && rc == 0 && outcome->done_bytes < transfer->file.size) {
        /* The held writes may move the end of the file. */
        through_flush(inode);
        rc = buffer_transfer_below(buffer, transfer, outcome, err);
    }
    return rc;
}

#endif
