#include "access/plan/costs.h"

/* Waking a thread, and being woken by it. */
#define HAND_OFF_NS 40000
/* One call moves the costs by this share of its error, which counts up to a factor. */
#define GAIN 0.25
#define MOST_ERROR 4.0
#define FLOOR 0.25

bool costs_are_remote(const struct costs *costs, enum direction direction)
{
    return costs->call_ns[direction] > HAND_OFF_NS;
}

int costs_depth(const struct costs *costs, enum direction direction)
{
    return costs_are_remote(costs, direction) ? costs->depth[direction] : 1;
}

double costs_call_ns(const struct costs *costs, enum direction direction)
{
    /* A read that leaves the sequence forfeits the read-ahead, which threads only make up for. */
    if (direction == DIRECTION_READ && costs->reads_ahead)
        return costs->call_ns[direction];
    return costs->call_ns[direction] / costs_depth(costs, direction);
}

double costs_time_ns(const struct costs *costs, enum direction direction, double calls,
                     double bytes)
{
    double calls_ns = cost_max(calls * costs_call_ns(costs, direction), costs->call_ns[direction]);

    return (calls > 0 ? calls_ns : 0) + bytes * costs->byte_ns[direction];
}

/* Each cost takes the blame in proportion to its part in the prediction. So small calls teach the
 * latency, and large ones the bandwidth. */
void costs_observe(struct costs *costs, const struct costs *row, enum direction direction,
                   int64_t bytes, int in_flight, int64_t elapsed_ns)
{
    double *call_ns = &costs->call_ns[direction], *byte_ns = &costs->byte_ns[direction];
    double predicted_ns = *call_ns + (double)bytes * in_flight * *byte_ns;
    double error = GAIN * (cost_min((double)elapsed_ns / predicted_ns, MOST_ERROR) - 1);
    double call_share = *call_ns / predicted_ns;

    *call_ns = cost_max(*call_ns * (1 + error * call_share), FLOOR * row->call_ns[direction]);
    *byte_ns = cost_max(*byte_ns * (1 + error * (1 - call_share)), FLOOR * row->byte_ns[direction]);
    /* Sieving too much costs a few times the best time, and sieving too little a thousand times. So
     * the gap that is worth a call never falls below the row's. */
    *call_ns = cost_max(*call_ns, *byte_ns * row->call_ns[direction] / row->byte_ns[direction]);
    /* A lock is one more request to a server, and as far away as a write. */
    if (direction == DIRECTION_WRITE)
        costs->lock_ns = row->lock_ns * *call_ns / row->call_ns[direction];
}

void costs_merge(struct costs *into, const struct costs *other)
{
    for (int direction = 0; direction < 2; direction++) {
        into->call_ns[direction] = cost_max(into->call_ns[direction], other->call_ns[direction]);
        into->byte_ns[direction] = cost_max(into->byte_ns[direction], other->byte_ns[direction]);
        into->depth[direction] = (int)min64(into->depth[direction], other->depth[direction]);
    }
    into->lock_ns = cost_max(into->lock_ns, other->lock_ns);
    into->reads_ahead &= other->reads_ahead;
    into->block_bytes = max64(into->block_bytes, other->block_bytes);
    into->request_bytes = max64(into->request_bytes, other->request_bytes);
    into->handover_ns = cost_max(into->handover_ns, other->handover_ns);
    into->object_byte_ns = cost_max(into->object_byte_ns, other->object_byte_ns);
    into->lockahead_ns = cost_min(into->lockahead_ns, other->lockahead_ns);
    into->sole_writer_gain = cost_min(into->sole_writer_gain, other->sole_writer_gain);
    into->device_call_ns = cost_max(into->device_call_ns, other->device_call_ns);
    into->device_byte_ns = cost_max(into->device_byte_ns, other->device_byte_ns);
    into->device_depth = (int)min64(into->device_depth, other->device_depth);
    into->partial_page_ns = cost_max(into->partial_page_ns, other->partial_page_ns);
    into->fault_ns = cost_min(into->fault_ns, other->fault_ns);
    into->follows_strides &= other->follows_strides;
}
