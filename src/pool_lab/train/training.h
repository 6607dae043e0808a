/* Pre-training an agent in the simulator, on workloads drawn at random. It never sees a preset, or
 * a trace that it was not given. The same settings give the same model, on any number of threads.
 */
#ifndef WEIR_POOL_TRAINING_H
#define WEIR_POOL_TRAINING_H

#include "pool/policy/model.h"
#include "pool/sim/simulation.h"

struct training {
    uint64_t seed;
    int64_t iterations; /* in all; the rate and the exploration fall towards the last */
    int threads;
    struct agent_options options;
    /* Optional: tenants that take half of the places of their kind, such as a site's traces. */
    const struct tenant *tenants;
    int tenant_count;
    bool only_these;  /* they take all those places */
    bool fine_tuning; /* a low, constant rate and no bonus for entropy, in place of the schedule */
};

/* One iteration's means, over its episodes. */
struct lesson {
    double reward, entropy;
    double utilization, late_share;
    double cuts_per_minute; /* by the guard, of a volume with a target */
};

/* Goes on from `model->iterations` by one. */
int training_step(const struct training *training, struct model *model, struct optimiser *optimiser,
                  struct lesson *lesson, struct weir_error *err);

/* All that are left, with a fresh optimiser. To fine-tune, set `fine_tuning`, and set
 * `model->iterations` to 0 first. */
int training_run(const struct training *training, struct model *model, struct weir_error *err);

#endif
