#include "access/buffer/through.h"

#include "access/buffer/held.h"

void through_flush(struct inode *inode)
{
    if (!inode->holder)
        return;
    pthread_mutex_lock(&inode->mutex);
    held_flush(inode, NULL, NULL);
    pthread_mutex_unlock(&inode->mutex);
}

/* Returns whether writes are still held. */
static bool flush_if_in_range(struct inode *inode, const struct selection *in_file)
{
    if (!inode->holder || in_file->size == 0)
        return false;
    struct pattern pattern = selection_pattern(in_file);

    pthread_mutex_lock(&inode->mutex);
    if (inode->log.size == 0 || (pattern.low < inode->log.high && inode->log.low < pattern.high))
        held_flush(inode, NULL, NULL);
    bool holds = inode->holder;

    pthread_mutex_unlock(&inode->mutex);
    return holds;
}

int through_transfer(struct buffer *buffer, const struct transfer *transfer,
                     struct store_outcome *outcome, struct weir_error *err)
{
    struct inode *inode = buffer->inode;
    bool holds = flush_if_in_range(inode, &transfer->file);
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
