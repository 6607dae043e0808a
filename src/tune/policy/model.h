/* Gradient-boosted trees, for reads and for writes, that give the probability of a gain. */
#ifndef WEIR_TUNE_POLICY_MODEL_H
#define WEIR_TUNE_POLICY_MODEL_H

#include "tune/policy/features.h"

/* DIAL's: a gain is a throughput above this ratio, and it is expected above this probability. */
#define MODEL_GAIN 1.15
#define MODEL_THRESHOLD 0.8

enum {
    TREE_LEAF = -1
};

/* Children come after their parent, and are counted from the tree's root. */
struct tree_node {
    int32_t feature, below, above;
    float value; /* a threshold, or a leaf's log odds */
};

typedef WEIR_ARRAY(struct tree_node) tree;
typedef WEIR_ARRAY(tree) forest;

/* Start from { 0 }. */
struct model {
    forest forests[WAYS];
};

double model_probability(const struct model *model, const struct features *features);

/* Leaves the model alone if it fails. */
int model_load(struct model *model, const char *path, struct weir_error *err);
int model_save(const struct model *model, const char *path, struct weir_error *err);
void model_release(struct model *model);

#endif
