/* The loop of probe, decide and apply over all devices of a node. It has no clock of its own, so
 * the daemon and the simulator run the same one. */
#ifndef WEIR_TUNE_TUNER_H
#define WEIR_TUNE_TUNER_H

#include "tune/budget.h"
#include "tune/period.h"
#include "tune/target.h"

/* One that is, or has been, mounted. */
struct mounted_filesystem {
    struct filesystem_name name;
    const struct site_bounds *bounds;      /* NULL: it is not tuned, and its files are not read */
    struct work transfers[WAYS], metadata; /* since the start */
    struct period period;
    struct work_history history;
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
    /* A period of the experiment, or a part of one, that had work. */
    void (*period)(void *self, const char *filesystem, const struct period *period);
};

/* Fill in the first four, and leave the rest zero. All pointers are borrowed. */
struct tuner {
    const struct node *node;
    const struct tuner_config *config;
    const struct model *model;
    struct tuner_hooks hooks;
    bool paused; /* its owner's to set; the next tick then gives all settings back */
    WEIR_ARRAY(struct target) targets;
    WEIR_ARRAY(struct mounted_filesystem) filesystems;
    WEIR_ARRAY(struct tuner_change {
        struct target *target;
        struct decision decision;
    })
    changes;
    struct budgets budgets;
    struct random_stream random;
    int64_t ticks, scanned_ns, period;
    bool unsaved;
};

/* `now_ns` is monotonic. `tick` counts intervals on the wall clock. */
void tuner_tick(struct tuner *tuner, int64_t now_ns, int64_t tick);

/* Gives all settings back, and starts afresh, under a configuration that may have changed since.
 * Returns how many devices refused. */
int tuner_restore(struct tuner *tuner, const char *reason);
bool tuner_has_changes(const struct tuner *tuner);

/* Hands on what the period has had so far. */
void tuner_flush_period(struct tuner *tuner);
void tuner_release(struct tuner *tuner);

#endif
