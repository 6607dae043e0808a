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

static int find_filesystem(struct tuner *tuner, const struct device *device)
{
    struct filesystem_name name = device_filesystem(device);

    for (int i = 0; i < tuner->filesystems.count; i++)
        if (strcmp(name.text, tuner->filesystems.at[i].name.text) == 0)
            return i;
    *weir_push(&tuner->filesystems) =
        (struct mounted_filesystem){ name, .bounds = config_bounds(tuner->config, name.text) };
    return (int)tuner->filesystems.count - 1;
}

static struct mounted_filesystem *filesystem_of(const struct tuner *tuner, const struct target *t)
{
    return &tuner->filesystems.at[t->filesystem];
}

static void add_target(struct tuner *tuner, const struct device *device, int64_t now_ns)
{
    struct target *t = weir_push(&tuner->targets);
    bool is_new = tuner->ticks > 0;

    t->last = reading_unknown();
    t->claim.device = *device;
    t->filesystem = find_filesystem(tuner, device);
    claim_adopt(&t->claim, &t->last.setting);
    t->adopting_until_ns = is_new ? now_ns + ADOPTION_NS : INT64_MIN;
    if (is_new && filesystem_of(tuner, t)->bounds)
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
        else if (filesystem_of(tuner, &old.at[next])->bounds)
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

/* Alone, a client that takes less only leaves its share to the others. */
static bool may_go_below(const struct tuner_config *config, enum device_kind kind)
{
    return config->policy != POLICY_WEIR ||
           (config->tuned_clients == ALL_CLIENTS && kind == DEVICE_OSC);
}

static struct bounds bounds_now(const struct tuner *tuner, const struct target *t)
{
    enum device_kind kind = t->claim.device.kind;
    struct bounds bounds = budgets_bound(
        &tuner->budgets, t,
        bounds_of_device(filesystem_of(tuner, t)->bounds, kind, &t->last, tuner->node->page_bytes));

    EACH_KNOB (knob, kind) {
        int64_t *low = &bounds.low.of[knob], *high = &bounds.high.of[knob];

        if (!may_go_below(tuner->config, kind))
            *low = max64(*low, min64(t->claim.original.of[knob], *high));
        if (t->claim.yielded & 1U << knob || (knob == KNOB_IN_FLIGHT && t->has_data_on_mdt))
            *high = 0;
    }
    return bounds;
}

static void queue(struct tuner *tuner, struct target *t, const struct decision *decision)
{
    budgets_spend(&tuner->budgets, t, decision->setting, tuner->node->page_bytes);
    *weir_push(&tuner->changes) = (struct tuner_change){ t, *decision };
}

/* Each knob gets one attempt until the settings are next given back. */
static bool enforce_bounds(struct tuner *tuner, struct target *t)
{
    const struct site_bounds *site = filesystem_of(tuner, t)->bounds;
    enum device_kind kind = t->claim.device.kind;
    struct setting setting = t->claim.current;
    int knob = bounds_violation(site, kind, &setting, t->claim.yielded | t->unbounded);
    struct decision decision;

    if (knob == KNOBS)
        return false;
    struct bounds bounds = bounds_now(tuner, t);
    int64_t low = site->of[kind].low.of[knob];

    /* As far as the budgets and the server allow. */
    bounds.low.of[knob] = max64(1, min64(bounds.low.of[knob], bounds.high.of[knob]));
    setting_move(&setting, knob, setting.of[knob] < low ? low : site->of[kind].high.of[knob],
                 &bounds);
    setting_fit_modify(&setting, &bounds);
    bool reached = bounds_violation(site, kind, &setting, ~(1U << knob)) == KNOBS;

    decide(&decision, "bound", &setting, "%s lies outside its bounds%s", node_file_names[knob],
           reached ? "" : ", and a budget, the server or Data-on-MDT keeps it there");
    t->unbounded |= 1U << knob;
    if (!reached && tuner->hooks.warn)
        tuner->hooks.warn(tuner->hooks.self, t, decision.reason);
    queue(tuner, t, &decision);
    t->trial = (struct trial){ 0 };
    return true;
}

static bool share_budget(struct tuner *tuner, struct target *t)
{
    struct setting setting = t->claim.current;
    struct bounds bounds = bounds_now(tuner, t);
    struct decision decision;

    if (t->trial.stage != TRIAL_WATCHING || t->claim.device.kind == DEVICE_MOUNT ||
        !budgets_reclaim(&tuner->budgets, t, &bounds, &setting))
        return false;
    decide(&decision, "share", &setting, "other devices want their share of the budget");
    queue(tuner, t, &decision);
    t->trial = (struct trial){ 0 };
    return true;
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
        .all_clients = config->tuned_clients == ALL_CLIENTS,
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

/* The sums over the devices of the mount that is being attended to. */
struct mount_sums {
    struct traffic parts;
    struct mount_interval interval;
};

static void count_traffic(struct mounted_filesystem *fs, const struct traffic *moved)
{
    for (int way = 0; way < WAYS && moved->kind != DEVICE_MOUNT; way++)
        work_add(moved->kind == DEVICE_MDC ? &fs->metadata : &fs->transfers[way],
                 &(struct work){ 0, moved->bytes[way], moved->rpcs[way], moved->rpc_us[way] });
}

/* Why the target must have its original settings now; NULL if it need not. */
static const char *reason_to_rest(const struct tuner *tuner, const struct target *t)
{
    if (!filesystem_of(tuner, t)->bounds)
        return "its file system is not to be tuned";
    if (tuner->paused)
        return "tuning is paused";
    return tuner->config->period_ns && !period_is_tuned(tuner->period) ? "an untuned period begins"
                                                                       : NULL;
}

static void attend(struct tuner *tuner, struct target *t, int64_t now_ns, int64_t tick,
                   struct mount_sums *sums)
{
    struct setting from = t->claim.current;
    struct observation seen;
    struct weir_error err;
    int rc = target_observe(t, tuner->node, now_ns, &sums->parts, &seen, &err);

    /* A file may be missing for a moment, while its device comes or goes. */
    if (rc < 0 && (rc == -EINVAL || t->failed_probes > SCAN_NS / tuner->config->interval_ns))
        warn_once(tuner, t, &t->warned, err.text);
    if (seen.yielded)
        tell_yield(tuner, t, &from, seen.yielded);
    if (seen.lapse)
        tell(tuner, t, NULL, "skip", seen.lapse);
    count_traffic(filesystem_of(tuner, t), &seen.moved);
    if (seen.busy || (t->claim.device.kind == DEVICE_MOUNT && seen.moved.probes > 0))
        mount_interval_add(&sums->interval, &seen.moved);
    if (seen.busy && t->claim.device.kind != DEVICE_MOUNT)
        traffic_add_to_mount(&sums->parts, &t->now);
    if (reason_to_rest(tuner, t))
        return;
    if (seen.yielded || seen.lapse)
        interrupt(tuner, t, seen.lapse ? seen.lapse : "a knob was yielded");
    else if (has_lost_its_trial(t, now_ns))
        interrupt(tuner, t, "the work has ended");
    else if (seen.busy && !writes_through(t) && now_ns >= t->adopting_until_ns &&
             !enforce_bounds(tuner, t) && !share_budget(tuner, t))
        consult(tuner, t, tick);
}

static int give_back(struct tuner *tuner, struct target *t, const char *reason)
{
    struct setting from = t->claim.current;
    struct weir_error err;

    target_reset(t);
    t->unbounded = 0;
    if (!claim_has_changes(&t->claim))
        return 0;
    tuner->unsaved = true;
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

void tuner_flush_period(struct tuner *tuner)
{
    WEIR_EACH (fs, &tuner->filesystems) {
        period_settle(&fs->period);
        if (tuner->hooks.period && period_has_work(&fs->period))
            tuner->hooks.period(tuner->hooks.self, fs->name.text, &fs->period);
        fs->period = (struct period){ 0 };
    }
}

static void count_period(const struct tuner *tuner, struct mounted_filesystem *fs, int64_t number,
                         const struct mount_interval *interval)
{
    if (!tuner->config->period_ns || tuner->paused)
        return;
    fs->period.number = number;
    fs->period.length_ns = tuner->config->period_ns;
    fs->period.tuned = period_is_tuned(number);
    period_add(&fs->period, &fs->history, interval);
}

static bool is_due(const struct tuner *tuner, const struct target *t)
{
    int64_t stride = max64(1, divide_up(tuner->targets.count, IDLE_PROBES_PER_TICK));

    return filesystem_of(tuner, t)->bounds &&
           (t->claim.device.kind == DEVICE_MOUNT || target_is_awake(t) ||
            (!t->known && t->failed_probes == 0) ||
            (t - tuner->targets.at + tuner->ticks) % stride == 0);
}

/* What is measured now was done in `period`, which may just have ended. */
static void attend_all(struct tuner *tuner, int64_t now_ns, int64_t tick, int64_t period)
{
    const struct mount_sums none = { .parts.kind = DEVICE_MOUNT };
    struct mount_sums sums = none;

    WEIR_EACH (t, &tuner->targets) {
        const char *reason = reason_to_rest(tuner, t);

        if (is_due(tuner, t))
            attend(tuner, t, now_ns, tick, &sums);
        if (reason) {
            give_back(tuner, t, reason);
        } else if (is_abandoned(t, now_ns)) {
            give_back(tuner, t, "no RPC was seen for a minute");
            t->busy_ns = now_ns;
        } else if (!t->busy && now_ns - t->busy_ns > LONGEST_PAUSE_NS && tuner->budgets.is_short &&
                   claim_has_changes(&t->claim)) {
            give_back(tuner, t, "it is idle, and other devices want its share of the budget");
        }
        if (t + 1 < tuner->targets.at + tuner->targets.count &&
            device_shares_mount(&t->claim.device, &t[1].claim.device))
            continue;
        count_period(tuner, filesystem_of(tuner, t), period, &sums.interval);
        sums = none;
    }
}

void tuner_tick(struct tuner *tuner, int64_t now_ns, int64_t tick)
{
    const struct tuner_config *config = tuner->config;
    int64_t last_period = tuner->period;

    if (tuner->ticks == 0)
        tuner->random = random_seeded(config->seed, "sampler");
    if (tuner->ticks == 0 || now_ns - tuner->scanned_ns >= SCAN_NS)
        scan(tuner, now_ns);
    tuner->period = config->period_ns ? tick * config->interval_ns / config->period_ns : 0;
    tuner->budgets = budgets_count(config, tuner->targets.at, tuner->targets.count);
    attend_all(tuner, now_ns, tick, last_period);
    if (tuner->period != last_period)
        tuner_flush_period(tuner);
    if (tuner->changes.count > 0)
        apply_changes(tuner);
    if (tuner->unsaved)
        save(tuner);
    tuner->ticks++;
}

int tuner_restore(struct tuner *tuner, const char *reason)
{
    int refusals = 0;

    tuner_flush_period(tuner);
    WEIR_EACH (fs, &tuner->filesystems)
        fs->bounds = config_bounds(tuner->config, fs->name.text);
    WEIR_EACH (t, &tuner->targets) {
        t->refused = false;
        refusals += give_back(tuner, t, reason) < 0;
        t->busy = false;
        /* What is set while it is not watched is the site's own setting. */
        t->known &= filesystem_of(tuner, t)->bounds || claim_has_changes(&t->claim);
    }
    save(tuner);
    return refusals;
}

bool tuner_has_changes(const struct tuner *tuner)
{
    WEIR_EACH (t, &tuner->targets)
        if (claim_has_changes(&t->claim))
            return true;
    return false;
}

void tuner_release(struct tuner *tuner)
{
    free(tuner->targets.at);
    free(tuner->filesystems.at);
    free(tuner->changes.at);
}
