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
        burst->storage = buffer_describe_below(buffer).storage;
    if (burst->ticket != *counter ||
        !plan_continues_burst(&burst->storage.costs, direction, now_ns - burst->last_ns))
        burst->calls = 0;
    burst->ticket = epoch_ticket(counter);
    burst->last_ns = now_ns;
    burst->calls++;
}

bool burst_is_ripe(struct burst *burst, struct buffer *buffer, enum direction direction)
{
    if (buffer->mode == BUFFERING_ALWAYS)
        return inode_is_private(buffer->inode, &(double){ DBL_MAX });
    if (burst->calls <= BURST_CALLS)
        return false;
    burst->missed_ns +=
        burst->storage.costs.call_ns[direction] + burst->storage.costs.partial_page_ns;
    return inode_is_private(buffer->inode, &burst->missed_ns);
}
