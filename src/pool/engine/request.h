/* A tenant's request, in whole blocks. */
#ifndef WEIR_POOL_REQUEST_H
#define WEIR_POOL_REQUEST_H

#include <stdbool.h>

#include "pool/medium/medium.h"

enum request_kind {
    REQUEST_READ,
    REQUEST_WRITE,
    REQUEST_TRIM,  /* the blocks then read as zeros */
    REQUEST_FLUSH, /* every write and trim that was done before it then survives a power cut */
};

/* Any other view is a snapshot. Those of later snapshots are greater. */
enum {
    VIEW_CURRENT = 0
};

struct request {
    enum request_kind kind;
    int64_t block, blocks;
    /* Both are NULL in a simulation. The engine never looks into `bytes`, so that its caller can
     * do that without a lock: request_seal before a write, and request_verify after a read. */
    char *bytes;
    uint64_t *sums; /* room for one for each block */
    /* Called once, perhaps before engine_submit returns. It may submit further requests. */
    void (*done)(struct request *request);
    void *owner;
    uint32_t view; /* a tenant can only read a snapshot */
    /* For a read that failed or was corrupt, of a volume with two copies: the engine checks both,
     * and mends one from the other. */
    bool mends;
    bool continues; /* it is a further piece of one operation of the tenant */

    /* The engine sets the rest. */
    int error;       /* 0, -EIO, -EROFS, -ENOSPC, or -EINVAL past the volume's end */
    bool collecting; /* the volume was collecting garbage when it came */
    bool is_internal, is_background; /* the engine made it; and for no tenant */
    const uint8_t *wanted;           /* of a mend's read: blocks that are 0 here count as empty */
    uint32_t volume_id, layer_id;
    int64_t serial;
    int64_t submitted_ns, started_ns;
    int64_t blocks_placed, blocks_done;
    struct request *next;
};

void request_seal(struct request *request, uint32_t volume_id);

/* Of a read that is done. A block that holds nothing is sound. */
bool request_block_is_sound(const struct request *request, int64_t index);

/* Zeroes the blocks that hold nothing. Returns -1, or the first corrupt block; the bytes must then
 * not be shown to anyone. */
int64_t request_verify(struct request *request);

#endif
