/* The settings that Weir may change. */
#ifndef WEIR_TUNE_CLIENT_KNOB_H
#define WEIR_TUNE_CLIENT_KNOB_H

#include "tune/client/reading.h"

/* What is added to a knob, over its original value, comes out of one of the node's budgets. */
enum budget {
    BUDGET_NONE,
    BUDGET_MEMORY, /* in MiB */
    BUDGET_RPCS,
    BUDGETS
};

struct knob {
    int64_t lowest,
        highest; /* lowest is 0 if the device has no such knob, highest if it only follows */
    enum budget budget;
    bool optional; /* some releases lack it */
    bool follows;  /* Lustre may move it when an earlier one is written */
};

extern const struct knob knobs[DEVICE_KINDS][KNOBS];

#define EACH_KNOB(knob, kind)                                                                      \
    for (int(knob) = knob_from(kind, 0); (knob) < KNOBS; (knob) = knob_from(kind, (knob) + 1))

/* The device's first one from there on, or KNOBS. */
int knob_from(enum device_kind kind, int first);

bool setting_equal(const struct setting *a, const struct setting *b);

/* The RPC size times the RPCs in flight, which Lustre raises max_dirty_mb to. */
int64_t setting_window_mb(const struct setting *setting, int64_t page_bytes);

/* What `setting` takes from a budget, beyond what `base` takes. */
int64_t setting_cost(enum device_kind kind, const struct setting *setting,
                     const struct setting *base, enum budget budget);

#endif
