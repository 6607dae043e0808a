/* The distinct feature vectors of one application and direction, and the ways to group them. */
#ifndef WEIR_LOGS_ANALYSIS_POINTS_H
#define WEIR_LOGS_ANALYSIS_POINTS_H

#include <stdbool.h>

#include "common/memory.h"

enum {
    FEATURES = 15
};

struct point {
    double at[FEATURES];
    int64_t weight;  /* its runs */
    int64_t cluster; /* the result */
};

/* A k-d tree over the points that are not removed. It borrows them. */
struct tree;

/* Without `all_features` it ignores those in which the points do not differ. */
struct tree *tree_create(struct point *points, int64_t count, bool all_features);
void tree_destroy(struct tree *tree);
void tree_remove(struct tree *tree, int64_t index);
/* After a point has changed its place or weight. */
void tree_move(struct tree *tree, int64_t index);

/* Visits the points within `reach` of `centre`. With a `weight`, the distance is the square of
 * Ward's linkage; with 0, of the largest difference in one feature. The visitor may shrink the
 * reach. */
struct search {
    const double *centre;
    int64_t weight;
    double reach;
    void (*visit)(struct search *search, int64_t index, double distance);
    void *context;
};

void tree_search(const struct tree *tree, struct search *search);

/* LION's: standardises the points, then merges by Ward's linkage below 0.1. Clusters are numbered
 * from 1 by falling size. */
void cluster_by_ward(struct point *points, int64_t count);

/* The centre of a behaviour, kept so that its id lasts. */
struct anchor {
    double at[FEATURES];
    int64_t cluster, weight;
};

typedef WEIR_ARRAY(struct anchor) anchor_list;

/* Ours: each behaviour is all that lies within 1 of its anchor in every feature. Earlier anchors
 * come first, and new ones are added. */
void cluster_by_tolerance(struct point *points, int64_t count, anchor_list *anchors);

#endif
