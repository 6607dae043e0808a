/* What policies read from an observation. */
#ifndef WEIR_POOL_MEASURES_H
#define WEIR_POOL_MEASURES_H

#include "common/units.h"
#include "pool/engine/steering.h"

static inline double window_s(const struct observation *row)
{
    return (double)row->window_ns / SECOND_NS;
}

static inline double bandwidth_of(const struct observation *row)
{
    return (double)(row->tally.read_bytes + row->tally.write_bytes) / window_s(row);
}

/* Its bandwidth, as a share of its guarantee. */
static inline double use_of(const struct observation *row)
{
    return bandwidth_of(row) / (double)row->guaranteed_bytes_per_s;
}

/* It had requests under way nearly all the time. */
static inline bool is_busy(const struct observation *row)
{
    return row->busy_share > 0.8;
}

/* The bandwidth of the guests that can delay it, as a share of its guarantee. */
static inline double guests_use(const struct observation *row)
{
    return (double)row->tally.beside_bytes / window_s(row) / (double)row->guaranteed_bytes_per_s;
}

/* A sum's mean over the window's requests; 0 without any. */
static inline double per_request(const struct observation *row, int64_t sum)
{
    return (double)sum / (double)max64(row->tally.requests, 1);
}

/* An offer of so many of its home channels. */
static inline int64_t offer_of(const struct observation *row, int64_t channels)
{
    return row->guaranteed_bytes_per_s / row->home_channels * channels;
}

#endif
