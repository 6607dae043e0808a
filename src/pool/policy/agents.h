/* A PPO agent for each volume. They begin as copies of one model, and each fine-tunes its own. A
 * scheme says what they see, what they may do and what they are paid. */
#ifndef WEIR_POOL_AGENTS_H
#define WEIR_POOL_AGENTS_H

#include "pool/policy/model.h"
#include "pool/policy/policy.h"

/* One window, as a scheme sees it. The arrays have an item for each row. */
struct round {
    const struct model *model;
    const struct agent_options *options;
    const struct observation *rows;
    int count;
    void *memories;         /* of `memory_bytes` each; zeros for a newcomer */
    struct sample *samples; /* on entry to `perceive`, still those of the last round */
    double *rewards;        /* for the window that has ended */
};

struct scheme {
    struct brain_shape shape;
    int64_t window_ns;
    double discount;
    int tuning_period, tuning_samples; /* in windows */
    double homesickness;    /* the share of the way back to the model, after each fine-tuning */
    double exploring_share; /* of its choices outside training; the others are the likeliest */
    size_t memory_bytes;
    /* Optional: shapes an untrained actor. */
    void (*prime)(struct network *actor);
    /* Fills in the samples' inputs, and the rewards. */
    void (*perceive)(const struct round *round);
    /* Turns the samples' choices into actions. */
    void (*act)(const struct round *round, struct action *actions);
};

/* Copies the model. */
struct policy *agents_create(const struct scheme *scheme, const struct policy_setup *setup,
                             const struct model *model);

/* For training: hands over each sample when its reward is known. `index` is its volume's row. */
void agents_record(struct policy *agents,
                   void (*record)(void *recorder, int index, const struct sample *sample),
                   void *recorder);

#endif
