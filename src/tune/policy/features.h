/* What the model sees: an OSC's metrics over two intervals, and a candidate setting. */
#ifndef WEIR_TUNE_POLICY_FEATURES_H
#define WEIR_TUNE_POLICY_FEATURES_H

#include "tune/client/traffic.h"

enum metric {
    METRIC_RATE,
    METRIC_FILL,
    METRIC_SLOT_USE,
    METRIC_LATENCY,
    METRIC_BACKLOG,
    METRIC_DIRTY_USE,
    METRICS
};

/* The metrics of this interval and of the one before come first. */
enum feature {
    FEATURE_RPC_KIB = 2 * METRICS,
    FEATURE_SHARE,
    FEATURE_QUEUEING,
    FEATURE_LIMIT_KIB,
    FEATURE_SLOTS,
    FEATURE_SIZE_STEP,
    FEATURE_SLOT_STEP,
    FEATURE_WINDOW_STEP,
    FEATURE_SIZE_ROOM,
    FEATURE_SLOT_ROOM,
    FEATURES
};

extern const char *const feature_names[FEATURES];

/* All are finite. */
struct features {
    enum way way; /* that moved more bytes, and that the metrics are of */
    float of[FEATURES];
};

struct features features_of(const struct traffic *now, const struct traffic *previous);
void features_set_candidate(struct features *features, int64_t rpc_bytes, int64_t in_flight);

#endif
