/* In the file, a forest is a list of trees and a tree a list of nodes: a leaf's value, or
 * [feature, threshold, below, above]. */
#include "tune/policy/model.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/fail.h"
#include "common/hash.h"
#include "common/units.h"
#include "document/document.h"

static const struct document_kind MODEL = { "weir-tune-model", 1, "model", 16 * MIB };

double model_probability(const struct model *model, const struct features *features)
{
    double odds = 0;

    WEIR_EACH (t, &model->forests[features->way]) {
        const struct tree_node *n = t->at;

        while (n->feature != TREE_LEAF)
            n = &t->at[features->of[n->feature] < n->value ? n->below : n->above];
        odds += n->value;
    }
    return 1 / (1 + exp(-odds));
}

void model_release(struct model *model)
{
    for (int way = 0; way < WAYS; way++) {
        WEIR_EACH (t, &model->forests[way])
            free(t->at);
        free(model->forests[way].at);
    }
    *model = (struct model){ 0 };
}

static json_t *checksum_of(const struct model *model)
{
    uint64_t sum = 0;
    uint32_t bits;

    for (int way = 0; way < WAYS; way++)
        WEIR_EACH (t, &model->forests[way])
            WEIR_EACH (n, t) {
                memcpy(&bits, &n->value, sizeof(bits));
                sum = weir_mix(sum + ((uint64_t)n->feature << 33 | (uint64_t)way << 32 | bits));
                sum = weir_mix(sum + ((uint64_t)n->below << 32 | (uint32_t)n->above));
            }
    return json_sprintf("%016" PRIx64, sum);
}

static json_t *list_features(void)
{
    json_t *names = json_array();

    for (int i = 0; i < FEATURES; i++)
        json_array_append_new(names, json_string(feature_names[i]));
    return names;
}

static bool take_tree(const json_t *nodes, tree *t)
{
    int count = (int)json_array_size(nodes);

    for (int at = 0; at < count; at++) {
        json_t *item = json_array_get(nodes, at);
        struct tree_node n = { .feature = TREE_LEAF };
        double value = json_number_value(item);

        if (!json_is_number(item) &&
            (json_unpack(item, "[iFii!]", &n.feature, &value, &n.below, &n.above) < 0 ||
             n.feature < 0 || n.feature >= FEATURES || min64(n.below, n.above) <= at ||
             max64(n.below, n.above) >= count))
            return false;
        if (!isfinite(n.value = (float)value))
            return false;
        *weir_push(t) = n;
    }
    return count > 0;
}

static bool has_field(const json_t *document, const char *name, json_t *expected)
{
    bool same = json_equal(json_object_get(document, name), expected);

    json_decref(expected);
    return same;
}

/* NULL, or what is wrong. */
static const char *take_model(const json_t *document, struct model *model)
{
    if (!has_field(document, "features", list_features()))
        return "its features are not those of this release";
    for (int way = 0; way < WAYS; way++) {
        const json_t *trees = json_object_get(document, way_names[way]);

        for (size_t i = 0; i < json_array_size(trees); i++)
            if (!take_tree(json_array_get(trees, i), weir_push(&model->forests[way])))
                return "a tree is malformed";
        if (model->forests[way].count == 0)
            return "it lacks the trees of one direction";
    }
    return has_field(document, "checksum", checksum_of(model)) ? NULL : "its checksum is wrong";
}

int model_load(struct model *model, const char *path, struct weir_error *err)
{
    struct model loaded = { 0 };
    json_t *document;
    int rc = document_load(&MODEL, path, &document, err);

    if (rc < 0)
        return rc;
    const char *fault = take_model(document, &loaded);

    json_decref(document);
    model_release(fault ? &loaded : model);
    if (fault)
        return weir_fail(err, -EINVAL, "%.200s: damaged model: %s; train it again", path, fault);
    *model = loaded;
    return 0;
}

int model_save(const struct model *model, const char *path, struct weir_error *err)
{
    json_t *fields =
        json_pack("{so so}", "features", list_features(), "checksum", checksum_of(model));

    for (int way = 0; way < WAYS; way++) {
        json_t *trees = json_array();

        WEIR_EACH (t, &model->forests[way]) {
            json_t *nodes = json_array();

            WEIR_EACH (n, t)
                json_array_append_new(nodes, n->feature == TREE_LEAF
                                                 ? json_real(n->value)
                                                 : json_pack("[ifii]", n->feature, (double)n->value,
                                                             n->below, n->above));
            json_array_append_new(trees, nodes);
        }
        json_object_set_new(fields, way_names[way], trees);
    }
    return document_save(&MODEL, path, fields, err);
}
