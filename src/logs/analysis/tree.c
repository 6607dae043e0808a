/* Node n has the children 2n and 2n + 1, and the tightest box around the points that are left.
 * With many features a search must scan many leaves, so each keeps a copy of its points, feature by
 * feature, which the compiler turns into vector code. */
#include <math.h>

#include "common/units.h"
#include "logs/analysis/points.h"

enum {
    LEAF_POINTS = 32
};

struct node {
    int64_t first, end;
    int64_t lightest;                     /* the least weight; INT64_MAX if no point is left */
    double low[FEATURES], high[FEATURES]; /* of the features that vary */
};

struct tree {
    struct point *points;
    int64_t *order, *leaf_of; /* a removed point has the leaf 0 */
    int64_t count, left, leaves;
    struct node *nodes;
    double (*copies)[LEAF_POINTS]; /* for each leaf, a row for each feature that varies */
    int varying[FEATURES], varying_count;
};

static void take_in(const struct tree *tree, struct node *node, const double *low,
                    const double *high, int64_t weight)
{
    bool first = node->lightest == INT64_MAX;

    if (weight == INT64_MAX)
        return;
    for (int i = 0; i < tree->varying_count; i++) {
        int f = tree->varying[i];

        node->low[f] = first || low[f] < node->low[f] ? low[f] : node->low[f];
        node->high[f] = first || high[f] > node->high[f] ? high[f] : node->high[f];
    }
    node->lightest = min64(node->lightest, weight);
}

static void fit_to_points(const struct tree *tree, struct node *node)
{
    node->lightest = INT64_MAX;
    for (int64_t i = node->first; i < node->end; i++) {
        const struct point *point = &tree->points[tree->order[i]];

        if (tree->leaf_of[tree->order[i]])
            take_in(tree, node, point->at, point->at, point->weight);
    }
}

static void copy_points(struct tree *tree, int64_t leaf)
{
    const struct node *node = &tree->nodes[leaf];

    for (int i = 0; i < tree->varying_count; i++)
        for (int64_t at = node->first; at < node->end; at++)
            tree->copies[(leaf - tree->leaves) * tree->varying_count + i][at - node->first] =
                tree->points[tree->order[at]].at[tree->varying[i]];
}

static void refit(struct tree *tree, int64_t leaf)
{
    fit_to_points(tree, &tree->nodes[leaf]);
    for (int64_t n = leaf / 2; n > 0; n /= 2) {
        tree->nodes[n].lightest = INT64_MAX;
        for (const struct node *c = &tree->nodes[2 * n]; c < &tree->nodes[2 * n + 2]; c++)
            take_in(tree, &tree->nodes[n], c->low, c->high, c->lightest);
    }
}

/* Hoare's selection: no point before `middle` lies above it, and none after it below. */
static void divide(struct tree *tree, int feature, int64_t first, int64_t middle, int64_t last)
{
    int64_t *order = tree->order;

    while (first < last) {
        double pivot = tree->points[order[middle]].at[feature];
        int64_t i = first, j = last;

        while (i <= j) {
            while (tree->points[order[i]].at[feature] < pivot)
                i++;
            while (tree->points[order[j]].at[feature] > pivot)
                j--;
            if (i <= j) {
                int64_t swapped = order[i];

                order[i++] = order[j];
                order[j--] = swapped;
            }
        }
        first = j < middle ? i : first;
        last = middle < i ? j : last;
    }
}

static void build(struct tree *tree, int64_t n, int64_t first, int64_t end)
{
    struct node *node = &tree->nodes[n];
    int widest = 0;

    *node = (struct node){ .first = first, .end = end };
    fit_to_points(tree, node);
    if (n >= tree->leaves) {
        for (int64_t i = first; i < end; i++)
            tree->leaf_of[tree->order[i]] = n;
        copy_points(tree, n);
        return;
    }
    for (int f = 1; f < FEATURES; f++)
        if (node->high[f] - node->low[f] > node->high[widest] - node->low[widest])
            widest = f;
    divide(tree, widest, first, (first + end) / 2, end - 1);
    build(tree, 2 * n, first, (first + end) / 2);
    build(tree, 2 * n + 1, (first + end) / 2, end);
}

static void rebuild(struct tree *tree)
{
    for (tree->leaves = 1; tree->leaves * LEAF_POINTS < tree->count;)
        tree->leaves *= 2;
    free(tree->nodes);
    tree->nodes = weir_new(struct node, 2 * tree->leaves);
    free(tree->copies);
    tree->copies = weir_need(calloc(tree->leaves * tree->varying_count + 1, sizeof(*tree->copies)));
    build(tree, 1, 0, tree->count);
}

struct tree *tree_create(struct point *points, int64_t count, bool all_features)
{
    struct tree *tree = weir_new(struct tree, 1);

    *tree = (struct tree){ points, weir_new(int64_t, count), weir_new(int64_t, count),
                           .count = count, .left = count };
    for (int64_t i = 0; i < count; i++) {
        tree->order[i] = i;
        tree->leaf_of[i] = 1;
    }
    for (int f = 0; f < FEATURES; f++) {
        bool varies = all_features;

        for (int64_t i = 1; i < count && !varies; i++)
            varies = points[i].at[f] != points[0].at[f];
        if (varies)
            tree->varying[tree->varying_count++] = f;
    }
    rebuild(tree);
    return tree;
}

void tree_destroy(struct tree *tree)
{
    free(tree->order);
    free(tree->leaf_of);
    free(tree->nodes);
    free(tree->copies);
    free(tree);
}

void tree_remove(struct tree *tree, int64_t index)
{
    int64_t leaf = tree->leaf_of[index], kept = 0;

    tree->leaf_of[index] = 0;
    if (--tree->left > tree->count / 2) {
        refit(tree, leaf);
        return;
    }
    for (int64_t i = 0; i < tree->count; i++)
        if (tree->leaf_of[tree->order[i]])
            tree->order[kept++] = tree->order[i];
    tree->count = kept;
    rebuild(tree);
}

void tree_move(struct tree *tree, int64_t index)
{
    copy_points(tree, tree->leaf_of[index]);
    refit(tree, tree->leaf_of[index]);
}

static double linkage_factor(int64_t a, int64_t b)
{
    return 2 * (double)a * (double)b / (double)(a + b);
}

static double distance_to(const struct tree *tree, const struct search *search, const double *low,
                          const double *high, int64_t weight)
{
    double sum = 0, most = 0;

    if (weight == INT64_MAX)
        return INFINITY;
    for (int i = 0; i < tree->varying_count; i++) {
        int f = tree->varying[i];
        double below = low[f] - search->centre[f], above = search->centre[f] - high[f];
        double gap = below > above ? below : above, square = (gap + fabs(gap)) * gap / 2;

        sum += square;
        most = square > most ? square : most;
    }
    if (search->weight == 0)
        return most;
    return sum * linkage_factor(search->weight, weight);
}

static void search_leaf(const struct tree *tree, struct search *search, int64_t leaf)
{
    const struct node *node = &tree->nodes[leaf];
    double sums[LEAF_POINTS] = { 0 };

    for (int i = 0; i < tree->varying_count; i++) {
        const double *row = tree->copies[(leaf - tree->leaves) * tree->varying_count + i];
        double centre = search->centre[tree->varying[i]];

#pragma GCC unroll 16
        for (int at = 0; at < LEAF_POINTS; at++)
            sums[at] += (row[at] - centre) * (row[at] - centre);
    }
    /* No point whose sum is above this can be within reach, even after rounding. */
    double limit = search->reach * (1 + 1e-9) *
                   (search->weight ? 1 / linkage_factor(search->weight, node->lightest) : FEATURES);

    for (int64_t at = node->first; at < node->end; at++) {
        if (sums[at - node->first] > limit || !tree->leaf_of[tree->order[at]])
            continue;
        const struct point *p = &tree->points[tree->order[at]];
        double distance = distance_to(tree, search, p->at, p->at, p->weight);

        if (distance <= search->reach)
            search->visit(search, tree->order[at], distance);
    }
}

static void search_node(const struct tree *tree, struct search *search, int64_t n)
{
    double distances[2];

    if (n >= tree->leaves) {
        search_leaf(tree, search, n);
        return;
    }
    for (int side = 0; side < 2; side++) {
        const struct node *child = &tree->nodes[2 * n + side];

        distances[side] = distance_to(tree, search, child->low, child->high, child->lightest);
    }
    for (int turn = 0, side = distances[1] < distances[0]; turn < 2; turn++, side = !side)
        if (distances[side] <= search->reach)
            search_node(tree, search, 2 * n + side);
}

void tree_search(const struct tree *tree, struct search *search)
{
    if (tree->left > 0)
        search_node(tree, search, 1);
}
