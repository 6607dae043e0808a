/* Node n has the children 2n and 2n + 1. A point that moves widens the boxes above it. */
#include <math.h>

#include "logs/analysis/points.h"

enum {
    LEAF_POINTS = 16
};

struct node {
    double low[FEATURES], high[FEATURES];
    int64_t first, end, alive;
};

struct tree {
    struct point *points;
    int64_t *order, *leaf_of; /* a removed point has the leaf 0 */
    int64_t count, leaves;
    struct node *nodes;
};

struct axis {
    const struct point *points;
    int feature;
};

static int along(const void *a, const void *b, void *context)
{
    const struct axis *axis = context;

    return weir_order(axis->points[*(const int64_t *)a].at[axis->feature],
                      axis->points[*(const int64_t *)b].at[axis->feature]);
}

static void widen(struct node *node, const double *at)
{
    for (int f = 0; f < FEATURES; f++) {
        node->low[f] = at[f] < node->low[f] ? at[f] : node->low[f];
        node->high[f] = at[f] > node->high[f] ? at[f] : node->high[f];
    }
}

static void build(struct tree *tree, int64_t n, int64_t first, int64_t end)
{
    struct node *node = &tree->nodes[n];
    struct axis axis = { tree->points, 0 };

    *node = (struct node){ .first = first, .end = end, .alive = end - first };
    for (int f = 0; f < FEATURES; f++) {
        node->low[f] = INFINITY;
        node->high[f] = -INFINITY;
    }
    for (int64_t i = first; i < end; i++) {
        widen(node, tree->points[tree->order[i]].at);
        tree->leaf_of[tree->order[i]] = n;
    }
    if (n >= tree->leaves)
        return;
    for (int f = 1; f < FEATURES; f++)
        if (node->high[f] - node->low[f] > node->high[axis.feature] - node->low[axis.feature])
            axis.feature = f;
    qsort_r(tree->order + first, end - first, sizeof(*tree->order), along, &axis);
    build(tree, 2 * n, first, (first + end) / 2);
    build(tree, 2 * n + 1, (first + end) / 2, end);
}

static void rebuild(struct tree *tree)
{
    for (tree->leaves = 1; tree->leaves * LEAF_POINTS < tree->count;)
        tree->leaves *= 2;
    free(tree->nodes);
    tree->nodes = weir_new(struct node, 2 * tree->leaves);
    build(tree, 1, 0, tree->count);
}

struct tree *tree_create(struct point *points, int64_t count)
{
    struct tree *tree = weir_new(struct tree, 1);

    *tree =
        (struct tree){ points, weir_new(int64_t, count), weir_new(int64_t, count), .count = count };
    for (int64_t i = 0; i < count; i++)
        tree->order[i] = i;
    rebuild(tree);
    return tree;
}

void tree_destroy(struct tree *tree)
{
    free(tree->order);
    free(tree->leaf_of);
    free(tree->nodes);
    free(tree);
}

void tree_remove(struct tree *tree, int64_t index)
{
    int64_t kept = 0;

    for (int64_t n = tree->leaf_of[index]; n > 0; n /= 2)
        tree->nodes[n].alive--;
    tree->leaf_of[index] = 0;
    if (tree->nodes[1].alive > tree->count / 2)
        return;
    for (int64_t i = 0; i < tree->count; i++)
        if (tree->leaf_of[tree->order[i]])
            tree->order[kept++] = tree->order[i];
    tree->count = kept;
    rebuild(tree);
}

void tree_move(struct tree *tree, int64_t index)
{
    for (int64_t n = tree->leaf_of[index]; n > 0; n /= 2)
        widen(&tree->nodes[n], tree->points[index].at);
}

static double distance_to(const struct search *search, const double *low, const double *high)
{
    double sum = 0, most = 0;

    for (int f = 0; f < FEATURES; f++) {
        double below = low[f] - search->centre[f], above = search->centre[f] - high[f];
        double gap = below > above ? below : above, square = gap > 0 ? gap * gap : 0;

        sum += square;
        most = square > most ? square : most;
    }
    return search->boxed ? most : sum;
}

static void search_node(const struct tree *tree, struct search *search, int64_t n)
{
    const struct node *node = &tree->nodes[n];

    if (n >= tree->leaves) {
        for (int64_t i = node->first; i < node->end; i++) {
            int64_t index = tree->order[i];
            const double *at = tree->points[index].at;
            double distance = tree->leaf_of[index] ? distance_to(search, at, at) : INFINITY;

            if (distance <= search->reach)
                search->visit(search, index, distance);
        }
        return;
    }
    double distances[2];

    for (int side = 0; side < 2; side++) {
        const struct node *child = &tree->nodes[2 * n + side];

        distances[side] = child->alive ? distance_to(search, child->low, child->high) : INFINITY;
    }
    for (int turn = 0, side = distances[1] < distances[0]; turn < 2; turn++, side = !side)
        if (distances[side] <= search->reach)
            search_node(tree, search, 2 * n + side);
}

void tree_search(const struct tree *tree, struct search *search)
{
    search_node(tree, search, 1);
}
