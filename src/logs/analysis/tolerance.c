/* New anchors start where the runs are densest and move to the median of their neighbours, so a
 * stray run never becomes the centre of a crowd. An id comes from the anchor's first place, and so
 * does not depend on the other behaviours. */
#include <math.h>

#include "common/hash.h"
#include "logs/analysis/points.h"
#include "logs/analysis/robust.h"

enum {
    MOVES = 3,
    SETTLED_RUNS = 20, /* an anchor with so many stays where it is */
    FIRST_ID = 100000,
    IDS = 900000
};

struct grouping {
    struct point *points;
    struct tree *tree;
    WEIR_ARRAY(int64_t) near;
    struct weir_index ids;
};

static void note_near(struct search *search, int64_t index, double distance)
{
    (void)distance;
    *weir_push(&((struct grouping *)search->context)->near) = index;
}

static void find_near(struct grouping *g, const double *centre)
{
    g->near.count = 0;
    tree_search(g->tree, &(struct search){ centre, 0, 1, note_near, g });
}

/* Of the runs, taken at even steps through them. */
static void move_to_median(const struct grouping *g, double *centre)
{
    enum {
        SAMPLES = 101
    };
    double values[FEATURES][SAMPLES];
    int64_t runs = 0, passed = 0;
    int taken = 0;

    WEIR_EACH (index, &g->near)
        runs += g->points[*index].weight;
    WEIR_EACH (index, &g->near)
        for (passed += g->points[*index].weight; (2 * taken + 1) * runs < 2 * SAMPLES * passed;
             taken++)
            for (int f = 0; f < FEATURES; f++)
                values[f][taken] = g->points[*index].at[f];
    for (int f = 0; f < FEATURES && taken > 0; f++)
        centre[f] = robust_median(values[f], taken);
}

static void claim(struct grouping *g, struct anchor *anchor)
{
    double start[FEATURES];

    memcpy(start, anchor->at, sizeof(start));
    find_near(g, anchor->at);
    for (int move = 0; move < MOVES && anchor->weight < SETTLED_RUNS && g->near.count > 1; move++) {
        move_to_median(g, anchor->at);
        find_near(g, anchor->at);
    }
    if (g->near.count == 0)
        find_near(g, memcpy(anchor->at, start, sizeof(start)));
    int64_t weight = 0;

    WEIR_EACH (index, &g->near) {
        g->points[*index].cluster = anchor->cluster;
        weight += g->points[*index].weight;
        tree_remove(g->tree, *index);
    }
    anchor->weight = weight > anchor->weight ? weight : anchor->weight;
}

static uint64_t cell_of(const double *at)
{
    uint64_t hash = 0;

    for (int f = 0; f < FEATURES; f++)
        hash = weir_mix(hash + llround(at[f]));
    return hash;
}

static int64_t fresh_id(struct grouping *g, const double *at)
{
    uint64_t hash = cell_of(at), range = IDS;

    for (; weir_index_find(&g->ids, FIRST_ID + hash % range) >= 0; range += range / 8)
        hash = weir_mix(hash + 1);
    weir_index_add(&g->ids, FIRST_ID + hash % range);
    return (int64_t)(FIRST_ID + hash % range);
}

struct seed {
    int64_t index, crowd;
    uint64_t cell;
};

static int by_crowd(const void *a, const void *b)
{
    const struct seed *x = a, *y = b;

    if (x->crowd != y->crowd)
        return weir_order(y->crowd, x->crowd);
    return x->cell != y->cell ? weir_order(x->cell, y->cell) : weir_order(x->index, y->index);
}

static struct seed *rank_seeds(const struct point *points, int64_t count)
{
    struct seed *seeds = weir_new(struct seed, count);
    int64_t *crowds = weir_new(int64_t, count);
    struct weir_index cells = { 0 };

    for (int64_t i = 0; i < count; i++) {
        seeds[i] = (struct seed){ .index = i, .cell = cell_of(points[i].at) };
        crowds[weir_index_add(&cells, seeds[i].cell)] += points[i].weight;
    }
    for (int64_t i = 0; i < count; i++)
        seeds[i].crowd = crowds[weir_index_find(&cells, seeds[i].cell)];
    qsort(seeds, count, sizeof(*seeds), by_crowd);
    free(cells.slots);
    free(crowds);
    return seeds;
}

static int by_weight(const void *a, const void *b)
{
    const struct anchor *x = a, *y = b;

    return x->weight != y->weight ? weir_order(y->weight, x->weight)
                                  : weir_order(x->cluster, y->cluster);
}

void cluster_by_tolerance(struct point *points, int64_t count, anchor_list *anchors)
{
    struct grouping g = { .points = points, .tree = tree_create(points, count, true) };
    struct seed *seeds = rank_seeds(points, count);

    weir_sort(anchors, by_weight);
    WEIR_EACH (anchor, anchors) {
        weir_index_add(&g.ids, anchor->cluster);
        claim(&g, anchor);
    }
    for (const struct seed *seed = seeds; seed < seeds + count; seed++)
        while (points[seed->index].cluster == 0) {
            struct anchor *anchor = weir_push(anchors);

            memcpy(anchor->at, points[seed->index].at, sizeof(anchor->at));
            anchor->cluster = fresh_id(&g, anchor->at);
            claim(&g, anchor);
        }
    free(seeds);
    free(g.near.at);
    free(g.ids.slots);
    tree_destroy(g.tree);
}
