/* An operation on a channel, as the scheduler holds it. */
#ifndef WEIR_POOL_ENGINE_CORE_IO_OP_H
#define WEIR_POOL_ENGINE_CORE_IO_OP_H

#include "pool/engine/core/segment.h"
#include "pool/medium/medium.h"

/* Operations that are awaited together. */
struct group {
    int64_t pending;
    int error;
    void (*done)(void *waiter);
    void *waiter;
};

struct io_op {
    struct operation operation;
    struct lane *lane;
    struct segment *segment;
    void (*done)(struct io_op *op);
    struct group *group;
    void *context;
    int64_t index; /* within its request or batch */
    int error;
    bool is_background, as_guest;
    bool optional; /* its failure kills no channel */
    struct io_op *next;
};

#endif
