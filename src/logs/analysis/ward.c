/* Ward's linkage by the nearest-neighbour chain (Murtagh 1983), which gives the same clusters as
 * always merging the closest pair, and needs no table of distances. Merging never brings a cluster
 * closer to a third, so one with no neighbour below the threshold is final. */
#include <math.h>

#include "logs/analysis/points.h"

#define THRESHOLD_SQUARED 0.01

struct ward {
    struct point *points;
    int64_t *parent;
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
    tree_search(tree, &(struct search){ point->at, point->weight, THRESHOLD_SQUARED, consider, ward });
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

static void follow_chains(struct ward *ward, int64_t count)
{
    struct tree *tree = tree_create(ward->points, count, false);
    int64_t *chain = weir_new(int64_t, count + 1), length = 0;
    bool *settled = weir_new(bool, count);

    for (int64_t start = 0; start < count;) {
        if (length == 0 && settled[start]) {
            start++;
            continue;
        }
        if (length == 0)
            chain[length++] = start;
        int64_t top = chain[length - 1], nearest = settled[top] ? -1 : nearest_to(ward, tree, top);

        if (nearest < 0) {
            if (!settled[top])
                tree_remove(tree, top);
            settled[top] = true;
            length--;
        } else if (length > 1 && nearest == chain[length - 2]) {
            merge(ward, tree, nearest, top);
            settled[top] = true;
            length -= 2;
        } else {
            /* Only rounding could lead back into the chain and make it this long. */
            length = length == count ? 0 : length;
            chain[length++] = nearest;
        }
    }
    free(settled);
    free(chain);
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
    struct ward ward = { .points = points, .parent = weir_new(int64_t, count) };
    int64_t *roots = weir_new(int64_t, count), root_count = 0;

    for (int64_t i = 0; i < count; i++)
        ward.parent[i] = i;
    standardise(points, count);
    follow_chains(&ward, count);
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
