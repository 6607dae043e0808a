#include "tune/daemon/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/random.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/units.h"
#include "tune/client/files.h"
#include "tune/client/probe.h"
#include "tune/period_json.h"

#define METRICS_NS (5 * SECOND_NS)
#define RUN_NS (60 * SECOND_NS)

static void announce(struct daemon *d, const char *action, const char *reason)
{
    metrics_count(&d->actions, action);
    log_event(&d->log, action, reason);
}

/* Says so once, and again if it fails after having worked. */
static int note_outcome(bool *failed, int rc, const struct weir_error *err, const char *consequence)
{
    if (rc < 0 && !*failed)
        log_warn("%s; %s", err->text, consequence);
    *failed = rc < 0;
    return rc;
}

static int save_claims(void *self, const struct tuner *tuner)
{
    struct daemon *d = self;
    struct weir_error err;
    int rc = state_hold(&d->state, d->config.root, &err);

    return note_outcome(&d->state_failed, rc < 0 ? rc : state_save(&d->state, tuner, &err), &err,
                        "no setting is changed until the originals can be saved");
}

static void note_decision(void *self, const struct target *target, const struct setting *from,
                          const struct decision *decision)
{
    struct daemon *d = self;

    metrics_count(&d->actions, decision->action);
    log_decision(&d->log, target, from, decision);
}

static void note_period(void *self, const char *filesystem, const struct period *period)
{
    struct daemon *d = self;

    metrics_count(&d->actions, PERIOD_ACTION);
    log_period(&d->log, filesystem, period);
}

static void warn_of(void *self, const struct target *target, const char *text)
{
    (void)self;
    log_warn("%s: %s%s", target->claim.device.name, text,
             target->failed_probes > 0 ? "; skipping it" : "");
}

static void take_sample(void *self, const struct sample *sample)
{
    struct daemon *d = self;
    bool had_failed = d->samples.error;

    samples_put(&d->samples, d->collection,
                d->workload ? d->run : (weir_clock_ns() - d->start_ns) / RUN_NS,
                d->workload ? d->workload : "live", sample);
    if (d->samples.error && !had_failed)
        log_warn("%s: cannot record: %s", d->samples.path, strerror(-d->samples.error));
}

static int open_log(struct daemon *d, struct weir_error *err)
{
    const char *path = d->config.log_path;
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0644)
             : d->config.quiet ? -1
                               : STDOUT_FILENO;

    if (path && fd < 0)
        return weir_fail_errno(err, -errno, path, "write");
    if (path && d->log.fd >= 0)
        close(d->log.fd);
    d->log =
        (struct log){ fd, .dry_run = d->settings.tuner.dry_run, .jobs = d->jobs.ids[JOB_RUNNING] };
    return 0;
}

static int write_metrics(struct daemon *d, bool running, struct weir_error *err)
{
    d->metrics_ns = weir_clock_ns();
    return d->config.metrics_path
               ? metrics_write(d->config.metrics_path, d->settings.metrics_detail, &d->tuner,
                               &d->actions, running, err)
               : 0;
}

static int take_over(struct daemon *d, const struct node *node, struct weir_error *err)
{
    int rc;

    if (d->settings.tuner.dry_run)
        return probe_check_counters(node, err);
    if ((rc = files_check_knobs(node, err)) < 0 ||
        (rc = state_lock(&d->state, d->config.root, STATE_LOCK_PATIENCE_NS, err)) < 0 ||
        (rc = state_recover(&d->state, d->config.root, node, err)) < 0)
        return rc;
    if (rc > 0)
        log_warn("restored the settings of %d device%s, which an earlier run had left changed", rc,
                 rc == 1 ? "" : "s");
    return probe_check_counters(node, err);
}

static void block_signals(struct daemon *d)
{
    static const int handled[] = { SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM };

    sigemptyset(&d->signals);
    for (int i = 0; i < WEIR_COUNT_OF(handled); i++)
        sigaddset(&d->signals, handled[i]);
    sigprocmask(SIG_BLOCK, &d->signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* A misspelt name would otherwise leave its file system untuned without a word. */
static void check_scopes(struct daemon *d)
{
    const struct tuner_config *config = &d->settings.tuner;
    bool any = false;

    WEIR_EACH (fs, &d->tuner.filesystems) {
        char *reason = weir_print("%s is %s", fs->name.text, fs->bounds ? "tuned" : "not tuned");

        announce(d, "scope", reason);
        any |= fs->bounds != NULL;
        free(reason);
    }
    if (d->tuner.targets.count == 0)
        log_warn("no Lustre file system is mounted yet; waiting for one");
    else if (!any)
        log_warn(
            "no mounted file system is tuned; each needs a section, and [*] stands for the rest");
    for (int i = 0; i < config->scope_count && d->tuner.targets.count > 0; i++) {
        bool matches = false;

        WEIR_EACH (fs, &d->tuner.filesystems)
            matches |= fnmatch(config->scopes[i].pattern, fs->name.text, 0) == 0;
        if (!matches)
            log_warn("[%s] matches no file system that is mounted, such as '%s'",
                     config->scopes[i].pattern, d->tuner.filesystems.at->name.text);
    }
}

static void follow_jobs(struct daemon *d)
{
    struct jobs jobs = jobs_read(d->config.root);
    const struct jobs old = d->jobs;

    /* A pause that has seen the confirmation has made its mark before, so a second look finds it.
     */
    if (d->pause_confirmed && !jobs.paused) {
        jobs_confirm_pause(d->config.root, d->pause_confirmed = false);
        jobs = jobs_read(d->config.root);
    }
    bool others = strcmp(jobs.ids[JOB_RUNNING], old.ids[JOB_RUNNING]) != 0;

    /* What has ended is logged under its job's id. */
    if (others || jobs.paused != old.paused)
        tuner_flush_period(&d->tuner);
    if (old.paused && !jobs.paused)
        announce(d, "resumed", "no one asks for a pause any more");
    d->jobs = jobs;
    d->tuner.paused = jobs.paused;
    if (others)
        announce(d, "jobs", *jobs.ids[JOB_RUNNING] ? "these run now" : "none runs now");
    if (!old.paused && jobs.paused)
        announce(d, "paused", "weir tune pause");
}

static void tick_now(struct daemon *d, int64_t tick)
{
    /* If its folder was removed, a pause would find neither the lock nor the originals. */
    if (!d->settings.tuner.dry_run && !state_is_held(&d->state))
        d->tuner.unsaved = true;
    follow_jobs(d);
    tuner_tick(&d->tuner, weir_clock_ns(), tick);
    if (d->jobs.paused && !d->settings.tuner.dry_run)
        jobs_confirm_pause(d->config.root, d->pause_confirmed = !tuner_has_changes(&d->tuner));
}

int daemon_open(struct daemon *d, const struct daemon_config *config, const struct node *node,
                struct weir_error *err)
{
    uint32_t salt = 0;
    int rc;

    *d = (struct daemon){ *config, .tuner.config = &d->settings.tuner, .log.fd = -1,
                          .start_ns = weir_clock_ns() };
    block_signals(d);
    if ((rc = config->load_settings(config->self, &d->settings, err)) < 0 ||
        (rc = take_over(d, node, err)) < 0 ||
        (config->model_path && (rc = model_load(&d->model, config->model_path, err)) < 0) ||
        (config->samples_path && (rc = samples_open(&d->samples, config->samples_path, err)) < 0) ||
        (rc = open_log(d, err)) < 0 || (rc = write_metrics(d, true, err)) < 0)
        return rc;
    if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) < 0)
        salt = (uint32_t)d->start_ns;
    snprintf(d->collection, sizeof(d->collection), "node%08" PRIx32, salt);
    d->settings.tuner.seed ^= salt;
    d->tuner =
        (struct tuner){ node, &d->settings.tuner, &d->model,
                        .hooks = { d, save_claims, note_decision, warn_of,
                                   config->samples_path ? take_sample : NULL, note_period } };
    d->metrics_ns -= METRICS_NS;
    announce(d, "start", config->model_path ? config->model_path : "collecting");
    d->pause_confirmed = !d->settings.tuner.dry_run; /* a killed daemon may have left that */
    tick_now(d, weir_clock_wall_ns() / d->settings.tuner.interval_ns);
    check_scopes(d);
    return 0;
}

/* Under other settings tuning starts afresh, so that none of the old bounds or budgets lingers. */
static void reload_settings(struct daemon *d)
{
    struct daemon_settings fresh;
    struct weir_error err;
    int rc = d->config.load_settings(d->config.self, &fresh, &err);

    if (rc == 0 && fresh.stamp == 0 && d->settings.stamp != 0)
        rc = weir_fail(&err, -ENOENT, "the configuration file is gone");
    if (rc < 0) {
        log_warn("%s; the old configuration stays", err.text);
        announce(d, "keep_config", err.text);
    } else if (fresh.stamp != d->settings.stamp) {
        d->settings = fresh;
        announce(d, "configure", "the configuration file has changed");
        tuner_restore(&d->tuner, "the configuration has changed");
        check_scopes(d);
    }
}

static void reload(struct daemon *d)
{
    struct weir_error err;

    if (open_log(d, &err) < 0)
        log_warn("%s; the old log stays open", err.text);
    reload_settings(d);
    if (model_load(&d->model, d->config.model_path, &err) == 0) {
        announce(d, "reload", d->config.model_path);
        return;
    }
    log_warn("%s; the old model stays", err.text);
    announce(d, "keep_model", err.text);
}

/* Ticks lie on the wall clock, so that all clients have the same ones. The wait is measured on the
 * monotonic clock, so that a step of the other cannot stretch it. */
static int64_t await_tick(struct daemon *d)
{
    int64_t interval_ns = d->settings.tuner.interval_ns, wall_ns = weir_clock_wall_ns();
    int64_t tick = (wall_ns + interval_ns / 4) / interval_ns + 1;
    int64_t due_ns = weir_clock_ns() + tick * interval_ns - wall_ns;

    for (int64_t left; !d->stopping && (left = due_ns - weir_clock_ns()) > 0;) {
        struct timespec timeout = weir_timespec(left);
        int caught = sigtimedwait(&d->signals, NULL, &timeout);

        if (caught == SIGHUP && d->config.model_path)
            reload(d);
        else
            d->stopping = caught > 0;
    }
    return tick;
}

bool daemon_step(struct daemon *d)
{
    int64_t interval_ns = d->settings.tuner.interval_ns, tick = await_tick(d);
    struct weir_error err;

    if (d->stopping)
        return false;
    /* A reload may have changed the interval. */
    tick_now(d, tick * interval_ns / d->settings.tuner.interval_ns);
    if (weir_clock_ns() - d->metrics_ns >= METRICS_NS)
        note_outcome(&d->metrics_failed, write_metrics(d, true, &err), &err, "tuning goes on");
    return true;
}

int daemon_close(struct daemon *d, struct weir_error *err)
{
    int refusals = d->tuner.node ? tuner_restore(&d->tuner, "the daemon stops") : 0;
    int rc = samples_close(&d->samples, err);

    if (d->tuner.node) {
        announce(d, "stop", d->stopping ? "a signal" : "its time is up");
        write_metrics(d, false, NULL);
    }
    if (d->log.fd >= 0 && d->config.log_path)
        close(d->log.fd);
    state_close(&d->state);
    tuner_release(&d->tuner);
    model_release(&d->model);
    free(d->actions.at);
    return refusals ? weir_fail(err, -EIO,
                                "%d devices keep changed settings; 'weir tune restore' tries again",
                                refusals)
                    : rc;
}
