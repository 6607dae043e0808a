#include "access/plan/summary.h"

#include "access/layout/cluster.h"
#include "access/layout/packed_extents.h"

/* Sums stop here, so that adding two cannot overflow. */
#define SUM_LIMIT (LAYOUT_LIMIT >> 2)

static int64_t whole(double value)
{
    return (int64_t)cost_min(value, (double)SUM_LIMIT);
}

static void predict_alone(struct request_summary *summary, const struct storage *storage,
                          const struct circumstances *how, const struct selection *in_file)
{
    double time_ns = 0, serial_ns = 0;

    for (struct selection rest = *in_file; rest.size > 0;) {
        struct selection stretch =
            selection_slice(&rest, 0, plan_stretch(storage, how->direction, &rest));
        struct method_plan plan = plan_method(storage, how, &stretch);

        time_ns += plan.predicted_ns;
        serial_ns += plan.serial_ns;
        rest = selection_slice(&rest, stretch.size, rest.size - stretch.size);
    }
    summary->most_alone_ns = whole(time_ns);
    summary->serial_ns = whole(serial_ns);
}

static void describe_clusters(struct request_summary *summary, const struct storage *storage,
                              enum direction direction, const struct selection *in_file)
{
    int64_t gap = plan_cluster_gap(storage, direction), block = storage->costs.block_bytes;
    struct clusters clusters = selection_clusters(in_file, gap);
    struct selection first = selection_cluster(in_file, 0, gap);

    summary->front_high = selection_pattern(&first).high;
    summary->bulk_low = clusters.largest.low;
    summary->bulk_high = clusters.largest.high;
    summary->most_clusters = clusters.count;
    summary->most_cluster_bytes = clusters.span_bytes;
    summary->block_visits = min64(clusters.count + clusters.span_bytes / block,
                                  divide_up(summary->high, block) - summary->low / block);
}

struct request_summary summary_of(const struct storage *storage, const struct circumstances *how,
                                  const struct transfer *transfer)
{
    const struct selection *in_file = &transfer->file;
    struct request_summary summary = {
        .low = INT64_MAX,
        .bulk_low = INT64_MAX,
        .remote = !storage->local,
        .no_rmw = storage->no_rmw || how->hints.no_sieving,
        .costs = storage->costs,
    };

    if (in_file->size == 0)
        return summary;
    struct pattern pattern = selection_pattern(in_file);
    double size = (double)pattern.size;
    double extents = (double)pattern.extents + (double)selection_pattern(&transfer->memory).extents;

    summary.low = pattern.low;
    summary.high = pattern.high;
    summary.bulk_low = pattern.low;
    summary.bulk_high = pattern.high;
    summary.ranks = 1;
    summary.size = min64(pattern.size, SUM_LIMIT);
    summary.extents = min64(pattern.extents, SUM_LIMIT);
    summary.runs = min64(selection_runs(in_file), SUM_LIMIT);
    summary.grain = selection_grain(in_file);
    summary.unordered = !pattern.ordered;
    summary.most_packed_bytes = whole(size + (double)summary.runs * sizeof(struct packed_run));
    summary.most_packing_ns = whole(size * COST_COPY_BYTE_NS + extents * COST_EXTENT_NS);
    predict_alone(&summary, storage, how, in_file);
    if (pattern.ordered)
        describe_clusters(&summary, storage, how->direction, in_file);
    return summary;
}

static void add(int64_t *into, int64_t other)
{
    *into = min64(*into + other, SUM_LIMIT);
}

static void raise_to(int64_t *into, int64_t other)
{
    *into = max64(*into, other);
}

void summary_merge(struct request_summary *into, const struct request_summary *other)
{
    into->low = min64(into->low, other->low);
    into->bulk_low = min64(into->bulk_low, other->bulk_low);
    raise_to(&into->bulk_high, other->bulk_high);
    raise_to(&into->high, other->high);
    raise_to(&into->front_high, other->front_high);
    raise_to(&into->most_clusters, other->most_clusters);
    raise_to(&into->most_cluster_bytes, other->most_cluster_bytes);
    raise_to(&into->most_packed_bytes, other->most_packed_bytes);
    raise_to(&into->most_packing_ns, other->most_packing_ns);
    raise_to(&into->most_alone_ns, other->most_alone_ns);
    add(&into->ranks, other->ranks);
    add(&into->size, other->size);
    add(&into->extents, other->extents);
    add(&into->runs, other->runs);
    add(&into->block_visits, other->block_visits);
    add(&into->serial_ns, other->serial_ns);
    into->grain |= other->grain;
    into->unordered |= other->unordered;
    into->open_elsewhere |= other->open_elsewhere;
    into->remote |= other->remote;
    into->no_rmw |= other->no_rmw;
    costs_merge(&into->costs, &other->costs);
}
