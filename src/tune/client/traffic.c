#include "tune/client/traffic.h"

#include "common/units.h"

/* So that sums over many intervals and OSCs cannot overflow. No real interval comes near it. */
#define LARGEST_STEP (INT64_C(1) << 46)

static bool take_step(int64_t from, int64_t to, int64_t *step)
{
    *step = to - from;
    return *step >= 0 && *step < LARGEST_STEP;
}

bool traffic_between(const struct reading *start, const struct reading *end, double seconds,
                     int64_t page_bytes, struct traffic *traffic)
{
    const struct counters *a = &start->counters, *b = &end->counters;
    int64_t ahead_pages = 0;
    bool sound = seconds > 0 && a->start_seconds == b->start_seconds &&
                 start->generation == end->generation &&
                 take_step(start->read_ahead_pages, end->read_ahead_pages, &ahead_pages);
    struct traffic t = {
        .seconds = seconds,
        .read_ahead_bytes = sound ? ahead_pages * page_bytes : 0,
        .probes = 1,
        .slots = end->setting.of[KNOB_IN_FLIGHT] + 1,
        .rpc_limit_bytes = end->setting.of[KNOB_PAGES] * page_bytes,
        .dirty_bytes = end->dirty_bytes,
        .dirty_limit_bytes =
            min64(end->setting.of[KNOB_DIRTY] * MIB, end->dirty_bytes + end->grant_bytes),
    };

    for (int way = 0; way < WAYS; way++) {
        sound = take_step(a->bytes[way], b->bytes[way], &t.bytes[way]) &&
                take_step(a->rpcs[way], b->rpcs[way], &t.rpcs[way]) &&
                take_step(a->rpc_us[way], b->rpc_us[way], &t.rpc_us[way]) && sound;
        t.fastest_us[way] = b->fastest_us[way];
        t.in_flight += max64(end->in_flight[way], 0);
        t.pending_bytes[way] = max64(end->pending_pages[way], 0) * page_bytes;
    }
    t.most_in_flight = t.in_flight;
    t.full_slot_probes = t.in_flight >= t.slots;
    t.full_cache_probes = t.dirty_bytes >= end->setting.of[KNOB_DIRTY] * MIB * 85 / 100;
    *traffic = t;
    return sound;
}

void traffic_append(struct traffic *sum, const struct traffic *later)
{
    struct traffic both = *later;

    both.seconds += sum->seconds;
    for (int way = 0; way < WAYS; way++) {
        both.bytes[way] += sum->bytes[way];
        both.rpcs[way] += sum->rpcs[way];
        both.rpc_us[way] += sum->rpc_us[way];
    }
    both.read_ahead_bytes += sum->read_ahead_bytes;
    both.probes += sum->probes;
    both.full_slot_probes += sum->full_slot_probes;
    both.full_cache_probes += sum->full_cache_probes;
    both.most_in_flight = max64(both.most_in_flight, sum->most_in_flight);
    *sum = later->probes > 0 ? both : *sum;
}

void traffic_add_reads(struct traffic *mount, const struct traffic *osc)
{
    if (osc->rpcs[WAY_READ] == 0)
        return;
    mount->bytes[WAY_READ] += osc->bytes[WAY_READ];
    mount->rpcs[WAY_READ] += osc->rpcs[WAY_READ];
    mount->rpc_us[WAY_READ] += osc->rpc_us[WAY_READ];
    mount->fastest_us[WAY_READ] = max64(mount->fastest_us[WAY_READ], osc->fastest_us[WAY_READ]);
    mount->slots += osc->slots;
    mount->in_flight += osc->in_flight;
    mount->full_slot_probes |= osc->full_slot_probes;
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
    return traffic_mean_in_flight(traffic) >= 0.75 * (double)traffic->slots ||
           2 * traffic->full_slot_probes >= max64(traffic->probes, 1);
}
