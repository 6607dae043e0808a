#include "access/buffer/through.h"

#include "access/buffer/held.h"

void through_flush(struct inode *inode)
{
    if (!inode->holder)
        return;
    UNINTERRUPTED;

    pthread_mutex_lock(&inode->mutex);
    held_flush(inode, NULL, NULL);
    pthread_mutex_unlock(&inode->mutex);
}

bool through_flush_range(struct inode *inode, const struct selection *in_file)
{
    if (in_file->size == 0)
        return false;
    struct pattern pattern = selection_pattern(in_file);

    pthread_mutex_lock(&inode->mutex);
    if (inode->log.size == 0 || (pattern.low < inode->log.high && inode->log.low < pattern.high))
        held_flush(inode, NULL, NULL);
    bool holds = inode->holder;

    pthread_mutex_unlock(&inode->mutex);
    return holds;
}
