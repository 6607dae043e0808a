/* One volume's presence on one channel: at home if the channel is part of its guarantee, otherwise
 * as a guest. What no volume is guaranteed belongs to a placeholder, which lends it. */
#ifndef WEIR_POOL_ENGINE_CORE_LANE_H
#define WEIR_POOL_ENGINE_CORE_LANE_H

#include "pool/engine/core/io_op.h"

enum {
    FULLNESS_STEPS = 32
};

struct lane {
    struct volume *volume;
    struct channel *channel;
    int parts; /* of the channel */
    bool guest;

    QUEUE(struct io_op) reads, background_io;
    int in_flight, depth;
    int background_in_flight, background_depth;
    int64_t pass, stride;

    /* Space, in segments. */
    int64_t quota, log_quota;
    int64_t held, log_held; /* `held` includes `log_held` */
    int64_t lent;           /* guests' segments and their credit */
    int64_t retiring;       /* of those held: empty, and soon erased */
    int64_t squeeze;        /* to be kept free for a change of guarantee */
    int64_t live_blocks;
    struct stream streams[TEMPERATURES];
    struct link sealed[FULLNESS_STEPS + 1]; /* the last ring has the wholly live ones */
    struct collector *collector;
    int64_t levelling_wait; /* erases, until wear is next looked at */
    int64_t levelling_from; /* the segment of the channel at which that look begins */

    bool vacated;    /* at home, but it takes no more of its volume's data */
    bool drain_next; /* it may be vacated next, so what is copied should go elsewhere */
    bool refilling;
    bool offered;          /* at home */
    struct lane *borrower; /* at home */
    struct lane *lender;   /* as a guest, while the loan stands */
    int64_t credit;        /* segments that it may still take */
    int64_t borrowed_ns;
    int64_t due_ns; /* when the data of an ended loan must be home; 0 for none */
    bool overdue;
    bool was_home; /* and so its data is on its way to the new one */
};

#endif
