/* One run of agents in a pool that is drawn at random. */
#ifndef WEIR_POOL_EPISODE_H
#define WEIR_POOL_EPISODE_H

#include "pool_lab/train/training.h"

enum {
    EPISODE_TENANTS = 8
};

struct episode {
    const struct training *training;
    const struct model *model;
    uint64_t seed;
    /* episode_play sets the rest; the caller frees the trails. */
    WEIR_ARRAY(struct sample) trails[EPISODE_TENANTS];
    struct lesson lesson;
};

/* From the curriculum, or from the training's own tenants. */
struct tenant episode_tenant(const struct training *training, enum tenant_kind kind,
                             struct random_stream *stream);

int episode_play(struct episode *episode, struct weir_error *err);

#endif
