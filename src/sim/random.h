/* Streams of random numbers that depend on their seed alone. */
#ifndef WEIR_SIM_RANDOM_H
#define WEIR_SIM_RANDOM_H

#include <math.h>

#include "common/hash.h"

struct random_stream {
    uint64_t state;
};

static inline struct random_stream random_seeded(uint64_t seed, const char *purpose)
{
    return (struct random_stream){ weir_hash_text(seed, purpose) };
}

/* Above 0 and below 1. */
static inline double random_uniform(struct random_stream *stream)
{
    return ((double)(weir_mix(weir_mix(++stream->state)) >> 12) + 0.5) / 0x1p52;
}

static inline int64_t random_below(struct random_stream *stream, int64_t count)
{
    return (int64_t)(random_uniform(stream) * (double)count);
}

/* Uniform in its logarithm. */
static inline double random_between(struct random_stream *stream, double low, double high)
{
    return low * pow(high / low, random_uniform(stream));
}

static inline double random_exponential(struct random_stream *stream, double mean)
{
    return -mean * log(random_uniform(stream));
}

#endif
