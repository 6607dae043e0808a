#include "tune/tuner.h"

#include <errno.h>

#include "common/units.h"
#include "tune/client/apply.h"
#include "tune/client/probe.h"
#include "tune/policy/dial.h"

#define SCAN_NS (2 * SECOND_NS)
#define ADOPTION_NS (2 * SECOND_NS)
#define LONGEST_PAUSE_NS (5 * SECOND_NS)
#define IDLE_RESTORE_NS (60 * SECOND_NS)

enum {
    IDLE_PROBES_PER_TICK = 200
};

static void tell(struct tuner *tuner, const struct target *t, const struct setting *from,
                 const char *action, const char *reason)
{
    struct decision decision;

    if (!tuner->hooks.note)
        return;
    decide(&decision, action, &t->claim.current, "%s", reason);
    tuner->hooks.note(tuner->hooks.self, t, from ? from : &t->claim.current, &decision);
}

static void warn_once(struct tuner *tuner, const struct target *t, bool *warned, const char *text)
{
    if (!*warned && tuner->hooks.warn)
        tuner->hooks.warn(tuner->hooks.self, t, text);
    *warned = true;
}

static int save(struct tuner *tuner)
{
    int rc = tuner->hooks.save && !tuner->config->dry_run
                 ? tuner->hooks.save(tuner->hooks.self, tuner)
                 : 0;

    tuner->unsaved = rc < 0;
    return rc;
}

static bool has_devices(const struct tuner *tuner, const device_list *devices)
{
    for (int64_t i = 0; i < devices->count && devices->count == tuner->targets.count; i++)
        if (strcmp(devices->at[i].name, tuner->targets.at[i].claim.device.name) != 0)
            return false;
    return devices->count == tuner->targets.count;
}

static void add_target(struct tuner *tuner, const struct device *device, int64_t now_ns)
{
    struct target *t = weir_push(&tuner->targets);
    bool is_new = tuner->ticks > 0;

    t->last = reading_unknown();
    t->claim.device = *device;
    claim_adopt(&t->claim, &t->last.setting);
    t->adopting_until_ns = is_new ? now_ns + ADOPTION_NS : INT64_MIN;
    if (is_new)
        tell(tuner, t, NULL, "mount", "it has appeared");
}

/* Both lists are in the same order. */
static void merge_devices(struct tuner *tuner, const device_list *devices, int64_t now_ns)
{
    __typeof__(tuner->targets) old = tuner->targets;
    int64_t next = 0;

    tuner->targets.at = weir_new(struct target, devices->count);
    tuner->targets.capacity = devices->count;
    tuner->targets.count = 0;
    for (int64_t i = 0; i < devices->count || next < old.count;) {
        int order = next == old.count ? -1
                    : i == devices->count
                        ? 1
                        : device_compare(&devices->at[i], &old.at[next].claim.device);

        if (order < 0)
            add_target(tuner, &devices->at[i], now_ns);
        else if (order == 0)
            *weir_push(&tuner->targets) = old.at[next];
        else
            tell(tuner, &old.at[next], NULL, "unmount", "it is gone");
        tuner->unsaved |= order > 0;
        i += order <= 0;
        next += order >= 0;
    }
    free(old.at);
}

static void scan(struct tuner *tuner, int64_t now_ns)
{
    device_list devices = { 0 };

    if (node_list(tuner->node, &devices) == 0 && !has_devices(tuner, &devices))
        merge_devices(tuner, &devices, now_ns);
    tuner->scanned_ns = now_ns;
    free(devices.at);
}

static int64_t memory_mb(const struct setting *setting, const struct setting *over)
{
    int64_t sum = 0;

    for (int knob = 0; knob < KNOBS; knob++)
        sum += knobs[knob].takes_memory ? max64(0, setting->of[knob] - over->of[knob]) : 0;
    return sum;
}

static struct bounds bounds_now(const struct tuner *tuner, const struct target *t)
{
    struct bounds bounds =
        bounds_of_device(tuner->config->bounds, &t->last, tuner->node->page_bytes);

    for (int knob = 0; knob < KNOBS; knob++) {
        int64_t *high = &bounds.high.of[knob];

        if (knobs[knob].takes_memory)
            *high = min64(*high, t->claim.current.of[knob] + max64(tuner->spare_mb, 0));
        if (t->claim.yielded & 1U << knob)
            *high = 0;
    }
    return bounds;
}

static void queue(struct tuner *tuner, struct target *t, const struct decision *decision)
{
    struct setting most = decision->setting;

    if (most.of[KNOB_DIRTY] == UNKNOWN && t->claim.device.kind == DEVICE_OSC)
        most.of[KNOB_DIRTY] = setting_window_mb(&most, tuner->node->page_bytes);
    tuner->spare_mb -= memory_mb(&most, &t->claim.current);
    *weir_push(&tuner->changes) = (struct tuner_change){ t, *decision };
}

static void consult(struct tuner *tuner, struct target *t, int64_t tick)
{
    const struct tuner_config *config = tuner->config;
    const struct situation s = {
        .kind = t->claim.device.kind,
        .now = &t->now,
        .previous = &t->previous,
        .current = t->claim.current,
        .original = t->claim.original,
        .bounds = bounds_now(tuner, t),
        .page_bytes = tuner->node->page_bytes,
        .tick = tick,
        .interval_seconds = (double)config->interval_ns / SECOND_NS,
        .latency_limit_seconds = (double)config->latency_limit_ns / SECOND_NS,
        .model = tuner->model,
    };
    bool records = tuner->hooks.sample && !config->dry_run;
    struct decision decision = { 0 };
    struct sample sample;

    if (records && recorder_advance(&t->recorder, &t->now, &sample))
        tuner->hooks.sample(tuner->hooks.self, &sample);
    if (config->policy == POLICY_WEIR)
        steering_decide(&t->trial, &s, &decision);
    else if (config->policy == POLICY_DIAL)
        dial_decide(&s, &decision);
    else if (config->policy == POLICY_RANDOM)
        sampler_decide(&t->sampler, &s, config->floor, &tuner->random, &decision);
    if (!decision.action)
        return;
    if (setting_equal(&decision.setting, &s.current)) {
        tell(tuner, t, NULL, decision.action, decision.reason);
        return;
    }
    if (records && recorder_change(&t->recorder, &s, &decision.setting, &sample))
        tuner->hooks.sample(tuner->hooks.self, &sample);
    queue(tuner, t, &decision);
}

/* A trial that can no longer be judged is undone, as far as the knobs are still ours. */
static void interrupt(struct tuner *tuner, struct target *t, const char *reason)
{
    const struct trial *trial = &t->trial;
    struct setting setting =
        tuner->config->policy == POLICY_RANDOM ? t->claim.original : t->claim.current;
    struct decision decision;

    for (int knob = 0; knob < KNOBS && trial->stage == TRIAL_TRYING; knob++)
        if (!(t->claim.yielded & 1U << knob) && trial->tried.of[knob] != trial->old.of[knob])
            setting.of[knob] = trial->old.of[knob];
    decide(&decision, "undo", &setting, "the trial cannot be judged: %s", reason);
    if (!setting_equal(&setting, &t->claim.current))
        queue(tuner, t, &decision);
    target_reset(t);
}

static void tell_yield(struct tuner *tuner, struct target *t, const struct setting *from,
                       unsigned yielded)
{
    for (int knob = 0; knob < KNOBS; knob++)
        if (yielded & 1U << knob) {
            char *reason = weir_print("someone else changed %s", node_file_names[knob]);

            tell(tuner, t, from, "yield", reason);
            free(reason);
        }
    tuner->unsaved = true;
}

/* Any write to an RPC knob would switch the write cache on for a moment. */
static bool writes_through(const struct target *t)
{
    return t->claim.current.of[KNOB_DIRTY] == 0;
}

/* A short pause does not end a trial, and none ends a back-off: the next burst may need it. */
static bool has_lost_its_trial(const struct target *t, int64_t now_ns)
{
    return t->trial.stage == TRIAL_TRYING && t->trial.move != MOVE_BACK_OFF && !t->busy &&
           now_ns - t->busy_ns > LONGEST_PAUSE_NS;
}

static void attend(struct tuner *tuner, struct target *t, int64_t now_ns, int64_t tick,
                   struct traffic *reads)
{
    struct setting from = t->claim.current;
    struct observation seen;
    struct weir_error err;
    int rc = target_observe(t, tuner->node, now_ns, reads, &seen, &err);

    /* A file may be missing for a moment, while its device comes or goes. */
    if (rc < 0 && (rc == -EINVAL || t->failed_probes > SCAN_NS / tuner->config->interval_ns))
        warn_once(tuner, t, &t->warned, err.text);
    if (seen.yielded)
        tell_yield(tuner, t, &from, seen.yielded);
    if (seen.lapse)
        tell(tuner, t, NULL, "skip", seen.lapse);
    if (seen.yielded || seen.lapse)
        interrupt(tuner, t, seen.lapse ? seen.lapse : "a knob was yielded");
    else if (has_lost_its_trial(t, now_ns))
        interrupt(tuner, t, "the work has ended");
    if (seen.busy && t->claim.device.kind == DEVICE_OSC)
        traffic_add_reads(reads, &t->now);
    if (seen.busy && !writes_through(t) && now_ns >= t->adopting_until_ns)
        consult(tuner, t, tick);
}

static int give_back(struct tuner *tuner, struct target *t, const char *reason)
{
    struct setting from = t->claim.current;
    struct weir_error err;
    int rc = claim_restore(&t->claim, tuner->node, &err);

    if (rc < 0)
        warn_once(tuner, t, &t->refused, err.text);
    else
        tell(tuner, t, &from, "restore", reason);
    return rc;
}

/* A job's settings do not outlive it. */
static bool is_abandoned(const struct target *t, int64_t now_ns)
{
    return !t->busy && now_ns - t->busy_ns > IDLE_RESTORE_NS && claim_has_changes(&t->claim);
}

static void apply(struct tuner *tuner, struct target *t, const struct decision *decision)
{
    struct setting from = t->claim.current;
    struct weir_error err;
    struct reading found = reading_unknown();

    /* Saving took a while, in which someone may have set a knob. */
    t->claim.intended = from;
    probe_knobs(tuner->node, &t->claim.device, &found, NULL);
    unsigned yielded = claim_notice(&t->claim, tuner->node, &found);

    if (yielded) {
        tell_yield(tuner, t, &from, yielded);
        target_reset(t);
        return;
    }
    if (!tuner->config->dry_run && setting_apply(tuner->node, &t->claim.device, &t->claim.current,
                                                 &decision->setting, &err) < 0) {
        warn_once(tuner, t, &t->refused, err.text);
        t->recorder.pending = false;
    }
    if (tuner->hooks.note)
        tuner->hooks.note(tuner->hooks.self, t, &from, decision);
    t->now.probes = 0;
}

static void apply_changes(struct tuner *tuner)
{
    WEIR_EACH (change, &tuner->changes)
        change->target->claim.intended = change->decision.setting;
    bool saved = save(tuner) == 0;

    WEIR_EACH (change, &tuner->changes) {
        if (saved)
            apply(tuner, change->target, &change->decision);
        change->target->claim.intended = change->target->claim.current;
    }
    tuner->changes.count = 0;
    tuner->unsaved = true;
}

void tuner_tick(struct tuner *tuner, int64_t now_ns, int64_t tick)
{
    struct traffic reads = { 0 };

    if (tuner->ticks == 0)
        tuner->random = random_seeded(tuner->config->seed, "sampler");
    if (tuner->ticks == 0 || now_ns - tuner->scanned_ns >= SCAN_NS)
        scan(tuner, now_ns);
    int64_t stride = max64(1, divide_up(tuner->targets.count, IDLE_PROBES_PER_TICK));

    tuner->spare_mb = tuner->config->budget_bytes / MIB;
    WEIR_EACH (t, &tuner->targets)
        tuner->spare_mb -= memory_mb(&t->claim.current, &t->claim.original);
    WEIR_EACH (t, &tuner->targets) {
        bool is_mount = t->claim.device.kind == DEVICE_MOUNT;

        if (is_mount || target_is_awake(t) || (!t->known && t->failed_probes == 0) ||
            (t - tuner->targets.at + tuner->ticks) % stride == 0)
            attend(tuner, t, now_ns, tick, &reads);
        if (is_abandoned(t, now_ns)) {
            give_back(tuner, t, "no RPC was seen for a minute");
            target_reset(t);
            t->busy_ns = now_ns;
            tuner->unsaved = true;
        }
        reads = is_mount ? (struct traffic){ 0 } : reads;
    }
    if (tuner->changes.count > 0)
        apply_changes(tuner);
    if (tuner->unsaved)
        save(tuner);
    tuner->ticks++;
}

int tuner_restore(struct tuner *tuner, const char *reason)
{
    int refusals = 0;

    WEIR_EACH (t, &tuner->targets) {
        t->refused = false;
        refusals += claim_has_changes(&t->claim) && give_back(tuner, t, reason) < 0;
        target_reset(t);
    }
    save(tuner);
    return refusals;
}

void tuner_release(struct tuner *tuner)
{
    free(tuner->targets.at);
    free(tuner->changes.at);
}
