#include "tune/client/traffic.h"

#include "common/units.h"

/* So that sums over many intervals and OSCs cannot overflow. No real interval comes near it. */
#define LARGEST_STEP (INT64_C(1) << 46)
#define FULL_SHARE 0.75

static bool take_step(int64_t from, int64_t to, int64_t *step)
{
    *step = to - from;
    return *step >= 0 && *step < LARGEST_STEP;
}

static bool take_calls(const struct reading *start, const struct reading *end, int64_t page_bytes,
                       struct traffic *t)
{
    const struct counters *a = &start->counters, *b = &end->counters;
    int64_t ahead_pages;

    for (int way = 0; way < WAYS; way++)
        if (!take_step(a->bytes[way], b->bytes[way], &t->calls.bytes[way]) ||
            !take_step(a->rpcs[way], b->rpcs[way], &t->calls.transfers[way]))
            return false;
    if (!take_step(start->read_ahead_pages, end->read_ahead_pages, &ahead_pages))
        return false;
    t->read_ahead_bytes = ahead_pages * page_bytes;
    return take_step(start->read_ahead_misses, end->read_ahead_misses, &t->calls.misses) &&
           take_step(a->opens, b->opens, &t->calls.opens) &&
           take_step(a->getattrs, b->getattrs, &t->calls.getattrs) &&
           take_step(a->metadata_calls, b->metadata_calls, &t->calls.metadata);
}

static bool take_metadata(const struct reading *start, const struct reading *end, struct traffic *t)
{
    const struct counters *a = &start->counters, *b = &end->counters;
    int64_t rpcs, us, upkeep_rpcs, upkeep_us, modifying,
        modify_slots = end->setting.of[KNOB_MODIFY];

    if (!take_step(a->rpcs[WAY_READ], b->rpcs[WAY_READ], &rpcs) ||
        !take_step(a->rpc_us[WAY_READ], b->rpc_us[WAY_READ], &us) ||
        !take_step(a->upkeep_rpcs, b->upkeep_rpcs, &upkeep_rpcs) ||
        !take_step(a->upkeep_us, b->upkeep_us, &upkeep_us) ||
        !take_step(start->modify_rpcs, end->modify_rpcs, &modifying))
        return false;
    /* The counters are not read at one instant. */
    rpcs = max64(0, rpcs - upkeep_rpcs);
    us = max64(0, us - upkeep_us);
    t->bytes[WAY_WRITE] = t->rpcs[WAY_WRITE] = modifying = min64(modifying, rpcs);
    t->bytes[WAY_READ] = t->rpcs[WAY_READ] = rpcs - modifying;
    t->rpc_us[WAY_WRITE] = (int64_t)((double)us * (double)modifying / (double)max64(rpcs, 1));
    t->rpc_us[WAY_READ] = us - t->rpc_us[WAY_WRITE];
    t->full_modify_probes =
        modify_slots > 0 &&
        (end->modify_in_flight >= modify_slots ||
         (double)t->rpc_us[WAY_WRITE] / 1e6 >= FULL_SHARE * (double)modify_slots * t->seconds);
    t->slots = t->full_modify_probes ? modify_slots : end->setting.of[KNOB_IN_FLIGHT];
    return true;
}

static bool take_transfers(const struct reading *start, const struct reading *end,
                           int64_t page_bytes, struct traffic *t)
{
    const struct counters *a = &start->counters, *b = &end->counters;
    int64_t dirty_limit_bytes = end->setting.of[KNOB_DIRTY] * MIB;

    t->slots = end->setting.of[KNOB_IN_FLIGHT] + 1;
    t->rpc_limit_bytes = end->setting.of[KNOB_PAGES] * page_bytes;
    t->dirty_bytes = end->dirty_bytes;
    t->dirty_limit_bytes = min64(dirty_limit_bytes, end->dirty_bytes + end->grant_bytes);
    t->full_cache_probes = t->dirty_bytes >= dirty_limit_bytes * 85 / 100;
    for (int way = 0; way < WAYS; way++) {
        t->pending_bytes[way] = max64(end->pending_pages[way], 0) * page_bytes;
        if (!take_step(a->bytes[way], b->bytes[way], &t->bytes[way]) ||
            !take_step(a->rpcs[way], b->rpcs[way], &t->rpcs[way]) ||
            !take_step(a->rpc_us[way], b->rpc_us[way], &t->rpc_us[way]))
            return false;
    }
    return true;
}

bool traffic_between(enum device_kind kind, const struct reading *start, const struct reading *end,
                     double seconds, int64_t page_bytes, struct traffic *t)
{
    *t = (struct traffic){ seconds, kind, .probes = 1 };
    for (int way = 0; way < WAYS; way++) {
        t->fastest_us[way] = kind == DEVICE_MOUNT ? 0 : end->counters.fastest_us[way];
        t->most_in_flight = t->in_flight += max64(end->in_flight[way], 0);
    }
    bool sound = kind == DEVICE_OSC   ? take_transfers(start, end, page_bytes, t)
                 : kind == DEVICE_MDC ? take_metadata(start, end, t)
                                      : take_calls(start, end, page_bytes, t);

    t->full_slot_probes = t->slots > 0 && t->in_flight >= t->slots;
    return sound && seconds > 0 && start->generation == end->generation &&
           start->counters.start_seconds == end->counters.start_seconds;
}

void traffic_append(struct traffic *sum, const struct traffic *later)
{
    struct traffic both = *later;

    both.seconds += sum->seconds;
    for (int way = 0; way < WAYS; way++) {
        both.bytes[way] += sum->bytes[way];
        both.rpcs[way] += sum->rpcs[way];
        both.rpc_us[way] += sum->rpc_us[way];
        both.calls.bytes[way] += sum->calls.bytes[way];
        both.calls.transfers[way] += sum->calls.transfers[way];
    }
    both.calls.opens += sum->calls.opens;
    both.calls.getattrs += sum->calls.getattrs;
    both.calls.metadata += sum->calls.metadata;
    both.calls.misses += sum->calls.misses;
    both.metadata_rpcs += sum->metadata_rpcs;
    both.metadata_us += sum->metadata_us;
    both.full_modify_probes += sum->full_modify_probes;
    both.read_ahead_bytes += sum->read_ahead_bytes;
    both.probes += sum->probes;
    both.full_slot_probes += sum->full_slot_probes;
    both.full_cache_probes += sum->full_cache_probes;
    both.most_in_flight = max64(both.most_in_flight, sum->most_in_flight);
    *sum = later->probes > 0 ? both : *sum;
}

void traffic_add_to_mount(struct traffic *mount, const struct traffic *part)
{
    mount->metadata_rpcs += part->kind == DEVICE_MDC ? traffic_rpcs(part) : part->metadata_rpcs;
    mount->metadata_us += part->kind == DEVICE_MDC
                              ? part->rpc_us[WAY_READ] + part->rpc_us[WAY_WRITE]
                              : part->metadata_us;
    mount->fastest_metadata_us =
        max64(mount->fastest_metadata_us,
              part->kind == DEVICE_MDC ? part->fastest_us[WAY_READ] : part->fastest_metadata_us);
    if (part->kind == DEVICE_MDC || part->rpcs[WAY_READ] == 0)
        return;
    mount->bytes[WAY_READ] += part->bytes[WAY_READ];
    mount->rpcs[WAY_READ] += part->rpcs[WAY_READ];
    mount->rpc_us[WAY_READ] += part->rpc_us[WAY_READ];
    mount->fastest_us[WAY_READ] = max64(mount->fastest_us[WAY_READ], part->fastest_us[WAY_READ]);
    mount->slots += part->slots;
    mount->in_flight += part->in_flight;
    mount->full_slot_probes |= part->full_slot_probes;
}

struct traffic traffic_of_metadata(const struct traffic *mount)
{
    return (struct traffic){ mount->seconds, DEVICE_MDC, .rpcs = { mount->metadata_rpcs },
                             .rpc_us = { mount->metadata_us },
                             .fastest_us = { mount->fastest_metadata_us } };
}

enum way traffic_way(const struct traffic *traffic)
{
    return traffic->bytes[WAY_WRITE] > traffic->bytes[WAY_READ] ? WAY_WRITE : WAY_READ;
}

static double ratio(const int64_t both[WAYS], double divisor)
{
    return divisor > 0 ? (double)(both[WAY_READ] + both[WAY_WRITE]) / divisor : 0;
}

int64_t traffic_rpcs(const struct traffic *traffic)
{
    return traffic->rpcs[WAY_READ] + traffic->rpcs[WAY_WRITE];
}

double traffic_rate(const struct traffic *traffic)
{
    return ratio(traffic->bytes, traffic->seconds);
}

double traffic_latency(const struct traffic *traffic)
{
    return ratio(traffic->rpc_us, (double)traffic_rpcs(traffic)) / 1e6;
}

double traffic_rpc_bytes(const struct traffic *traffic)
{
    return ratio(traffic->bytes, (double)traffic_rpcs(traffic));
}

double traffic_mean_in_flight(const struct traffic *traffic)
{
    return ratio(traffic->rpc_us, traffic->seconds) / 1e6;
}

bool traffic_fills_slots(const struct traffic *traffic)
{
    return traffic_mean_in_flight(traffic) >= FULL_SHARE * (double)traffic->slots ||
           2 * traffic->full_slot_probes >= max64(traffic->probes, 1);
}
