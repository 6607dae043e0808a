/* Making a drive or a file ready to be a channel. */
#ifndef WEIR_POOL_LIVE_NEW_CHANNEL_H
#define WEIR_POOL_LIVE_NEW_CHANNEL_H

#include "pool/live/device.h"
#include "pool/live/pool_file.h"

/* Start from the first three. */
struct new_channel {
    struct pool_file *file;
    struct devices *devices;
    int index;
    bool made, grown;
};

/* Makes a missing file, locks it and enters it in both. It writes nothing to one that was there.
 * `size_bytes` is 0 for as large as it is. */
int new_channel_take(struct new_channel *channel, const char *path, int64_t size_bytes, bool force,
                     struct weir_error *err);

/* A pool is never overcommitted, so a file gets all of its space now. */
int new_channel_allocate(struct new_channel *channel, struct weir_error *err);

/* Takes back the file or the space that was added. */
void new_channel_undo(const struct new_channel *channel);

/* Another channel on the same drive, or -1. */
int new_channel_neighbour(const struct new_channel *channel);

#endif
