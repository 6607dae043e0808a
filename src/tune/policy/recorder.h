/* Turns changes of the RPC knobs, under any policy, into labelled samples. */
#ifndef WEIR_TUNE_POLICY_RECORDER_H
#define WEIR_TUNE_POLICY_RECORDER_H

#include "tune/policy/measurement.h"

struct sample {
    struct features features;
    float ratio; /* of the throughput after the change to that before */
};

/* Start from { 0 }. */
struct recorder {
    bool pending;
    struct features features;
    double rate_before;
    struct measurement measurement;
};

/* Takes every busy interval. True if that completes a sample. */
bool recorder_advance(struct recorder *recorder, const struct traffic *interval,
                      struct sample *sample);

/* Takes every change. True if it ends the measurement of the one before, and that gave a sample. */
bool recorder_change(struct recorder *recorder, const struct situation *situation,
                     const struct setting *setting, struct sample *sample);

#endif
