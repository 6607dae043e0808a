#include "tune/policy/measurement.h"

#include <math.h>

struct measurement measurement_start(const struct situation *s, const struct setting *setting)
{
    const struct traffic *now = s->now;
    struct measurement m = { .old_rpcs = now->in_flight,
                             .old_latency_seconds = traffic_latency(now) };

    /* Queued data keeps the RPC size that it was queued with, unless the new one is larger. */
    if (setting->of[KNOB_PAGES] < s->current.of[KNOB_PAGES])
        m.old_bytes = now->pending_bytes[WAY_READ] + now->pending_bytes[WAY_WRITE] +
                      now->in_flight * (int64_t)traffic_rpc_bytes(now);
    return m;
}

bool measurement_advance(struct measurement *m, const struct traffic *interval)
{
    if (m->settled) {
        traffic_append(&m->measured, interval);
        return measurement_suffices(&m->measured);
    }
    m->old_rpcs -= traffic_rpcs(interval);
    m->old_bytes -= interval->bytes[WAY_READ] + interval->bytes[WAY_WRITE];
    m->old_latency_seconds = fmax(m->old_latency_seconds, traffic_latency(interval));
    m->settled = m->old_rpcs <= 0 && m->old_bytes <= 0;
    return false;
}

/* Only whole RPCs are counted, so few of them make a coarse figure; but time is limited too. */
bool measurement_suffices(const struct traffic *traffic)
{
    int64_t rpcs = traffic_rpcs(traffic) + traffic->metadata_rpcs;

    return traffic->probes >= 2 && traffic->seconds >= 4 * traffic_latency(traffic) &&
           (rpcs >= 32 || (rpcs >= 4 && traffic->seconds >= 3));
}
