#include "tune/policy/congestion.h"

#include <math.h>

#include "common/units.h"

/* Both memories creep up, so that a server that has changed is tried again. */
#define DOUBLING_SECONDS 300.0
#define QUEUEING_FACTOR 2.0
#define EASED_SHARE 0.7

static int size_class(const struct traffic *traffic)
{
    double half_octaves = 2 * log2(fmax(traffic_rpc_bytes(traffic) / (4 * KIB), 1));

    return (int)fmin(round(half_octaves), SIZE_CLASSES - 1);
}

void congestion_advance(struct congestion *c, const struct situation *s)
{
    float *floor = &c->floor_seconds[traffic_way(s->now)][size_class(s->now)];
    double latency = traffic_latency(s->now), creep = exp2(s->now->seconds / DOUBLING_SECONDS);

    c->saturated_seconds = fmin(c->saturated_seconds * creep, 1e6);
    if (traffic_rpcs(s->now) == 0)
        return;
    *floor = (float)(*floor > 0 ? fmin(*floor * creep, latency) : latency);
    c->slow_intervals = latency > s->latency_limit_seconds ? c->slow_intervals + 1 : 0;
}

double congestion_factor(const struct congestion *c, const struct traffic *traffic)
{
    double floor = c->floor_seconds[traffic_way(traffic)][size_class(traffic)];

    return floor > 0 ? traffic_latency(traffic) / floor : 1;
}

bool congestion_is_saturated(const struct congestion *c, const struct traffic *traffic)
{
    return congestion_factor(c, traffic) > QUEUEING_FACTOR ||
           (c->saturated_seconds > 0 &&
            traffic_latency(traffic) > EASED_SHARE * c->saturated_seconds);
}

bool congestion_is_slow(const struct situation *s, const struct traffic *traffic)
{
    return traffic_latency(traffic) >
           fmax(s->latency_limit_seconds / 5,
                QUEUEING_FACTOR * (double)traffic->fastest_us[traffic_way(traffic)] / 1e6);
}
