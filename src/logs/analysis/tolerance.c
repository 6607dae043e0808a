/* New anchors start where the runs are densest and move to the median of their neighbours, so a
 * stray run never becomes the centre of a crowd. An id comes from the anchor's first place, and so
 * does not depend on the other behaviours. */
#include <math.h>

#include "common/hash.h"
#include "common/units.h"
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
    bool changed;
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

static int64_t runs_near(const struct grouping *g)
{
    int64_t runs = 0;

    WEIR_EACH (index, &g->near)
        runs += g->points[*index].weight;
    return runs;
}

/* Of the runs, taken at even steps through them. */
static void move_to_median(const struct grouping *g, double *centre)
{
    enum {
        SAMPLES = 101
    };
    double values[FEATURES][SAMPLES];
    int64_t runs = runs_near(g), passed = 0;
    int taken = 0;

    WEIR_EACH (index, &g->near)
        for (passed += g->points[*index].weight; (2 * taken + 1) * runs < 2 * SAMPLES * passed;
             taken++)
            for (int f = 0; f < FEATURES; f++)
                values[f][taken] = g->points[*index].at[f];
    for (int f = 0; f < FEATURES && taken > 0; f++)
        centre[f] = robust_median(values[f], taken);
}

/* Only new runs move an anchor, so the same runs always get the same ids. */
static void claim(struct grouping *g, struct anchor *anchor, bool may_move)
{
    double start[FEATURES];

    memcpy(start, anchor->at, sizeof(start));
    find_near(g, anchor->at);
    may_move &= anchor->weight < SETTLED_RUNS && runs_near(g) > anchor->weight;
    for (int move = 0; move < MOVES && may_move && g->near.count > 1; move++) {
        move_to_median(g, anchor->at);
        find_near(g, anchor->at);
    }
    if (g->near.count == 0)
        find_near(g, memcpy(anchor->at, start, sizeof(start)));
    g->changed |= may_move || runs_near(g) > anchor->weight;
    anchor->weight = max64(runs_near(g), anchor->weight);
    WEIR_EACH (index, &g->near) {
        g->points[*index].cluster = anchor->cluster;
        tree_remove(g->tree, *index);
    }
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

/* Settled anchors claim first, so that no stray one can drift into their crowd and take it over.
 * Returns whether the order changed. */
static bool put_settled_first(anchor_list *anchors)
{
    anchor_list sorted = { 0 };
    bool changed = false;

    for (int settled = 1; settled >= 0; settled--)
        WEIR_EACH (anchor, anchors)
            if ((anchor->weight >= SETTLED_RUNS) == settled) {
                changed |= anchor - anchors->at != sorted.count;
                *weir_push(&sorted) = *anchor;
            }
    free(anchors->at);
    *anchors = sorted;
    return changed;
}

void cluster_by_tolerance(struct point *points, int64_t count, anchor_list *anchors)
{
    struct grouping g = { .points = points, .tree = tree_create(points, count, true) };
    struct seed *seeds = rank_seeds(points, count);

    WEIR_EACH (anchor, anchors) {
        weir_index_add(&g.ids, anchor->cluster);
        claim(&g, anchor, true);
    }
    for (const struct seed *seed = seeds; seed < seeds + count; seed++)
        while (points[seed->index].cluster == 0) {
            struct anchor *anchor = weir_push(anchors);

            memcpy(anchor->at, points[seed->index].at, sizeof(anchor->at));
            anchor->cluster = fresh_id(&g, anchor->at);
            claim(&g, anchor, true);
        }
    if (g.changed && put_settled_first(anchors)) {
        tree_destroy(g.tree);
        g.tree = tree_create(points, count, true);
        WEIR_EACH (anchor, anchors)
            claim(&g, anchor, false);
    }
    free(seeds);
    free(g.near.at);
    free(g.ids.slots);
    tree_destroy(g.tree);
}
