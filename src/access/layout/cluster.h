/* Clusters: the stretches of an ordered selection between its gaps of more than a given width. */
#ifndef WEIR_ACCESS_LAYOUT_CLUSTER_H
#define WEIR_ACCESS_LAYOUT_CLUSTER_H

#include "access/layout/selection.h"

/* From `position`, which is within the selection, to the end of its cluster. */
struct selection selection_cluster(const struct selection *selection, int64_t position,
                                   int64_t gap_bytes);

struct clusters {
    int64_t count, span_bytes;
    int64_t lone_count, lone_bytes; /* those of them that have no gap */
    struct pattern largest;         /* the first with the most bytes, or else the whole selection */
};

/* The selection is not empty. Takes a step for each cluster, unless all gaps are of one kind. */
struct clusters selection_clusters(const struct selection *selection, int64_t gap_bytes);

/* If each extent is a cluster. */
static inline struct clusters clusters_of_each(const struct pattern *pattern)
{
    return (struct clusters){ pattern->extents, pattern->size, pattern->extents, pattern->size,
                              *pattern };
}

/* If all extents are one. */
static inline struct clusters clusters_of_one(const struct pattern *pattern)
{
    bool lone = pattern_span(pattern) == pattern->size;

    return (struct clusters){ 1, pattern_span(pattern), lone, lone ? pattern->size : 0, *pattern };
}

#endif
