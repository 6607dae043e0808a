/* How two stretches of one device's traffic differ. */
#ifndef WEIR_TUNE_POLICY_CONTRAST_H
#define WEIR_TUNE_POLICY_CONTRAST_H

#include "tune/client/traffic.h"

/* In throughput; 0 is none. */
double contrast_gain(const struct traffic *after, const struct traffic *before);

/* What one RPC more or less does to a gain. */
double contrast_doubt(const struct traffic *a, const struct traffic *b);

/* A ratio. */
double contrast_latency(const struct traffic *after, const struct traffic *before);

/* Whether they differ in a way that no setting explains. */
bool contrast_is_other_phase(const struct traffic *a, const struct traffic *b);

#endif
