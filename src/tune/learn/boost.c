#include "tune/learn/boost.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <xgboost/c_api.h>

#include "common/fail.h"

enum {
    TREES = 60
};

/* With a base score of one half the leaves alone add up to the log odds, in every release. One
 * thread and the exact method make the result repeat. */
static const char *const PARAMETERS[][2] = {
    { "objective", "binary:logistic" },
    { "base_score", "0.5" },
    { "max_depth", "5" },
    { "eta", "0.2" },
    { "min_child_weight", "2" },
    { "tree_method", "exact" },
    { "nthread", "1" },
    { "verbosity", "0" },
};

struct fit {
    WEIR_ARRAY(float) values, labels;
    DMatrixHandle matrix;
    BoosterHandle booster;
};

static bool is_taught(const struct labelled *sample, enum way way)
{
    return sample->features.way == way && !sample->held_out;
}

static bool train(struct fit *fit)
{
    bst_ulong rows = fit->labels.count;
    bool fine = XGDMatrixCreateFromMat(fit->values.at, rows, FEATURES, NAN, &fit->matrix) == 0 &&
                XGDMatrixSetFloatInfo(fit->matrix, "label", fit->labels.at, rows) == 0 &&
                XGBoosterCreate(&fit->matrix, 1, &fit->booster) == 0;

    for (int i = 0; i < WEIR_COUNT_OF(PARAMETERS) && fine; i++)
        fine = XGBoosterSetParam(fit->booster, PARAMETERS[i][0], PARAMETERS[i][1]) == 0;
    for (int round = 0; round < TREES && fine; round++)
        fine = XGBoosterUpdateOneIter(fit->booster, round, fit->matrix) == 0;
    return fine;
}

static double item(const json_t *exported, const char *column, size_t at)
{
    return json_number_value(json_array_get(json_object_get(exported, column), at));
}

/* A leaf has no children, and its value where a split has its threshold. */
static void take_trees(const char *text, size_t length, forest *trees)
{
    json_t *document = json_loadb(text, length, 0, NULL), *list = NULL;

    json_unpack(document, "{s{s{s{so}}}}", "learner", "gradient_booster", "model", "trees", &list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *exported = json_array_get(list, i);
        tree *t = weir_push(trees);

        for (size_t at = 0; at < json_array_size(json_object_get(exported, "left_children"));
             at++) {
            struct tree_node node = { TREE_LEAF,
                                      .value = (float)item(exported, "split_conditions", at) };

            if (item(exported, "left_children", at) >= 0) {
                node.feature = (int)item(exported, "split_indices", at);
                node.below = (int)item(exported, "left_children", at);
                node.above = (int)item(exported, "right_children", at);
            }
            *weir_push(t) = node;
        }
    }
    json_decref(document);
}

static int export(const struct fit *fit, struct model *model, const sample_list *samples,
                  enum way way, struct weir_error *err)
{
    const float *expected;
    const char *text;
    bst_ulong length;

    if (XGBoosterSaveModelToBuffer(fit->booster, "{\"format\": \"json\"}", &length, &text) != 0)
        return weir_fail(err, -EIO, "XGBoost cannot export: %.300s", XGBGetLastError());
    take_trees(text, length, &model->forests[way]);
    if (XGBoosterPredict(fit->booster, fit->matrix, 0, 0, 0, &length, &expected) != 0)
        return weir_fail(err, -EIO, "XGBoost cannot predict: %.300s", XGBGetLastError());
    WEIR_EACH (sample, samples)
        if (is_taught(sample, way) &&
            fabs(model_probability(model, &sample->features) - *expected++) > 1e-4)
            return weir_fail(err, -EPROTO,
                             "this XGBoost's exported trees do not give its own predictions");
    return 0;
}

int boost_fit(struct model *model, const sample_list *samples, enum way way, struct weir_error *err)
{
    struct fit fit = { 0 };

    WEIR_EACH (sample, samples) {
        if (!is_taught(sample, way))
            continue;
        *weir_push(&fit.labels) = sample->gained;
        for (int i = 0; i < FEATURES; i++)
            *weir_push(&fit.values) = sample->features.of[i];
    }
    int rc = train(&fit) ? export(&fit, model, samples, way, err)
                         : weir_fail(err, -EIO, "XGBoost cannot train: %.300s", XGBGetLastError());

    if (fit.booster)
        XGBoosterFree(fit.booster);
    if (fit.matrix)
        XGDMatrixFree(fit.matrix);
    free(fit.values.at);
    free(fit.labels.at);
    return rc;
}
