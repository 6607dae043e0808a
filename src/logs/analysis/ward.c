/* Ward's linkage by the nearest-neighbour chain (Murtagh 1983), which gives the same clusters as
 * always merging the closest pair, and needs no table of distances. Merging never brings a cluster
 * closer to a third, so one with no neighbour below the threshold is final. */
#include <math.h>

#include "logs/analysis/points.h"

#define THRESHOLD_SQUARED 0.01
#define NEVER INT64_MAX

struct ward {
    struct point *points;
    int64_t count, *parent, *chain;
    int64_t *next_round; /* in which a chain may start from it; NEVER once it is merged or final */
    int64_t from, nearest;
};

static void standardise(struct point *points, int64_t count)
{
    for (int f = 0; f < FEATURES; f++) {
        double runs = 0, mean = 0, squares = 0, origin = points[0].at[f];

        for (struct point *p = points; p < points + count; p++) {
            runs += (double)p->weight;
            mean += (double)p->weight * (p->at[f] -= origin);
        }
        mean /= runs;
        for (struct point *p = points; p < points + count; p++)
            squares += (double)p->weight * (p->at[f] - mean) * (p->at[f] - mean);
        for (struct point *p = points; p < points + count; p++)
            p->at[f] = squares > 0 ? (p->at[f] - mean) / sqrt(squares / runs) : 0;
    }
}

/* With ties going to the lower index, no chain can run in a circle. */
static void consider(struct search *search, int64_t index, double linkage)
{
    struct ward *ward = search->context;

    if (index != ward->from && (linkage < search->reach || index < ward->nearest)) {
        search->reach = linkage;
        ward->nearest = index;
    }
}

/* -1 if none is below the threshold. */
static int64_t nearest_to(struct ward *ward, const struct tree *tree, int64_t from)
{
    const struct point *point = &ward->points[from];

    ward->from = from;
    ward->nearest = -1;
    tree_search(tree,
                &(struct search){ point->at, point->weight, THRESHOLD_SQUARED, consider, ward });
    return ward->nearest;
}

static void merge(struct ward *ward, struct tree *tree, int64_t kept, int64_t gone)
{
    struct point *a = &ward->points[kept], *b = &ward->points[gone];

    a->weight += b->weight;
    for (int f = 0; f < FEATURES; f++)
        a->at[f] += (b->at[f] - a->at[f]) * (double)b->weight / (double)a->weight;
    ward->parent[gone] = kept;
    tree_move(tree, kept);
    tree_remove(tree, gone);
}

/* Follows nearest neighbours from `start`, and merges, until the chain is used up. */
static void follow_chain(struct ward *ward, struct tree *tree, int64_t start, int64_t round)
{
    int64_t *chain = ward->chain, length = 0;

    for (chain[length++] = start; length > 0;) {
        int64_t top = chain[length - 1];
        int64_t nearest = ward->next_round[top] == NEVER ? -1 : nearest_to(ward, tree, top);

        if (nearest < 0) {
            if (ward->next_round[top] != NEVER)
                tree_remove(tree, top);
            ward->next_round[top] = NEVER;
            length--;
        } else if (length > 1 && nearest == chain[length - 2]) {
            merge(ward, tree, nearest, top);
            ward->next_round[top] = NEVER;
            ward->next_round[nearest] = round + 1;
            length -= 2;
        } else {
            /* Only rounding could lead back into the chain and make it this long. */
            length = length == ward->count ? 0 : length;
            chain[length++] = nearest;
        }
    }
}

/* In rounds, so that the clusters grow evenly: a large one among small ones is slow to search. */
static void merge_all(struct ward *ward)
{
    struct tree *tree = tree_create(ward->points, ward->count, false);
    bool any = true;

    ward->chain = weir_new(int64_t, ward->count + 1);
    ward->next_round = weir_new(int64_t, ward->count);
    for (int64_t round = 0; any; round++) {
        any = false;
        for (int64_t start = 0; start < ward->count; start++) {
            any |= ward->next_round[start] != NEVER;
            if (ward->next_round[start] <= round)
                follow_chain(ward, tree, start, round);
        }
    }
    free(ward->next_round);
    free(ward->chain);
    tree_destroy(tree);
}

static int by_falling_weight(const void *a, const void *b, void *context)
{
    const struct point *points = context;
    int64_t i = *(const int64_t *)a, j = *(const int64_t *)b;

    return points[i].weight != points[j].weight ? weir_order(points[j].weight, points[i].weight)
                                                : weir_order(i, j);
}

void cluster_by_ward(struct point *points, int64_t count)
{
    struct ward ward = { .points = points, .count = count, .parent = weir_new(int64_t, count) };
    int64_t *roots = weir_new(int64_t, count), root_count = 0;

    for (int64_t i = 0; i < count; i++)
        ward.parent[i] = i;
    standardise(points, count);
    merge_all(&ward);
    for (int64_t i = 0; i < count; i++)
        if (ward.parent[i] == i)
            roots[root_count++] = i;
    qsort_r(roots, root_count, sizeof(*roots), by_falling_weight, points);
    for (int64_t i = 0; i < root_count; i++)
        points[roots[i]].cluster = i + 1;
    for (int64_t i = 0; i < count; i++) {
        int64_t root = i;

        while (ward.parent[root] != root)
            root = ward.parent[root] = ward.parent[ward.parent[root]];
        points[i].cluster = points[root].cluster;
    }
    free(roots);
    free(ward.parent);
}
