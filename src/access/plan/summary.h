/* What the planner needs to know of all ranks' requests in a collective call. Its size does not
 * depend on the ranks, and merging is exact, so one reduction gives every rank the same summary. */
#ifndef WEIR_ACCESS_PLAN_SUMMARY_H
#define WEIR_ACCESS_PLAN_SUMMARY_H

#include "access/plan/method_plan.h"

struct request_summary {
    /* The least or greatest among the ranks that have data. */
    int64_t low, high;
    int64_t front_high;          /* where the ranks' first clusters end */
    int64_t bulk_low, bulk_high; /* around their largest clusters */
    int64_t most_clusters, most_cluster_bytes;
    int64_t most_packed_bytes; /* data and its description */
    int64_t most_packing_ns, most_alone_ns;

    /* Sums. */
    int64_t ranks, size, extents, runs;
    int64_t block_visits; /* each rank's blocks */
    int64_t serial_ns;

    /* Or-ed. */
    int64_t grain; /* see struct weir_layout */
    int64_t unordered, remote, no_rmw;
    int64_t open_elsewhere; /* on another node than the first; for the caller to set */

    struct costs costs; /* the worst of all ranks, which have timed different calls */
};

struct request_summary summary_of(const struct storage *storage, const struct circumstances *how,
                                  const struct transfer *transfer);

void summary_merge(struct request_summary *into, const struct request_summary *other);

#endif
