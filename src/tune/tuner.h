/* The loop of probe, decide and apply over all devices of a node. It has no clock of its own, so
 * the daemon and the simulator run the same one. */
#ifndef WEIR_TUNE_TUNER_H
#define WEIR_TUNE_TUNER_H

#include "tune/target.h"

enum policy {
    POLICY_WEIR,
    POLICY_DIAL,
    POLICY_RANDOM,
    POLICY_NONE
};

struct tuner_config {
    int policy;
    int64_t interval_ns, latency_limit_ns, budget_bytes;
    struct bounds bounds;
    bool dry_run;
    const struct sampler_floor *floor;
    int64_t seed;
};

struct tuner;

/* Each is optional. */
struct tuner_hooks {
    void *self;
    /* Stores the claims. If it fails, no knob is written. */
    int (*save)(void *self, const struct tuner *tuner);
    /* `from` is the setting before it; the target's claim has the one after. */
    void (*note)(void *self, const struct target *target, const struct setting *from,
                 const struct decision *decision);
    void (*warn)(void *self, const struct target *target, const char *text);
    void (*sample)(void *self, const struct sample *sample);
};

/* Fill in the first four, and leave the rest zero. All pointers are borrowed. */
struct tuner {
    const struct node *node;
    const struct tuner_config *config;
    const struct model *model;
    struct tuner_hooks hooks;
    WEIR_ARRAY(struct target) targets;
    WEIR_ARRAY(struct tuner_change {
        struct target *target;
        struct decision decision;
    })
    changes;
    struct random_stream random;
    int64_t ticks, scanned_ns, spare_mb;
    bool unsaved;
};

/* The values that the options start from. */
#define TUNER_INTERVAL "500ms"
#define TUNER_LATENCY_LIMIT "1s"
#define TUNER_BUDGET "1G"

/* `now_ns` is monotonic. `tick` counts intervals on the wall clock. */
void tuner_tick(struct tuner *tuner, int64_t now_ns, int64_t tick);

/* Gives all settings back, and starts afresh. Returns how many devices refused. */
int tuner_restore(struct tuner *tuner, const char *reason);
void tuner_release(struct tuner *tuner);

#endif
