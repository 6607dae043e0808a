/* What the node may add to its devices' original settings, and what that leaves to one device. */
#ifndef WEIR_TUNE_BUDGET_H
#define WEIR_TUNE_BUDGET_H

#include "tune/config.h"
#include "tune/target.h"

struct budgets {
    int64_t spare[BUDGETS];
    int64_t rpc_share; /* of each device that wants more in flight, or holds more */
    bool is_short;     /* one cannot get half of that */
};

struct budgets budgets_count(const struct tuner_config *config, const struct target *targets,
                             int64_t count);

/* Of the target's knobs, as of now. */
struct bounds budgets_bound(const struct budgets *budgets, const struct target *target,
                            struct bounds bounds);

/* Lowers a setting that holds more than its share, if others go short. */
bool budgets_reclaim(const struct budgets *budgets, const struct target *target,
                     const struct bounds *bounds, struct setting *setting);

/* Takes what a change would add. */
void budgets_spend(struct budgets *budgets, const struct target *target, struct setting wanted,
                   int64_t page_bytes);

#endif
