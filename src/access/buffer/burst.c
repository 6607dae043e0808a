#include "access/buffer/burst.h"

#include <float.h>

#include "access/buffer/inode.h"
#include "common/clock.h"

enum {
    CALLS_PER_COSTS = 16
};

void burst_note(struct burst *burst, struct buffer *buffer, enum direction direction,
                call_epoch *counter)
{
    int64_t now_ns = weir_clock_ns();

    if (burst->calls_since_costs++ % CALLS_PER_COSTS == 0)
        burst->costs = store_describe(buffer->below).storage.costs;
    if (burst->ticket != *counter ||
        !plan_continues_burst(&burst->costs, direction, now_ns - burst->last_ns))
        burst->calls = 0;
    burst->ticket = epoch_ticket(counter);
    burst->last_ns = now_ns;
    burst->calls++;
}

bool burst_is_ripe(struct burst *burst, struct buffer *buffer, enum direction direction)
{
    if (buffer->mode == BUFFERING_ALWAYS)
        return inode_is_private(buffer->inode, DBL_MAX);
    /* While the answer is no, the search for descriptors is repeated ever more rarely. */
    bool may_search = (burst->calls & (burst->calls - 1)) == 0;
    double call_ns = burst->costs.call_ns[direction] + burst->costs.partial_page_ns;

    return burst->calls > BURST_CALLS &&
           inode_is_private(buffer->inode, may_search ? (double)burst->calls * call_ns : 0);
}
