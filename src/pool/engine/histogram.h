/* Latencies, to within 1%. */
#ifndef WEIR_POOL_HISTOGRAM_H
#define WEIR_POOL_HISTOGRAM_H

#include <stdint.h>

enum {
    HISTOGRAM_STEP_BITS = 6,
    HISTOGRAM_BINS = 36 << HISTOGRAM_STEP_BITS /* to over half an hour */
};

/* Start from { 0 }. */
struct histogram {
    int64_t count;
    int64_t bins[HISTOGRAM_BINS];
};

static inline void histogram_add(struct histogram *histogram, int64_t ns)
{
    int shift = 63 - __builtin_clzll(ns | 1 << HISTOGRAM_STEP_BITS) - HISTOGRAM_STEP_BITS;
    int64_t bin = ((int64_t)shift << HISTOGRAM_STEP_BITS) + (ns >> shift);

    histogram->bins[bin < HISTOGRAM_BINS ? bin : HISTOGRAM_BINS - 1]++;
    histogram->count++;
}

/* `share` is 0.99 for the 99th percentile. 0 if the histogram is empty. */
int64_t histogram_quantile_ns(const struct histogram *histogram, double share);

#endif
