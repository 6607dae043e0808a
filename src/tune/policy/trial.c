#include "tune/policy/trial.h"

#include <math.h>

struct trial trial_start(const struct situation *s, const struct setting *setting)
{
    const struct traffic *now = s->now;
    struct trial trial = { .old_rpcs = now->in_flight,
                           .old_latency_seconds = traffic_latency(now) };

    /* Queued data keeps the RPC size that it was queued with, unless the new one is larger. */
    if (setting->of[KNOB_PAGES] < s->current.of[KNOB_PAGES])
        trial.old_bytes = now->pending_bytes[WAY_READ] + now->pending_bytes[WAY_WRITE] +
                          now->in_flight * (int64_t)traffic_rpc_bytes(now);
    return trial;
}

bool trial_advance(struct trial *trial, const struct traffic *interval)
{
    if (trial->settled) {
        traffic_append(&trial->measured, interval);
        return trial_suffices(&trial->measured);
    }
    trial->old_rpcs -= traffic_rpcs(interval);
    trial->old_bytes -= interval->bytes[WAY_READ] + interval->bytes[WAY_WRITE];
    trial->old_latency_seconds = fmax(trial->old_latency_seconds, traffic_latency(interval));
    trial->settled = trial->old_rpcs <= 0 && trial->old_bytes <= 0;
    return false;
}

/* Only whole RPCs are counted, so few of them make a coarse figure; but time is limited too. */
bool trial_suffices(const struct traffic *traffic)
{
    int64_t rpcs = traffic_rpcs(traffic);

    return traffic->probes >= 2 && traffic->seconds >= 2 * traffic_latency(traffic) &&
           (rpcs >= 32 || (rpcs >= 4 && traffic->seconds >= 3));
}
