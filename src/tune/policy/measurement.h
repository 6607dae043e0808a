/* Measuring a setting: first the work that was queued under the old one must drain. */
#ifndef WEIR_TUNE_POLICY_MEASUREMENT_H
#define WEIR_TUNE_POLICY_MEASUREMENT_H

#include "tune/policy/situation.h"

struct measurement {
    int64_t old_rpcs, old_bytes; /* still to drain */
    bool settled;
    double old_latency_seconds; /* the highest, up to the end of the drain */
    struct traffic measured;
};

/* For a change from the situation's setting to `setting`. */
struct measurement measurement_start(const struct situation *situation,
                                     const struct setting *setting);

/* Takes the next interval. True once enough is measured. */
bool measurement_advance(struct measurement *m, const struct traffic *interval);

/* Whether its throughput can be compared with another's. */
bool measurement_suffices(const struct traffic *traffic);

#endif
