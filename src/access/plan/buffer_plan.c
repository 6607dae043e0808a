#include "access/plan/buffer_plan.h"

#include "access/plan/partial_pages.h"

/* Into a buffer that may be new, and out again. */
#define BUFFERED_BYTE_NS 0.25
/* Beyond a pause of so many calls, saving a call gains the program 2% at most. */
#define PAUSE_CALLS 50
#define CACHED_HOLD_BYTES (1 * MIB)
#define REMOTE_HOLD_BYTES (16 * MIB)
/* With the age at which a flush starts, this stays within a second. */
#define LONGEST_FLUSH_NS (400.0 * MILLISECOND_NS)
#define MEETING_GAIN 2
#define MANY 1000.0
/* Reading ahead may be in vain. It costs at most this share of what the burst's calls would have.
 */
#define SPECULATION 0.5

bool plan_continues_burst(const struct costs *costs, enum direction direction, int64_t since_ns)
{
    return (double)since_ns <= PAUSE_CALLS * (costs->call_ns[direction] + costs->partial_page_ns);
}

bool plan_holds(const struct costs *costs, const struct pattern *pattern)
{
    double saved_ns = costs->call_ns[DIRECTION_WRITE];

    if ((pattern->low | pattern->size) % PLAN_PAGE_BYTES != 0)
        saved_ns += costs->partial_page_ns;
    return 2 * ((double)pattern->size * BUFFERED_BYTE_NS +
                (double)pattern->extents * 4 * COST_EXTENT_NS) <=
           saved_ns;
}

double plan_held_extent_ns(const struct storage *storage, int64_t size_bytes, int64_t gap_bytes)
{
    const struct costs *costs = &storage->costs;
    double size = (double)size_bytes, bytes_ns = size * costs->byte_ns[DIRECTION_WRITE];
    double exact_ns = costs->call_ns[DIRECTION_WRITE] + costs->partial_page_ns + bytes_ns;

    if (gap_bytes == 0)
        return bytes_ns;
    if (gap_bytes < 0)
        return exact_ns;
    /* As one of many like it. */
    if (storage->no_rmw)
        return costs->partial_page_ns == 0
                   ? exact_ns
                   : plan_exact_write_ns(costs, MANY, MANY * size,
                                         MANY * (size + (double)gap_bytes)) /
                         MANY;
    return cost_min(exact_ns, plan_sieving_ns(costs, DIRECTION_WRITE, 0, size + (double)gap_bytes));
}

bool plan_log_is_full(const struct costs *costs, int64_t size_bytes, double alone_ns)
{
    bool waits = costs_are_remote(costs, DIRECTION_WRITE) || costs->partial_page_ns > 0;

    return alone_ns >= LONGEST_FLUSH_NS ||
           size_bytes >= (waits ? REMOTE_HOLD_BYTES : CACHED_HOLD_BYTES);
}

int64_t plan_meeting_patience_ns(const struct storage *storage, const struct circumstances *how,
                                 const struct selection *in_file)
{
    double alone_ns = plan_method(storage, how, in_file).predicted_ns;
    double whole_ns = costs_time_ns(&storage->costs, DIRECTION_WRITE, 1, (double)in_file->size);

    /* Other nodes are likely to be writing the gaps. */
    if (!selection_is_block(in_file))
        alone_ns +=
            storage->costs.handover_ns * (double)in_file->size / (double)storage->costs.block_bytes;
    return storage->no_map && alone_ns >= MEETING_GAIN * whole_ns
               ? (int64_t)cost_min(alone_ns, (double)LAYOUT_LIMIT)
               : 0;
}

/* A mapping serves small reads with no copy to spare. */
bool plan_may_read_ahead(const struct storage *storage)
{
    return storage->no_map;
}

struct read_ahead_plan plan_read_ahead(const struct costs *costs, const struct read_burst *burst,
                                       int64_t room_bytes)
{
    double byte_ns = costs->byte_ns[DIRECTION_READ], call_ns = costs->call_ns[DIRECTION_READ];
    double record = (double)burst->record_bytes, step = (double)burst->step_bytes;
    double alone_ns = call_ns + record * byte_ns, ahead_ns = step * byte_ns;
    bool strided = burst->regular && burst->step_bytes > burst->record_bytes;

    /* Records that lie far apart can be fetched side by side. */
    if (strided)
        ahead_ns =
            cost_min(ahead_ns, (call_ns + record * byte_ns) / costs_depth(costs, DIRECTION_READ));
    ahead_ns += record * BUFFERED_BYTE_NS;
    if (1.25 * ahead_ns > alone_ns)
        return (struct read_ahead_plan){ 0 };
    double records = 1 + SPECULATION * (double)burst->calls * alone_ns / ahead_ns;

    if (strided)
        return (struct read_ahead_plan){ (int64_t)cost_min(records, (double)room_bytes / record),
                                         burst->record_bytes, burst->step_bytes };
    int64_t size = (int64_t)cost_min(records * cost_max(step, record), (double)room_bytes);

    return (struct read_ahead_plan){ 1, size, size };
}
