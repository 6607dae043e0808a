/* The state of a volume's log, which store/log.c appends to and store/commit.c makes durable. */
#ifndef WEIR_POOL_ENGINE_CORE_LOG_STATE_H
#define WEIR_POOL_ENGINE_CORE_LOG_STATE_H

#include "common/memory.h"
#include "pool/engine/core/format.h"
#include "pool/engine/core/io_op.h"
#include "pool/engine/request.h"

struct log_pair {
    struct segment *segments[LOG_COPIES];
    uint64_t first_serial;
};

struct log {
    WEIR_ARRAY(uint64_t) pending; /* records since the last commit began */
    int64_t last_record;          /* its index there */
    int64_t promised_words, most_words;
    struct lane *lanes[LOG_COPIES];
    WEIR_ARRAY(struct log_pair) pairs; /* from the root to the tail */
    struct log_place root, tail;
    uint64_t durable_serial, moved_serial;
    bool in_checkpoint;
    struct log_place checkpoint_place;
    /* The layers above this one are written, and this one up to that block. */
    uint32_t checkpoint_layer_id;
    int64_t checkpoint_block;
    int64_t most_blocks, repaired_blocks;
};

/* One allocation. */
struct log_batch {
    struct log_block *blocks;
    struct log_place *places;
    int64_t count, allocated_blocks;
    bool ends_checkpoint;
};

typedef QUEUE(struct request) request_queue;

struct commit {
    bool running;
    int holds; /* it waits for so many saves of the catalog */
    int64_t began_ns;
    request_queue flushes, next_flushes;
    struct link retired;
    struct log_batch *batch;
    struct group group;
};

static inline void commit_free_batch(struct commit *commit)
{
    if (commit->batch)
        format_free_large(commit->batch, commit->batch->allocated_blocks);
    commit->batch = NULL;
}

#endif
