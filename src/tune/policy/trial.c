/* Clients that share a server must try a change together: one that adds RPCs alone takes
 * bandwidth from the others and calls it a gain. They cannot talk, but they share a clock. So a
 * move starts only at ticks that are a multiple of its period. Periods are powers of two and grow
 * with each failure, so any two clients meet at the longer one's. */
#include "tune/policy/trial.h"

#include <math.h>

#include "common/units.h"
#include "tune/policy/contrast.h"

#define LEAST_GAIN 0.05
#define TOLERATED_LOSS 0.02
#define PLAIN_GAIN 0.25
#define PLAIN_HARM 0.7
#define RELIEF 0.8

enum {
    SHORTEST_PERIOD = 4,
    CROWDED_PERIOD = 32, /* long enough for all who share a slow server to be ready */
    MOST_FAILURES = 3,
    LONGEST_REST = 1024
};

/* The offsets keep different moves a third of a period apart. */
static const struct timetable {
    int64_t offset, first_period, rest_period;
} TIMETABLES[MOVES] = {
    [MOVE_MORE_RPCS] = { 0, SHORTEST_PERIOD, 16 },
    [MOVE_FEWER_RPCS] = { 0x5554, 16, 32 },
    [MOVE_BACK_OFF] = { 0, 1, 64 },
    [MOVE_MORE_CACHE] = { 0xaaa8, SHORTEST_PERIOD, 16 },
    [MOVE_RESIZE] = { 0xaaa8, SHORTEST_PERIOD, 64 },
    [MOVE_EXPLORE] = { 0xaaa8, 64, 128 },
    [MOVE_STAT_AHEAD] = { 0xaaaa, SHORTEST_PERIOD, 32 },
    [MOVE_READ_WHOLE] = { 0xaaaa, SHORTEST_PERIOD, 32 },
    [MOVE_READ_LESS] = { 0x5556, 64, 256 },
};

static int64_t period_of(const struct trial *trial, const struct situation *s, enum move move)
{
    int failures = trial->rests[move].failures;
    int64_t period = failures ? TIMETABLES[move].rest_period << 2 * (failures - 1)
                              : TIMETABLES[move].first_period;
    double trial_ticks = 4 * traffic_latency(&trial->before) / s->interval_seconds;

    if (move == MOVE_MORE_RPCS && congestion_is_slow(s, &trial->before))
        period = max64(period, CROWDED_PERIOD);
    while (period > 1 && (double)period < trial_ticks)
        period *= 2;
    return period;
}

/* A rest that ends too far ahead dates from before the clock was set back. */
static bool is_over(int64_t until_tick, const struct situation *s)
{
    return s->tick >= until_tick || until_tick - s->tick > LONGEST_REST;
}

bool trial_allows(const struct trial *trial, const struct situation *s, enum move move)
{
    return trial->stage == TRIAL_WATCHING && is_over(trial->rests[move].until_tick, s) &&
           (move == MOVE_BACK_OFF || is_over(trial->restless_until_tick, s)) &&
           (s->tick - TIMETABLES[move].offset) % period_of(trial, s, move) == 0;
}

static void rest(struct trial *trial, const struct situation *s, enum move move)
{
    trial->rests[move].failures += trial->rests[move].failures < MOST_FAILURES;
    trial->rests[move].until_tick = s->tick + period_of(trial, s, move) / 2;
}

static void watch(struct trial *trial, const struct traffic *baseline)
{
    trial->stage = TRIAL_WATCHING;
    trial->before = baseline ? *baseline : (struct traffic){ 0 };
    trial->during = (struct traffic){ 0 };
}

const struct traffic *trial_baseline(const struct trial *trial)
{
    return trial->stage == TRIAL_WATCHING && trial->before.probes > 0 ? &trial->before : NULL;
}

void trial_begin(struct trial *trial, const struct situation *s, enum move move,
                 const struct setting *setting)
{
    trial->stage = TRIAL_TRYING;
    trial->move = move;
    trial->old = s->current;
    trial->tried = *setting;
    trial->measurement = measurement_start(s, setting);
    /* A back-off answers what has just happened, which the last whole window may predate. */
    if (move == MOVE_BACK_OFF || trial->before.probes == 0)
        trial->before = *s->now;
}

static void forget_failures(struct trial *trial)
{
    memset(trial->rests, 0, sizeof(trial->rests));
    trial->congestion.saturated_seconds = trial->slowest_seconds = 0;
    trial->fewer_may_gain = false;
}

/* A baseline from before the server's speed changed would lay that change to the next move. */
static bool is_outdated(const struct traffic *window, const struct traffic *now)
{
    return min64(traffic_rpcs(window), traffic_rpcs(now)) >= 4 &&
           fabs(log(contrast_latency(now, window))) > log(3);
}

static void advance_watch(struct trial *trial, const struct situation *s)
{
    if (contrast_is_other_phase(s->now, &trial->before) ||
        contrast_is_other_phase(s->now, &trial->during)) {
        if (trial->before.probes > 0)
            forget_failures(trial);
        watch(trial, NULL);
        return;
    }
    if (is_outdated(&trial->before, s->now) || is_outdated(&trial->during, s->now)) {
        watch(trial, NULL);
        return;
    }
    traffic_append(&trial->during, s->now);
    if (!measurement_suffices(&trial->during))
        return;
    watch(trial, &trial->during);
    double latency = traffic_latency(&trial->before);

    trial->slowest_seconds = fmax(trial->slowest_seconds, latency);
    /* Others have left the server. */
    if (latency < trial->congestion.saturated_seconds / 3 ||
        (latency < trial->slowest_seconds / 2 && traffic_fills_slots(&trial->before)))
        forget_failures(trial);
}

/* Where RPCs are slow, a gain that is less than the rise in latency may have been taken from
 * clients that did not join the trial. */
static bool is_others_loss(const struct trial *trial, const struct situation *s,
                           const struct traffic *after)
{
    return (trial->move == MOVE_MORE_RPCS ||
            trial->tried.of[KNOB_PAGES] > trial->old.of[KNOB_PAGES]) &&
           congestion_is_slow(s, after) &&
           contrast_latency(after, &trial->before) > 1 + contrast_gain(after, &trial->before);
}

/* A gain counts only if it came by way of the move. */
static bool has_used_more_slots(const struct trial *trial, const struct traffic *after)
{
    return fmax(traffic_mean_in_flight(after), (double)after->most_in_flight) >
           (double)trial->before.slots;
}

/* In what the move is for: reading ahead raises the RPCs' bytes whether or not they are needed. */
static double gain_of(const struct trial *trial, const struct traffic *a, const struct traffic *b)
{
    double time_ratio = b->seconds / a->seconds;

    if (trial->move == MOVE_STAT_AHEAD)
        return time_ratio * (double)a->calls.getattrs / fmax((double)b->calls.getattrs, 1) - 1;
    if (trial->move == MOVE_READ_WHOLE || trial->move == MOVE_READ_LESS)
        return time_ratio * (double)a->calls.bytes[WAY_READ] /
                   fmax((double)b->calls.bytes[WAY_READ], 1) -
               1;
    return contrast_gain(a, b);
}

static double latency_ratio(const struct trial *trial, const struct traffic *a,
                            const struct traffic *b)
{
    const struct traffic x = traffic_of_metadata(a), y = traffic_of_metadata(b);

    return trial->move == MOVE_STAT_AHEAD ? contrast_latency(&x, &y) : contrast_latency(a, b);
}

/* While a queue remains, what one client gives up goes to the others and is not lost, so it gives
 * up what it had beyond the original setting. It gives up more only at no cost, which means that
 * the others do so too. */
static bool fewer_has_paid(const struct trial *trial, const struct situation *s, bool no_slower)
{
    const struct traffic *before = &trial->before, *after = &trial->measurement.measured;
    bool queue_remains = congestion_factor(&trial->congestion, after) > 1.5;
    bool was_extra = trial->tried.of[KNOB_IN_FLIGHT] >= s->original.of[KNOB_IN_FLIGHT];
    bool is_free = contrast_gain(after, before) > -TOLERATED_LOSS;

    if (trial->move == MOVE_BACK_OFF)
        return was_extra || (is_free && contrast_latency(after, before) < RELIEF);
    if (congestion_is_slow(s, before))
        return is_free ||
               (was_extra && (no_slower || queue_remains || congestion_is_slow(s, after)));
    return no_slower && queue_remains && was_extra;
}

static bool has_paid(const struct trial *trial, const struct situation *s)
{
    const struct traffic *before = &trial->before, *after = &trial->measurement.measured;
    double gain = gain_of(trial, after, before), doubt = contrast_doubt(after, before);
    bool faster = gain > LEAST_GAIN + doubt, no_slower = gain > -TOLERATED_LOSS - doubt / 2;

    switch (trial->move) {
    case MOVE_MORE_RPCS:
        /* More in flight cannot have made RPCs faster. */
        return gain > PLAIN_GAIN + doubt && contrast_latency(after, before) > RELIEF &&
               has_used_more_slots(trial, after);
    case MOVE_FEWER_RPCS:
    case MOVE_BACK_OFF:
        return fewer_has_paid(trial, s, no_slower);
    case MOVE_STAT_AHEAD:
        return gain > PLAIN_GAIN + doubt;
    case MOVE_READ_WHOLE: /* it loads the servers, so its gain must pass the control */
        return false;
    case MOVE_READ_LESS:
        return no_slower;
    case MOVE_MORE_CACHE:
        return faster && traffic_mean_in_flight(after) > traffic_mean_in_flight(before);
    default: /* short of a plain gain through larger RPCs, only the control can tell */
        return gain > PLAIN_GAIN + doubt &&
               traffic_rpc_bytes(after) > 1.5 * traffic_rpc_bytes(before) &&
               after->rpc_limit_bytes > before->rpc_limit_bytes;
    }
}

static void keep(struct trial *trial, const struct situation *s, const struct traffic *during)
{
    if ((trial->move == MOVE_BACK_OFF || trial->move == MOVE_FEWER_RPCS) &&
        congestion_is_slow(s, &trial->before))
        trial->given_way_seconds = traffic_latency(during);
    trial->slowest_seconds = 0;
    trial->rests[trial->move].failures = 0;
    if (trial->move == MOVE_MORE_RPCS || trial->move == MOVE_RESIZE)
        trial->congestion.saturated_seconds = 0;
    else if (trial->move == MOVE_FEWER_RPCS || trial->move == MOVE_BACK_OFF)
        trial->congestion.saturated_seconds = traffic_latency(during);
}

/* Never -0. */
static double percent(double share)
{
    return round(100 * share) + 0.0;
}

/* The queue may still have been growing. The last RPCs of the old setting met all of it. */
static void take_full_queue(struct traffic *before, double latency_seconds)
{
    for (int way = 0; way < WAYS; way++)
        before->rpc_us[way] = (int64_t)(1e6 * latency_seconds * (double)before->rpcs[way]);
}

static void judge(struct trial *trial, const struct situation *s, struct decision *decision)
{
    const struct traffic after = trial->measurement.measured;

    if (trial->move == MOVE_BACK_OFF)
        take_full_queue(&trial->before, trial->measurement.old_latency_seconds);
    double gain = gain_of(trial, &after, &trial->before);
    double delay = latency_ratio(trial, &after, &trial->before) - 1;
    bool paid = has_paid(trial, s) && !is_others_loss(trial, s, &after);

    trial->interruptions = 0;
    decide(decision, paid ? "keep" : "undo", paid ? &s->current : &trial->old,
           "throughput %+.0f%%, latency %+.0f%%", percent(gain), percent(delay));
    if (paid) {
        keep(trial, s, &after);
        watch(trial, &after);
        return;
    }
    trial->stage = TRIAL_CONTROLLING;
    trial->during = after;
    trial->measurement = measurement_start(s, &trial->old);
}

/* A backlog that has run out is no harm. */
static bool plainly_hurts(const struct trial *trial, const struct traffic *now)
{
    double expected_rpcs =
        (double)traffic_rpcs(&trial->before) * now->seconds / trial->before.seconds;

    return trial->move != MOVE_BACK_OFF && now->kind != DEVICE_MOUNT && expected_rpcs >= 8 &&
           traffic_latency(&trial->before) < now->seconds / 3 && traffic_fills_slots(now) &&
           traffic_rate(now) < PLAIN_HARM * traffic_rate(&trial->before) &&
           (trial->measurement.settled || trial->move != MOVE_MORE_RPCS);
}

/* The trial must make way for backing off. */
static bool passes_the_limit(const struct trial *trial, const struct situation *s)
{
    return trial->move != MOVE_BACK_OFF && trial->move != MOVE_FEWER_RPCS &&
           trial->move != MOVE_READ_LESS && trial->congestion.slow_intervals >= 2 &&
           traffic_rpcs(s->now) > 0;
}

static void advance_trial(struct trial *trial, const struct situation *s, struct decision *decision)
{
    if (trial->move != MOVE_BACK_OFF && contrast_is_other_phase(s->now, &trial->before)) {
        decide(decision, "undo", &trial->old, "the workload changed during the trial");
        forget_failures(trial);
        /* Phases that are shorter than a trial must not get endless ones. */
        trial->restless_until_tick = s->tick + (INT64_C(1) << 2 * trial->interruptions);
        trial->interruptions += trial->interruptions < MOST_FAILURES + 1;
        watch(trial, NULL);
    } else if (plainly_hurts(trial, s->now) || passes_the_limit(trial, s)) {
        trial->measurement.measured = *s->now;
        judge(trial, s, decision);
    } else if (measurement_advance(&trial->measurement, s->now)) {
        judge(trial, s, decision);
    }
}

/* The bounds may have narrowed meanwhile, as others took of the budgets. */
static void adopt(struct trial *trial, const struct situation *s, struct decision *decision)
{
    const struct traffic *during = &trial->during;
    struct setting setting = s->current;

    for (int knob = 0; knob < KNOBS; knob++)
        setting_move(&setting, knob, trial->tried.of[knob], &s->bounds);
    setting_fit_modify(&setting, &s->bounds);
    decide(decision, "keep", &setting, "throughput %+.0f%% over before, and %+.0f%% over after",
           100 * gain_of(trial, during, &trial->before),
           100 * gain_of(trial, during, &trial->measurement.measured));
    keep(trial, s, during);
}

/* A raise that failed tells something of the server. */
static void blame(struct trial *trial, const struct situation *s, double gain, double least)
{
    const struct traffic *control = &trial->measurement.measured;

    rest(trial, s, trial->move);
    if (trial->move == MOVE_FEWER_RPCS)
        trial->fewer_may_gain = false;
    if (trial->move == MOVE_FEWER_RPCS && contrast_latency(&trial->during, control) > 0.98)
        rest(trial, s, trial->move); /* there was no queue to shorten */
    if (trial->move != MOVE_MORE_RPCS)
        return;
    trial->fewer_may_gain = gain < -LEAST_GAIN;
    if (contrast_latency(&trial->during, control) > 1.25 &&
        (contrast_gain(&trial->during, control) < least || congestion_is_slow(s, control)))
        trial->congestion.saturated_seconds = traffic_latency(control);
}

/* Writers that meet a cache that has shrunk flush parts of RPCs, and may go on so for good. More
 * cache takes nothing from other clients. */
static bool keep_the_cache(const struct trial *trial, const struct situation *s,
                           struct decision *decision)
{
    const struct traffic *control = &trial->measurement.measured;
    double size = traffic_rpc_bytes(control) / traffic_rpc_bytes(&trial->before);
    struct setting setting = s->current;

    if (!(size < RELIEF) || control->full_cache_probes == 0 ||
        trial->tried.of[KNOB_DIRTY] <= setting.of[KNOB_DIRTY] ||
        !setting_move(&setting, KNOB_DIRTY, trial->tried.of[KNOB_DIRTY], &s->bounds))
        return false;
    decide(decision, "keep", &setting,
           "only the cache, without which RPCs have %.0f%% of their size", 100 * size);
    return true;
}

/* If throughput comes back with the old setting, the move was the cause of what was measured. */
static void conclude(struct trial *trial, const struct situation *s, struct decision *decision)
{
    const struct traffic control = trial->measurement.measured, *during = &trial->during;
    double gain = gain_of(trial, during, &trial->before),
           control_gain = gain_of(trial, during, &control);
    double least = LEAST_GAIN + contrast_doubt(during, &control);
    double drift = fabs(gain_of(trial, &control, &trial->before));
    bool adopts = fmin(gain, control_gain) > fmax(least, drift) && trial->move != MOVE_BACK_OFF &&
                  (trial->move != MOVE_MORE_RPCS || has_used_more_slots(trial, during)) &&
                  !is_others_loss(trial, s, during);

    if (adopts)
        adopt(trial, s, decision);
    else if (fabs(gain) > 4 * least && fabs(control_gain) < fabs(gain) / 4 &&
             fabs(log(contrast_latency(during, &control))) < 0.2)
        decide(decision, "acquit", &s->current,
               "throughput stayed at %+.0f%% after the undo, so the workload had changed",
               100 * gain_of(trial, &control, &trial->before));
    else
        blame(trial, s, fmax(gain, control_gain), least);
    watch(trial,
          adopts || (!decision->action && keep_the_cache(trial, s, decision)) ? NULL : &control);
}

/* What was given up for a crowd is taken back, without a trial, once the crowd has gone or has
 * filled the queue again. */
static void resume(struct trial *trial, const struct situation *s, struct decision *decision)
{
    double latency = traffic_latency(&trial->before), was = trial->given_way_seconds;
    struct setting setting = s->current;

    if (was == 0 || !trial_baseline(trial) || (latency > RELIEF * was && latency < was / RELIEF))
        return;
    trial->given_way_seconds = 0;
    if (!setting_move(&setting, KNOB_IN_FLIGHT,
                      max64(setting.of[KNOB_IN_FLIGHT], s->original.of[KNOB_IN_FLIGHT]),
                      &s->bounds))
        return;
    decide(decision, "resume", &setting, "RPCs take %.1f ms, and took %.1f when it gave way",
           1e3 * latency, 1e3 * was);
    if (latency > was)
        rest(trial, s, MOVE_BACK_OFF);
    else
        forget_failures(trial);
    watch(trial, NULL);
}

void trial_advance(struct trial *trial, const struct situation *s, struct decision *decision)
{
    congestion_advance(&trial->congestion, s);
    if (trial->stage == TRIAL_TRYING && setting_equal(&s->current, &trial->old)) {
        /* It was refused, or this is a dry run. */
        rest(trial, s, trial->move);
        watch(trial, NULL);
    }
    if (trial->stage == TRIAL_WATCHING)
        advance_watch(trial, s);
    else if (trial->stage == TRIAL_TRYING)
        advance_trial(trial, s, decision);
    else if (measurement_advance(&trial->measurement, s->now))
        conclude(trial, s, decision);
    if (!decision->action)
        resume(trial, s, decision);
}
