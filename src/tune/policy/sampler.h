/* The policy of `collect`: settings drawn at random, each held until it is measured. */
#ifndef WEIR_TUNE_POLICY_SAMPLER_H
#define WEIR_TUNE_POLICY_SAMPLER_H

#include "sim/random.h"
#include "tune/policy/measurement.h"

/* Under real jobs, draws stay near the original setting and stop below a floor. */
struct sampler_floor {
    double share; /* of the throughput under the original setting */
    double rate;  /* in bytes a second */
};

/* Start from { 0 }. */
struct sampler {
    struct measurement measurement;
    double original_rate, resting_seconds;
};

/* `floor` is NULL under a workload of our own. */
void sampler_decide(struct sampler *sampler, const struct situation *situation,
                    const struct sampler_floor *floor, struct random_stream *random,
                    struct decision *decision);

#endif
