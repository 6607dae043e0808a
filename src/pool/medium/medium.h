/* What holds a pool's channels: drives, files or memory. */
#ifndef WEIR_POOL_MEDIUM_H
#define WEIR_POOL_MEDIUM_H

#include <stdint.h>

enum {
    BLOCK_BYTES = 4096,
    POOL_CHANNELS = 64
};

/* What emulated NAND states of itself, as a drive does: the size of its best operation, its queue
 * depth and its speed. */
enum {
    NAND_PAGE_BLOCKS = 4,
    NAND_DEPTH = 16,
    NAND_BYTES_PER_S = 16000 * BLOCK_BYTES
};

enum operation_kind {
    OPERATION_READ,
    OPERATION_WRITE,
    OPERATION_SYNC,  /* on success, the channel's finished writes survive a power cut */
    OPERATION_ERASE, /* the blocks' contents are no longer needed */
};

struct operation {
    enum operation_kind kind;
    int channel;
    int64_t block, blocks;
    char *bytes;             /* NULL in a simulation, where tenants' data has no contents */
    struct request *request; /* the one it serves; NULL for the engine's own work */
    struct operation *next;  /* the medium's to use, from `start` to `finish` */
    /* Enters the engine. `error` is 0 or a negative errno. */
    void (*finish)(struct operation *operation, int error);
};

struct medium {
    /* Does all of the operation before it returns 0, or fails with a negative errno. A channel
     * that is absent fails everything. -ENODATA: the channel has become shorter. */
    int (*perform)(struct medium *medium, const struct operation *operation);
    /* Optional: begins it, and calls its `finish` later, never from within. */
    void (*start)(struct medium *medium, struct operation *operation);
};

#endif
