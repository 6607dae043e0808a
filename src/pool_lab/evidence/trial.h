/* One run of a policy, watched window by window, and perhaps with a tenant that misbehaves. */
#ifndef WEIR_POOL_TRIAL_H
#define WEIR_POOL_TRIAL_H

#include "pool/sim/simulation.h"

enum {
    TRIAL_STAGES = 6 /* of equal length, warm-up included: by default, 10 of the paper's windows */
};

/* It overrides the policy's actions. */
enum mischief {
    MISCHIEF_NONE,
    MISCHIEF_GREED,    /* the first tenant always harvests, and never lends */
    MISCHIEF_FLAPPING, /* all offers are withdrawn for 4 s in every 8 */
};

struct record {
    struct outcome *outcome; /* the caller frees it */
    int channels;
    double decision_ns; /* of this machine's CPU, for one volume in one window */
    int64_t stage_bytes[TRIAL_STAGES];
};

/* Fails unless the policy keeps that `name`, since one that falls back takes another's. */
int trial_run(const struct scenario *scenario, enum mischief mischief, const char *name,
              struct policy *policy, struct record *record, struct weir_error *err);

#endif
