#include "pool/policy/model.h"

#include <errno.h>
#include <sys/stat.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"
#include "document/document.h"
#include "pool/policy/fleetio.h"
#include "pool/policy/residual_ppo.h"
#include "pool/policy/ssdkeeper.h"

const char *const model_names[] = { "fleetio", "weir", "ssdkeeper", NULL };

static const struct document_kind MODEL = { "weir-pool-model", 1, "model", 4 * MIB };

const struct scheme *model_scheme(enum model_kind kind)
{
    return kind == MODEL_FLEETIO ? &fleetio_scheme
           : kind == MODEL_WEIR  ? &residual_ppo_scheme
                                 : NULL;
}

static struct brain_shape model_shape(enum model_kind kind)
{
    return kind == MODEL_SSDKEEPER ? ssdkeeper_shape : model_scheme(kind)->shape;
}

struct model *model_create(enum model_kind kind, uint64_t seed)
{
    struct model *model = weir_new(struct model, 1);
    struct random_stream stream = random_seeded(seed, model_names[kind]);
    const struct scheme *scheme = model_scheme(kind);

    model->kind = kind;
    model->seed = seed;
    brain_reset(&model->brain, model_shape(kind), &stream);
    if (scheme && scheme->prime)
        scheme->prime(&model->brain.actor);
    return model;
}

static json_int_t checksum_of(const json_t *contents)
{
    char *text =
        weir_need(json_dumps(contents, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(9)));
    uint32_t sum = weir_hash_text(0, text);

    free(text);
    return sum;
}

json_t *model_to_json(const struct model *model)
{
    json_t *contents = json_pack(
        "{ss sI sI so* so so}", "policy", model_names[model->kind], "seed", (json_int_t)model->seed,
        "iterations", (json_int_t)model->iterations, "clusters",
        model->kind == MODEL_FLEETIO ? clusters_to_json(&model->clusters) : NULL, "actor",
        network_to_json(&model->brain.actor), "critic", network_to_json(&model->brain.critic));

    return json_pack("{sI so}", "checksum", checksum_of(contents), "model", contents);
}

bool model_from_json(const json_t *json, enum model_kind kind, struct model *model)
{
    struct brain_shape shape = model_shape(kind);
    json_int_t checksum, seed, iterations;
    json_t *contents, *actor, *critic;
    const char *name;

    if (json_unpack((json_t *)json, "{sI so}", "checksum", &checksum, "model", &contents) < 0 ||
        json_unpack(contents, "{ss sI sI so so}", "policy", &name, "seed", &seed, "iterations",
                    &iterations, "actor", &actor, "critic", &critic) < 0 ||
        checksum != checksum_of(contents) || strcmp(name, model_names[kind]) != 0 || iterations < 0)
        return false;
    *model = (struct model){
        .kind = kind, .seed = seed, .iterations = iterations, .brain.shape = shape
    };
    return network_from_json(actor, shape.inputs, brain_shape_outputs(shape),
                             &model->brain.actor) &&
           network_from_json(critic, shape.critic_inputs, 1, &model->brain.critic) &&
           (kind != MODEL_FLEETIO ||
            clusters_from_json(json_object_get(contents, "clusters"), &model->clusters));
}

/* Says why model_from_json refused it. */
static int refuse(const char *path, const json_t *json, enum model_kind kind,
                  struct weir_error *err)
{
    const json_t *contents = json_object_get(json, "model");
    const char *name = json_string_value(json_object_get(contents, "policy"));
    const char *wanted = model_names[kind], *cause = "damaged: it lacks a checksum or a policy";
    const json_t *checksum = json_object_get(json, "checksum");

    if (name && json_is_integer(checksum)) {
        if (json_integer_value(checksum) != checksum_of(contents))
            cause = "edited or damaged: it does not match its checksum";
        else if (strcmp(name, wanted) == 0)
            cause = "its networks or clusters are not those that this version of Weir uses";
        else
            return weir_fail(err, -EINVAL,
                             "%.200s: a model of policy %.20s, not of %s; name it %.20s.json, and "
                             "make one of %s with 'weir pool train -p %s -o DIR'",
                             path, name, wanted, name, wanted, wanted);
    }
    return weir_fail(err, -EINVAL,
                     "%.200s: %s; restore it, or make it anew with 'weir pool train -p %s -o DIR'",
                     path, cause, wanted);
}

int model_load(const char *folder, enum model_kind kind, struct model **out, struct weir_error *err)
{
    char *path = weir_print("%s/%s.json", folder, model_names[kind]);
    struct model *model = weir_new(struct model, 1);
    json_t *document;
    struct stat file;
    /* A server would wait on a pipe for ever. */
    int rc = stat(path, &file) == 0 && !S_ISREG(file.st_mode)
                 ? weir_fail(err, -EINVAL, "%.200s: not a regular file", path)
                 : document_load(&MODEL, path, &document, err);

    if (rc == 0) {
        if (!model_from_json(document, kind, model))
            rc = refuse(path, document, kind, err);
        json_decref(document);
    }
    if (rc == 0)
        *out = model;
    else
        free(model);
    free(path);
    return rc;
}

int model_save(const char *folder, const struct model *model, struct weir_error *err)
{
    char *path = weir_print("%s/%s.json", folder, model_names[model->kind]);
    int rc = document_save(&MODEL, path, model_to_json(model), err);

    free(path);
    return rc;
}
