/* What an OSC's latencies say about the queue at its server. */
#ifndef WEIR_TUNE_POLICY_CONGESTION_H
#define WEIR_TUNE_POLICY_CONGESTION_H

#include "tune/policy/situation.h"

enum {
    SIZE_CLASSES = 30 /* half octaves from 4 KiB */
};

/* Start from { 0 }. */
struct congestion {
    float floor_seconds[WAYS][SIZE_CLASSES]; /* the lowest mean latency lately; 0: none yet */
    double saturated_seconds; /* a latency at which more RPCs only queued; 0: none is known */
    int slow_intervals;       /* in a row, above the latency limit */
};

void congestion_advance(struct congestion *congestion, const struct situation *situation);

/* The latency over the floor for RPCs of that size. */
double congestion_factor(const struct congestion *congestion, const struct traffic *traffic);

/* Whether the server is known to have no room for more. */
bool congestion_is_saturated(const struct congestion *congestion, const struct traffic *traffic);

/* Whether RPCs take long, and not because the server is far away. They then likely wait behind
 * those of other clients. */
bool congestion_is_slow(const struct situation *situation, const struct traffic *traffic);

#endif
