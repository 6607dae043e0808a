/* What training leaves for a policy: a file NAME.json in a folder of models. */
#ifndef WEIR_POOL_MODEL_H
#define WEIR_POOL_MODEL_H

#include <weir/error.h>

#include "pool/learn/clusters.h"
#include "pool/learn/ppo.h"

enum model_kind {
    MODEL_FLEETIO,
    MODEL_WEIR,
    MODEL_SSDKEEPER,
    MODEL_KINDS
};

/* NULL-terminated. They are the policies' names. */
extern const char *const model_names[];

/* Plain data, of some 130 KiB. */
struct model {
    enum model_kind kind;
    uint64_t seed;
    int64_t iterations;
    struct brain brain;       /* `ssdkeeper` has only an actor */
    struct clusters clusters; /* only `fleetio` has them */
};

/* NULL for one that is no agent. */
const struct scheme *model_scheme(enum model_kind kind);

/* Untrained. The caller frees it. */
struct model *model_create(enum model_kind kind, uint64_t seed);

/* With a checksum, so that damage shows. */
json_t *model_to_json(const struct model *model);
bool model_from_json(const json_t *json, enum model_kind kind, struct model *model);

/* The caller frees it. */
int model_load(const char *folder, enum model_kind kind, struct model **out,
               struct weir_error *err);
int model_save(const char *folder, const struct model *model, struct weir_error *err);

#endif
