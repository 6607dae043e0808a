/* Clients that share a server must try a change together: one that adds RPCs alone takes
 * bandwidth from the others and calls it a gain. They cannot talk, but they share a clock. So a
 * move starts only at ticks that are a multiple of its period. Periods are powers of two and grow
 * with each failure, so any two clients meet at the longer one's. */
#include "tune/policy/guard.h"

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
};

static int64_t period_of(const struct guard *guard, const struct situation *s, enum move move)
{
    int failures = guard->rests[move].failures;
    int64_t period = failures ? TIMETABLES[move].rest_period << 2 * (failures - 1)
                              : TIMETABLES[move].first_period;
    double trial_ticks = 4 * traffic_latency(&guard->before) / s->interval_seconds;

    if (move == MOVE_MORE_RPCS && congestion_is_slow(s, &guard->before))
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

bool guard_allows(const struct guard *guard, const struct situation *s, enum move move)
{
    return guard->stage == GUARD_WATCHING && is_over(guard->rests[move].until_tick, s) &&
           (move == MOVE_BACK_OFF || is_over(guard->restless_until_tick, s)) &&
           (s->tick - TIMETABLES[move].offset) % period_of(guard, s, move) == 0;
}

static void rest(struct guard *guard, const struct situation *s, enum move move)
{
    guard->rests[move].failures += guard->rests[move].failures < MOST_FAILURES;
    guard->rests[move].until_tick = s->tick + period_of(guard, s, move) / 2;
}

static void watch(struct guard *guard, const struct traffic *baseline)
{
    guard->stage = GUARD_WATCHING;
    guard->before = baseline ? *baseline : (struct traffic){ 0 };
    guard->during = (struct traffic){ 0 };
}

const struct traffic *guard_baseline(const struct guard *guard)
{
    return guard->stage == GUARD_WATCHING && guard->before.probes > 0 ? &guard->before : NULL;
}

void guard_begin(struct guard *guard, const struct situation *s, enum move move,
                 const struct setting *setting)
{
    guard->stage = GUARD_TRYING;
    guard->move = move;
    guard->old = s->current;
    guard->tried = *setting;
    guard->trial = trial_start(s, setting);
    if (guard->before.probes == 0)
        guard->before = *s->now;
}

static void forget_failures(struct guard *guard)
{
    memset(guard->rests, 0, sizeof(guard->rests));
    guard->congestion.saturated_seconds = guard->unrelieved_seconds = 0;
    guard->others_follow = guard->fewer_may_gain = false;
}

/* The others may just have been slower to back off. */
static void notice_relief(struct guard *guard, const struct traffic *traffic)
{
    if (traffic_latency(traffic) >= guard->unrelieved_seconds / 2)
        return;
    guard->rests[MOVE_BACK_OFF] = (struct rest){ 0 };
    guard->unrelieved_seconds = 0;
    guard->others_follow = true;
}

static void advance_watch(struct guard *guard, const struct situation *s)
{
    if (contrast_is_other_phase(s->now, &guard->before) ||
        contrast_is_other_phase(s->now, &guard->during)) {
        if (guard->before.probes > 0)
            forget_failures(guard);
        watch(guard, NULL);
        return;
    }
    traffic_append(&guard->during, s->now);
    if (!trial_suffices(&guard->during))
        return;
    watch(guard, &guard->during);
    notice_relief(guard, &guard->before);
    /* Others have left the server. */
    if (traffic_latency(&guard->before) < guard->congestion.saturated_seconds / 3)
        forget_failures(guard);
}

/* A gain counts only if it came by way of the move. Where RPCs are slow it must also exceed the
 * rise in latency, since otherwise it may have been taken from clients that did not join the trial.
 */
static bool more_has_paid(const struct guard *guard, const struct situation *s,
                          const struct traffic *after)
{
    const struct traffic *before = &guard->before;

    return fmax(traffic_mean_in_flight(after), (double)after->most_in_flight) >
               (double)before->slots &&
           (!congestion_is_slow(s, after) ||
            contrast_latency(after, before) < 1 + contrast_gain(after, before));
}

/* While a queue remains, what one client gives up goes to the others and is not lost. It gives up
 * what it had beyond the original setting in any case, and more only if the others do too. */
static bool fewer_has_paid(const struct guard *guard, const struct situation *s, bool no_slower)
{
    const struct traffic *before = &guard->before, *after = &guard->trial.measured;
    bool queue_remains = congestion_factor(&guard->congestion, after) > 1.5;
    bool was_extra = guard->tried.of[KNOB_IN_FLIGHT] >= s->original.of[KNOB_IN_FLIGHT];

    if (congestion_is_slow(s, before))
        return no_slower ||
               (queue_remains && (was_extra || contrast_latency(after, before) < RELIEF));
    return no_slower && queue_remains && was_extra;
}

static bool has_paid(const struct guard *guard, const struct situation *s)
{
    const struct traffic *before = &guard->before, *after = &guard->trial.measured;
    double gain = contrast_gain(after, before), doubt = contrast_doubt(after, before);
    bool faster = gain > LEAST_GAIN + doubt;

    switch (guard->move) {
    case MOVE_MORE_RPCS:
        return gain > PLAIN_GAIN + doubt && more_has_paid(guard, s, after);
    case MOVE_FEWER_RPCS:
        return fewer_has_paid(guard, s, gain > -TOLERATED_LOSS - doubt / 2);
    case MOVE_BACK_OFF:
        return guard->others_follow ||
               traffic_latency(after) < RELIEF * guard->trial.old_latency_seconds;
    case MOVE_MORE_CACHE:
        return faster && traffic_mean_in_flight(after) > traffic_mean_in_flight(before);
    default: /* short of a plain gain through larger RPCs, only the control can tell */
        return gain > PLAIN_GAIN + doubt &&
               traffic_rpc_bytes(after) > 1.5 * traffic_rpc_bytes(before) &&
               after->rpc_limit_bytes > before->rpc_limit_bytes;
    }
}

static void keep(struct guard *guard, const struct situation *s, const struct traffic *during)
{
    guard->has_given_way |= guard->move == MOVE_BACK_OFF || (guard->move == MOVE_FEWER_RPCS &&
                                                             congestion_is_slow(s, &guard->before));
    guard->rests[guard->move].failures = 0;
    guard->others_follow |= guard->move == MOVE_BACK_OFF;
    if (guard->move == MOVE_MORE_RPCS || guard->move == MOVE_RESIZE)
        guard->congestion.saturated_seconds = 0;
    else if (guard->move == MOVE_FEWER_RPCS || guard->move == MOVE_BACK_OFF)
        guard->congestion.saturated_seconds = traffic_latency(during);
}

/* Never -0. */
static double percent(double share)
{
    return round(100 * share) + 0.0;
}

static void judge(struct guard *guard, const struct situation *s, struct decision *decision)
{
    const struct traffic after = guard->trial.measured;
    double gain = contrast_gain(&after, &guard->before);
    double delay = contrast_latency(&after, &guard->before) - 1;
    bool paid = has_paid(guard, s);

    guard->interruptions = 0;
    decide(decision, paid ? "keep" : "undo", paid ? &s->current : &guard->old,
           "throughput %+.0f%%, latency %+.0f%%", percent(gain), percent(delay));
    if (paid) {
        keep(guard, s, &after);
        watch(guard, &after);
        return;
    }
    if (guard->move == MOVE_BACK_OFF)
        guard->unrelieved_seconds = fmax(traffic_latency(&after), guard->trial.old_latency_seconds);
    guard->stage = GUARD_CONTROLLING;
    guard->during = after;
    guard->trial = trial_start(s, &guard->old);
}

/* A backlog that has run out is no harm. */
static bool plainly_hurts(const struct guard *guard, const struct traffic *now)
{
    double expected_rpcs =
        (double)traffic_rpcs(&guard->before) * now->seconds / guard->before.seconds;

    return guard->move != MOVE_BACK_OFF && expected_rpcs >= 8 &&
           traffic_latency(&guard->before) < now->seconds / 3 && traffic_fills_slots(now) &&
           traffic_rate(now) < PLAIN_HARM * traffic_rate(&guard->before) &&
           (guard->trial.settled || guard->move != MOVE_MORE_RPCS);
}

/* The trial must make way for backing off. */
static bool passes_the_limit(const struct guard *guard, const struct situation *s)
{
    return guard->move != MOVE_BACK_OFF && guard->move != MOVE_FEWER_RPCS &&
           guard->congestion.slow_intervals >= 2 && traffic_rpcs(s->now) > 0;
}

static void advance_trial(struct guard *guard, const struct situation *s, struct decision *decision)
{
    if (guard->move != MOVE_BACK_OFF && contrast_is_other_phase(s->now, &guard->before)) {
        decide(decision, "undo", &guard->old, "the workload changed during the trial");
        forget_failures(guard);
        /* Phases that are shorter than a trial must not get endless ones. */
        guard->restless_until_tick = s->tick + (INT64_C(1) << 2 * guard->interruptions);
        guard->interruptions += guard->interruptions < MOST_FAILURES + 1;
        watch(guard, NULL);
    } else if (plainly_hurts(guard, s->now) || passes_the_limit(guard, s)) {
        guard->trial.measured = *s->now;
        judge(guard, s, decision);
    } else if (trial_advance(&guard->trial, s->now)) {
        judge(guard, s, decision);
    }
}

/* The bounds may have narrowed meanwhile, as others took of the memory budget. */
static void adopt(struct guard *guard, const struct situation *s, struct decision *decision)
{
    const struct traffic *during = &guard->during;
    struct setting setting = s->current;

    for (int knob = 0; knob < KNOBS; knob++)
        setting_move(&setting, knob, guard->tried.of[knob], &s->bounds);
    decide(decision, "keep", &setting, "throughput %+.0f%% over before, and %+.0f%% over after",
           100 * contrast_gain(during, &guard->before),
           100 * contrast_gain(during, &guard->trial.measured));
    keep(guard, s, during);
}

/* A raise that failed tells something of the server. */
static void blame(struct guard *guard, const struct situation *s, double gain, double least)
{
    const struct traffic *control = &guard->trial.measured;

    rest(guard, s, guard->move);
    if (guard->move == MOVE_FEWER_RPCS)
        guard->fewer_may_gain = false;
    if (guard->move == MOVE_FEWER_RPCS && contrast_latency(&guard->during, control) > 0.98)
        rest(guard, s, guard->move); /* there was no queue to shorten */
    if (guard->move != MOVE_MORE_RPCS)
        return;
    guard->fewer_may_gain = gain < -LEAST_GAIN;
    if (contrast_latency(&guard->during, control) > 1.25 &&
        (contrast_gain(&guard->during, control) < least || congestion_is_slow(s, control)))
        guard->congestion.saturated_seconds = traffic_latency(control);
}

/* If throughput comes back with the old setting, the move was the cause of what was measured. */
static void conclude(struct guard *guard, const struct situation *s, struct decision *decision)
{
    const struct traffic control = guard->trial.measured, *during = &guard->during;
    double gain = contrast_gain(during, &guard->before),
           control_gain = contrast_gain(during, &control);
    double least = LEAST_GAIN + contrast_doubt(during, &control);
    bool adopts = fmin(gain, control_gain) > least && guard->move != MOVE_BACK_OFF &&
                  (guard->move != MOVE_MORE_RPCS || more_has_paid(guard, s, during));

    if (adopts)
        adopt(guard, s, decision);
    else if (fabs(gain) > 4 * least && fabs(control_gain) < fabs(gain) / 4 &&
             fabs(log(contrast_latency(during, &control))) < 0.2)
        decide(decision, "acquit", &s->current,
               "throughput stayed at %+.0f%% after the undo, so the workload had changed",
               100 * contrast_gain(&control, &guard->before));
    else
        blame(guard, s, fmax(gain, control_gain), least);
    watch(guard, adopts ? NULL : &control);
}

/* What was given up for a crowd is taken back, without a trial, once the crowd has gone. */
static void resume(struct guard *guard, const struct situation *s, struct decision *decision)
{
    double latency = traffic_latency(&guard->before);
    struct setting setting = s->current;

    if (!guard->has_given_way || !guard_baseline(guard) || latency > s->latency_limit_seconds / 20)
        return;
    guard->has_given_way = false;
    if (!setting_move(&setting, KNOB_IN_FLIGHT,
                      max64(setting.of[KNOB_IN_FLIGHT], s->original.of[KNOB_IN_FLIGHT]),
                      &s->bounds))
        return;
    decide(decision, "resume", &setting, "RPCs take only %.1f ms again", 1e3 * latency);
    forget_failures(guard);
    watch(guard, NULL);
}

void guard_advance(struct guard *guard, const struct situation *s, struct decision *decision)
{
    congestion_advance(&guard->congestion, s);
    if (guard->stage == GUARD_TRYING && setting_equal(&s->current, &guard->old)) {
        /* It was refused, or this is a dry run. */
        rest(guard, s, guard->move);
        watch(guard, NULL);
    }
    if (guard->stage == GUARD_WATCHING)
        advance_watch(guard, s);
    else if (guard->stage == GUARD_TRYING)
        advance_trial(guard, s, decision);
    else if (trial_advance(&guard->trial, s->now))
        conclude(guard, s, decision);
    if (!decision->action)
        resume(guard, s, decision);
}
