#include "tune/policy/steering.h"

#include <math.h>

#include "common/units.h"
#include "tune/policy/dial.h"

#define UNSURE_PROBABILITY 0.25
#define LONGEST_DRAIN_SECONDS 5.0

struct outlook {
    struct trial *trial;
    const struct situation *s;
    const struct traffic *baseline;
    double latency;
    bool saturated;
    struct decision *decision;
};

static bool allowed(const struct outlook *o, enum move move)
{
    bool adds_load = move == MOVE_MORE_RPCS || move == MOVE_MORE_CACHE || move == MOVE_READ_WHOLE;

    /* Behind a standing queue, what a few clients gain is what the untuned ones lose. */
    if (!o->s->all_clients && move != MOVE_FEWER_RPCS && move != MOVE_READ_LESS &&
        congestion_is_slow(o->s, o->baseline))
        return false;
    return !(adds_load && (o->saturated || o->latency > 0.75 * o->s->latency_limit_seconds)) &&
           trial_allows(o->trial, o->s, move);
}

/* A step of 4 times finds a gain sooner, but may quadruple the latency. */
static bool may_stride(const struct outlook *o)
{
    return o->trial->rests[MOVE_MORE_RPCS].failures == 0 &&
           5 * o->latency < o->s->latency_limit_seconds;
}

/* Buffered writes can fill more slots only if the cache holds that many RPCs, and the next. */
static struct setting with_cache_to_match(const struct outlook *o, struct setting setting)
{
    double growth = (double)(setting.of[KNOB_IN_FLIGHT] * setting.of[KNOB_PAGES]) /
                    (double)(o->s->current.of[KNOB_IN_FLIGHT] * o->s->current.of[KNOB_PAGES]);
    double window = growth * traffic_rpc_bytes(o->baseline) * (double)o->baseline->slots;
    int64_t needed_mb = (int64_t)fmin(1.25 * window / MIB, INT32_MAX);

    if (o->baseline->full_cache_probes > 0 && growth > 1 && needed_mb > setting.of[KNOB_DIRTY])
        setting_move(&setting, KNOB_DIRTY, needed_mb, &o->s->bounds);
    return setting;
}

static bool attempt(const struct outlook *o, enum move move, struct setting setting,
                    const char *reason, double figure)
{
    if (o->s->kind == DEVICE_OSC && move != MOVE_MORE_CACHE)
        setting = with_cache_to_match(o, setting);
    decide(o->decision, move == MOVE_BACK_OFF ? "back_off" : "try", &setting, reason, figure);
    trial_begin(o->trial, o->s, move, &setting);
    return true;
}

/* An MDC's two limits fall in proportion. */
static bool lower_slots(const struct situation *s, int64_t in_flight, struct setting *setting)
{
    const int64_t *of = s->current.of;
    bool moved =
        setting_move(setting, KNOB_IN_FLIGHT, min64(in_flight, of[KNOB_IN_FLIGHT]), &s->bounds);

    moved |= setting_move(setting, KNOB_MODIFY,
                          min64(of[KNOB_MODIFY] * in_flight / of[KNOB_IN_FLIGHT], of[KNOB_MODIFY]),
                          &s->bounds);
    /* Larger RPCs hold a larger share of a queue too. */
    if (!moved && !s->all_clients && of[KNOB_PAGES] > s->original.of[KNOB_PAGES])
        moved = setting_move(setting, KNOB_PAGES, s->original.of[KNOB_PAGES], &s->bounds);
    setting_fit_modify(setting, &s->bounds);
    return moved && !setting_equal(setting, &s->current);
}

/* Aims well below the limit, as if all clients shrank in proportion. */
static bool back_off(const struct outlook *o)
{
    const struct traffic *now = o->s->now;
    double latency = traffic_latency(now);
    double used = fmin((double)now->slots, (double)now->in_flight);
    struct setting setting = o->s->current;

    return o->trial->congestion.slow_intervals >= 2 && latency > 0 && used > 2 &&
           trial_allows(o->trial, o->s, MOVE_BACK_OFF) &&
           lower_slots(o->s, (int64_t)(0.6 * used * o->s->latency_limit_seconds / latency),
                       &setting) &&
           attempt(o, MOVE_BACK_OFF, setting, "RPCs take %.1f s, which is above the limit",
                   latency);
}

static enum move move_to(const struct situation *s, const struct setting *setting)
{
    return setting->of[KNOB_PAGES] != s->current.of[KNOB_PAGES]          ? MOVE_RESIZE
           : setting->of[KNOB_IN_FLIGHT] > s->current.of[KNOB_IN_FLIGHT] ? MOVE_MORE_RPCS
                                                                         : MOVE_FEWER_RPCS;
}

/* One knob by 2 or 4 times. Smaller RPCs are left out while old data would hide their effect. */
static void list_neighbours(const struct outlook *o, bool exploring, struct candidates *list)
{
    static const double steps[] = { 0.25, 0.5, 2, 4 };
    const struct situation *s = o->s;
    double queued = (double)(s->now->pending_bytes[WAY_READ] + s->now->pending_bytes[WAY_WRITE]);
    bool drains = queued < LONGEST_DRAIN_SECONDS * traffic_rate(o->baseline);

    list->count = 0;
    for (int knob = KNOB_PAGES; knob <= KNOB_IN_FLIGHT; knob++)
        for (int i = knob == KNOB_PAGES && !drains ? 2 : 0; i < WEIR_COUNT_OF(steps); i++) {
            struct setting setting = s->current;

            if ((knob == KNOB_IN_FLIGHT && steps[i] > 2 && !may_stride(o)) ||
                !setting_move(&setting, knob, (int64_t)(steps[i] * (double)setting.of[knob]),
                              &s->bounds))
                continue;
            enum move move = move_to(s, &setting);

            if (exploring ? move != MOVE_MORE_RPCS : allowed(o, move))
                list->at[list->count++].setting = setting;
        }
    dial_predict(s, list);
}

static bool follow_model(const struct outlook *o)
{
    struct candidates list;

    list_neighbours(o, false, &list);
    const struct candidate *best = dial_choose(&list, traffic_way(o->baseline));

    return best && attempt(o, move_to(o->s, &best->setting), best->setting,
                           "the model gives a gain a probability of %.2f", best->probability);
}

static bool explore(const struct outlook *o)
{
    const struct candidate *best = NULL;
    struct candidates list;

    if (!allowed(o, MOVE_EXPLORE) || congestion_is_slow(o->s, o->baseline))
        return false;
    list_neighbours(o, true, &list);
    for (const struct candidate *c = list.at; c < list.at + list.count; c++)
        if (c->probability <= MODEL_THRESHOLD &&
            c->probability > (best ? best->probability : UNSURE_PROBABILITY))
            best = c;
    return best && attempt(o, MOVE_EXPLORE, best->setting,
                           "exploring: the model is unsure, at %.2f", best->probability);
}

static bool scale(const struct outlook *o, enum move move, enum node_file knob, double factor,
                  const char *reason, double figure)
{
    struct setting setting = o->s->current;

    return allowed(o, move) &&
           setting_move(&setting, knob, (int64_t)(factor * (double)setting.of[knob]),
                        &o->s->bounds) &&
           attempt(o, move, setting, reason, figure);
}

/* Whatever limit the traffic presses against may be worth raising, on servers that the model has
 * never seen. The step is long if much work waits. */
static bool raise_a_limit(const struct outlook *o)
{
    const struct traffic *t = o->baseline;
    double rpc_bytes = traffic_rpc_bytes(t), fill = rpc_bytes / (double)t->rpc_limit_bytes;
    bool long_step = may_stride(o) &&
                     (double)t->pending_bytes[traffic_way(t)] > 2 * rpc_bytes * (double)t->slots;

    if (traffic_fills_slots(t) &&
        scale(o, MOVE_MORE_RPCS, KNOB_IN_FLIGHT, long_step ? 4 : 2,
              "the slots are full, with %.1f RPCs in flight", traffic_mean_in_flight(t)))
        return true;
    if (fill > 0.9 && scale(o, MOVE_RESIZE, KNOB_PAGES, 4, "RPCs are %.0f%% full", 100 * fill))
        return true;
    return !traffic_fills_slots(t) && 2 * t->full_cache_probes > t->probes &&
           scale(o, MOVE_MORE_CACHE, KNOB_DIRTY, 2,
                 "writers wait for the cache, with %.0f MiB dirty", (double)t->dirty_bytes / MIB);
}

static bool shorten_the_queue(const struct outlook *o)
{
    const struct situation *s = o->s;
    double in_flight = traffic_mean_in_flight(o->baseline);
    bool overshot = s->current.of[KNOB_IN_FLIGHT] > s->original.of[KNOB_IN_FLIGHT] &&
                    congestion_factor(&o->trial->congestion, o->baseline) > 4;
    bool slow = congestion_is_slow(s, o->baseline) &&
                (o->saturated || o->trial->rests[MOVE_FEWER_RPCS].failures == 0);

    struct setting setting = s->current;

    return (slow || overshot || o->trial->fewer_may_gain) && in_flight > 3 &&
           allowed(o, MOVE_FEWER_RPCS) &&
           lower_slots(s, (int64_t)(0.5 * fmin(in_flight + 1, (double)setting.of[KNOB_IN_FLIGHT])),
                       &setting) &&
           attempt(o, MOVE_FEWER_RPCS, setting, "RPCs wait at the server, and take %.1f ms",
                   1e3 * o->latency);
}

/* By Little's law the bytes under way are rate times latency. If those fill the window while
 * slots are free, the window is the limit. */
static bool read_further_ahead(const struct outlook *o)
{
    const struct traffic *t = o->baseline;
    const struct bounds *bounds = &o->s->bounds;
    struct setting setting = o->s->current;
    int64_t *total = &setting.of[KNOB_READ_AHEAD], *per_file = &setting.of[KNOB_FILE_READ_AHEAD];
    double under_way_mb = traffic_rate(t) * o->latency / MIB;

    if (!allowed(o, MOVE_MORE_CACHE) || 2 * t->read_ahead_bytes < t->bytes[WAY_READ] ||
        t->full_slot_probes > 0 || under_way_mb < 0.6 * (double)*per_file)
        return false;
    setting_move(&setting, KNOB_READ_AHEAD, max64(*total, 2 * *per_file), bounds);
    setting_move(&setting, KNOB_FILE_READ_AHEAD, max64(*per_file, min64(2 * *per_file, *total)),
                 bounds);
    return *per_file > o->s->current.of[KNOB_FILE_READ_AHEAD] &&
           attempt(o, MOVE_MORE_CACHE, setting,
                   "readahead is at its limit, with %.0f MiB under way", under_way_mb);
}

/* A window of getattrs is under way in each round trip. Scans beside it only add to the count. */
static bool stat_further_ahead(const struct outlook *o)
{
    const struct traffic *t = o->baseline;
    const struct traffic metadata = traffic_of_metadata(t);
    double latency = traffic_latency(&metadata);
    double under_way = (double)t->calls.getattrs / t->seconds * latency;

    return !congestion_is_slow(o->s, &metadata) && latency < 0.75 * o->s->latency_limit_seconds &&
           4 * under_way > (double)o->s->current.of[KNOB_STATAHEAD] &&
           scale(o, MOVE_STAT_AHEAD, KNOB_STATAHEAD, 4,
                 "a scan has %.0f getattrs in each round trip", under_way);
}

/* Files that are opened, and then read in several small calls that each wait for an RPC. The knob
 * is a threshold on their size, which no counter shows, so after a failure the step is longer. */
static bool read_files_whole(const struct outlook *o)
{
    const struct traffic *t = o->baseline;
    const int64_t *of = o->s->current.of;
    int64_t step = o->trial->rests[MOVE_READ_WHOLE].failures ? 16 : 4;
    double most = (double)of[KNOB_FILE_READ_AHEAD] / fmax((double)of[KNOB_WHOLE_READ], 1);

    return t->calls.opens > 0 && t->calls.misses >= 4 * t->calls.opens &&
           2 * t->calls.misses >= t->calls.transfers[WAY_READ] && traffic_rpc_bytes(t) < MIB &&
           most > 1 &&
           scale(o, MOVE_READ_WHOLE, KNOB_WHOLE_READ, fmin((double)step, most),
                 "reads miss the cache %.0f times for each open",
                 (double)t->calls.misses / (double)t->calls.opens);
}

static bool read_less(const struct outlook *o)
{
    const struct traffic *t = o->baseline;
    double excess = (double)t->bytes[WAY_READ] / fmax((double)t->calls.bytes[WAY_READ], 1);
    int64_t original = o->s->original.of[KNOB_WHOLE_READ];
    struct setting setting = o->s->current;

    return excess > 2 && setting.of[KNOB_WHOLE_READ] > original && allowed(o, MOVE_READ_LESS) &&
           setting_move(&setting, KNOB_WHOLE_READ, original, &o->s->bounds) &&
           attempt(o, MOVE_READ_LESS, setting, "%.0f times more is fetched than is read", excess);
}

/* An MDC does not show how many wait for a slot, so its first step is long. Opens, closes and
 * changes need a slot of each kind. */
static bool raise_metadata_slots(const struct outlook *o)
{
    const struct traffic *t = o->baseline;
    enum node_file knob = 2 * t->full_modify_probes >= t->probes ? KNOB_MODIFY : KNOB_IN_FLIGHT;
    struct setting setting = o->s->current;
    int64_t step = may_stride(o) ? 4 : 2, *of = setting.of;

    if (!traffic_fills_slots(t) || !allowed(o, MOVE_MORE_RPCS))
        return false;
    setting_move(&setting, knob, step * of[knob], &o->s->bounds);
    if (knob == KNOB_MODIFY && traffic_mean_in_flight(t) > (double)o->s->current.of[KNOB_IN_FLIGHT])
        setting_move(&setting, KNOB_IN_FLIGHT, step * of[KNOB_IN_FLIGHT], &o->s->bounds);
    setting_fit_modify(&setting, &o->s->bounds);
    return !setting_equal(&setting, &o->s->current) &&
           attempt(o, MOVE_MORE_RPCS, setting, "the slots are full, with %.1f RPCs in flight",
                   traffic_mean_in_flight(t));
}

static bool propose(const struct outlook *o)
{
    if (o->s->kind == DEVICE_MOUNT)
        return read_further_ahead(o) || stat_further_ahead(o) || read_files_whole(o) ||
               read_less(o);
    if (o->s->kind == DEVICE_MDC)
        return raise_metadata_slots(o) || shorten_the_queue(o);
    return follow_model(o) || raise_a_limit(o) || shorten_the_queue(o) || explore(o);
}

void steering_decide(struct trial *trial, const struct situation *s, struct decision *decision)
{
    struct outlook o = { trial, s, s->now, .decision = decision };

    trial_advance(trial, s, decision);
    if (decision->action || (s->kind != DEVICE_MOUNT && back_off(&o)) ||
        !(o.baseline = trial_baseline(trial)) || traffic_rpcs(s->now) + s->now->metadata_rpcs == 0)
        return;
    o.latency = traffic_latency(o.baseline);
    o.saturated = congestion_is_saturated(&trial->congestion, o.baseline);
    propose(&o);
}
