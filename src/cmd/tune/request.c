#include "cmd/tune/request.h"

#include <errno.h>
#include <unistd.h>

#include "cmd/command.h"
#include "common/fail.h"
#include "common/units.h"
#include "tune/workload.h"

#define SHARED "share/weir/tune/"
#define ON(form) (1U << TUNE_##form)
#define TUNES (ON(RUN) | ON(COLLECT))
#define CONTROLS (ON(RESTORE) | ON(PAUSE) | ON(RESUME) | ON(JOB_START) | ON(JOB_END))
#define AT(field) offsetof(struct tune_request, field)
#define SHORTEST_PERIOD_TICKS 20
#define YEAR_NS (365 * 86400 * SECOND_NS)

static const char *const POLICIES[] = { [POLICY_WEIR] = "weir", [POLICY_DIAL] = "dial", NULL };
static const char *const CLIENTS[] = { [SOME_CLIENTS] = "some", [ALL_CLIENTS] = "all", NULL };
static const char *const DETAILS[] = {
    [METRICS_BY_FILESYSTEM] = "filesystem", [METRICS_BY_DEVICE] = "device", NULL
};

/* clang-format off */
static const struct grammar_form FORMS[] = {
    [TUNE_STATUS] = { "status", "", 0, 0, "Show each device's settings and traffic" },
    [TUNE_RUN] = { "run", "", 0, 0, "Tune until stopped, and then restore the settings" },
    [TUNE_RESTORE] = { "restore", "", 0, 0, "Restore the settings after the daemon was killed" },
    [TUNE_PAUSE] = { "pause", "", 0, 0, "Restore the settings, and tune no more until resume" },
    [TUNE_RESUME] = { "resume", "", 0, 0, "End one job's pause, or all pauses" },
    [TUNE_JOB_START] = { "job start", "ID", 1, 1, "Put a job's id into the log from now on" },
    [TUNE_JOB_END] = { "job end", "[ID]", 0, 1, "End that, and the job's pause; of all jobs without ID" },
    [TUNE_REPORT] = { "report", "LOG...", 1, INT_MAX, "Tell what tuning gained, from logs of run --experiment" },
    [TUNE_COLLECT] = { "collect", "", 0, 0, "Gather samples by switching settings at random" },
    [TUNE_TRAIN] = { "train", "[SAMPLES...] -o MODEL", 0, INT_MAX, "Fit a model, and keep the better one" },
    [TUNE_EVAL] = { "eval", "[SAMPLES...]", 0, INT_MAX, "Score a model on samples" },
    [TUNE_SIM] = { "sim", "", 0, 0, "Compare the policies on a simulated Lustre" },
    { 0 },
};

const struct grammar_option tune_options[] = {
    { ON(STATUS) | TUNES | CONTROLS, 0, "DIR", { "root", WEIR_OPT_WORD, AT(daemon.root), "/",
      .help = "Stands for / when reading Lustre's files" } },
    { TUNES, 'c', "FILE", { "config", WEIR_OPT_WORD, AT(config_path),
      .help = "In place of /etc/weir/tune.conf; SIGHUP reads it anew" } },
    { ON(PAUSE) | ON(RESUME), 0, "ID", { "job", WEIR_OPT_WORD, AT(job), .help = "The job that the pause is for" } },
    { ~ON(RUN), 0, NULL, { "json", WEIR_OPT_FLAG, AT(json), .help = "Print JSON instead of a table" } },
    { ON(STATUS), 'w', NULL, { "watch", WEIR_OPT_FLAG, AT(watch), .help = "Show it anew after every interval" } },
    { ON(STATUS) | TUNES | ON(SIM), 0, "TIME", { "interval", WEIR_OPT_DURATION, AT(daemon.settings.tuner.interval_ns),
      TUNER_INTERVAL, NULL, 10 * MILLISECOND_NS, 10 * SECOND_NS, .help = "Time between two probes", IN_FILE } },
    { ON(STATUS) | TUNES | ON(RESTORE), 0, "SIZE", { "page-size", WEIR_OPT_NUMBER, AT(page_bytes), NULL, NULL,
      4 * KIB, 64 * KIB, .help = "Of the client that --root is a copy of, if its files do not tell" } },
    { ON(RUN), 0, "weir|dial", { "policy", WEIR_OPT_CHOICE, AT(daemon.settings.tuner.policy), "weir", POLICIES,
      .help = "With checks on every change, or DIAL alone", IN_FILE } },
    { ON(RUN) | ON(EVAL) | ON(SIM), 0, "FILE", { "model", WEIR_OPT_WORD, AT(daemon.model_path),
      .help = "In place of the default model" } },
    { ON(RUN), 'n', NULL, { "dry-run", WEIR_OPT_FLAG, AT(daemon.settings.tuner.dry_run),
      .help = "Log the decisions, and change nothing" } },
    { TUNES | ON(SIM), 0, "KNOB=LOW:HIGH", { "bound", WEIR_OPT_LIST, AT(bounds),
      .help = "Move a knob only within these; KNOB=off leaves it alone" } },
    { ON(RUN) | ON(SIM), 0, "SIZE", { "memory", WEIR_OPT_NUMBER, AT(daemon.settings.tuner.budget_bytes), TUNER_BUDGET,
      NULL, 0, 1024 * GIB, .help = "What may be added to all dirty caches and readahead together", IN_FILE } },
    { TUNES | ON(SIM), 0, "N", { "rpcs", WEIR_OPT_NUMBER, AT(daemon.settings.tuner.budget_rpcs), TUNER_RPC_BUDGET,
      NULL, 0, 1000000, .help = "RPCs in flight that may be added to all OSCs and MDCs together", IN_FILE } },
    { ON(RUN) | ON(SIM), 0, "some|all", { "tuned-clients", WEIR_OPT_CHOICE, AT(daemon.settings.tuner.tuned_clients),
      "some", CLIENTS, .help = "If all of a site's are, they may go below its settings to shorten a queue", IN_FILE } },
    { ON(RUN), 0, "TIME", { "experiment", WEIR_OPT_DURATION, AT(daemon.settings.tuner.period_ns), NULL, NULL, 0,
      86400 * SECOND_NS, .help = "Switch tuning on and off at random, in periods of this length, such as 5m", IN_FILE } },
    { ON(RUN) | ON(SIM), 0, "TIME", { "latency-limit", WEIR_OPT_DURATION, AT(daemon.settings.tuner.latency_limit_ns),
      TUNER_LATENCY_LIMIT, NULL, MILLISECOND_NS, 600 * SECOND_NS, .help = "Back off when RPCs take longer", IN_FILE } },
    { TUNES, 0, "FILE", { "log", WEIR_OPT_WORD, AT(daemon.log_path),
      .help = "Append the decisions here, instead of printing them" } },
    { ON(RUN), 0, "FILE", { "metrics", WEIR_OPT_WORD, AT(daemon.metrics_path),
      .help = "Keep a text file for Prometheus" } },
    { ON(RUN), 0, "filesystem|device", { "metrics-by", WEIR_OPT_CHOICE, AT(daemon.settings.metrics_detail), "filesystem",
      DETAILS, .help = "What each of its series is of", IN_FILE } },
    { ON(RUN), 0, "FILE", { "record", WEIR_OPT_WORD, AT(daemon.samples_path),
      .help = "Append a sample for each change" } },
    { ON(STATUS) | TUNES, 0, "TIME", { "duration", WEIR_OPT_DURATION, AT(duration_ns), NULL, NULL,
      10 * MILLISECOND_NS, YEAR_NS, .help = "Stop after this time" } },
    { ON(COLLECT) | ON(TRAIN) | ON(SIM) | ON(REPORT), 'o', "FILE", { "output", WEIR_OPT_WORD, AT(output),
      .help = "The file to write: samples, which are appended, a model or a page" } },
    { ON(COLLECT), 0, "DIR", { "dir", WEIR_OPT_WORD, AT(plan.folder),
      .help = "Run the bundled fio workloads in this folder on Lustre" } },
    { ON(COLLECT), 0, NULL, { "live", WEIR_OPT_FLAG, AT(live), .help = "Sample under real jobs, for --duration" } },
    { ON(COLLECT), 0, NULL, { "simulated", WEIR_OPT_FLAG, AT(simulated),
      .help = "Run the bundled workloads in the simulator" } },
    { ON(COLLECT), 0, "SHARE|RATE", { "floor", WEIR_OPT_WORD, AT(floor_text), "50%",
      .help = "With --live, go back to the original settings below this share of their throughput, "
              "or this many bytes a second" } },
    { ON(COLLECT), 0, "N", { "runs", WEIR_OPT_NUMBER, AT(plan.runs), "26", NULL, 1, 1000000,
      .help = "Workloads to run; there are 26, which then repeat" } },
    { ON(COLLECT), 0, "TIME", { "run-time", WEIR_OPT_DURATION, AT(plan.run_ns), "60s", NULL,
      100 * MILLISECOND_NS, 3600 * SECOND_NS, .help = "Of each workload" } },
    { ON(COLLECT), 0, "SIZE", { "size", WEIR_OPT_NUMBER, AT(plan.size_bytes), "4G", NULL, MIB, 1024 * GIB,
      .help = "Of each workload's files together" } },
    { ON(SIM), 0, "NAME", { "scenario", WEIR_OPT_LIST, AT(scenarios),
      .help = "Only those that match this shell pattern" } },
    { ON(SIM), 0, "N", { "random", WEIR_OPT_NUMBER, AT(random_scenarios), NULL, NULL, 1, 10000,
      .help = "So many scenarios drawn at random, in place of the bundled ones" } },
    { ON(SIM), 0, "N", { "jobs", WEIR_OPT_NUMBER, AT(jobs), NULL, NULL, 1, 1024,
      .help = "Threads, if not one for each core" } },
    { ON(COLLECT) | ON(SIM), 0, "N", { "seed", WEIR_OPT_NUMBER, AT(daemon.settings.tuner.seed), "1", NULL, 0, INT32_MAX,
      .help = "Of the simulator's random numbers" } },
    { 0 },
};
/* clang-format on */

_Static_assert(BUNDLED_WORKLOADS == 26, "--runs names their number");

static const struct grammar GRAMMAR = {
    "weir tune", "Tune a Lustre client's RPCs as it runs, from its own counters alone.", FORMS,
    tune_options, NULL
};

_Static_assert(WEIR_COUNT_OF(tune_options) <= 64, "each has a bit in `given`");

bool tune_request_has(const struct tune_request *r, const char *name)
{
    for (int i = 0; tune_options[i].forms; i++)
        if (strcmp(name, tune_options[i].option.name) == 0)
            return r->line.given >> i & 1;
    return false;
}

/* An option that would be ignored is a mistake. */
static int check_company(const struct tune_request *r, struct weir_error *err)
{
    bool collects = r->line.form == TUNE_COLLECT, real = !r->simulated;
    const struct {
        const char *name;
        bool counts;
        const char *why;
    } rules[] = {
        { "root", real, "only without --simulated" },
        { "config", real, "only without --simulated" },
        { "log", real, "only without --simulated" },
        { "page-size", tune_request_has(r, "root"), "only with --root" },
        { "floor", r->live, "only with --live" },
        { "runs", !r->live, "only without --live" },
        { "run-time", !r->live, "only without --live" },
        { "size", r->plan.folder, "only with --dir" },
        { "seed", !collects || r->simulated, "only with --simulated" },
        { "duration", r->line.form != TUNE_STATUS || r->watch, "only with --watch" },
        { "metrics-by", r->daemon.metrics_path, "only with --metrics" },
        { "scenario", !r->random_scenarios, "only without --random" },
    };

    for (int i = 0; i < WEIR_COUNT_OF(rules); i++)
        if (!rules[i].counts && tune_request_has(r, rules[i].name))
            return weir_fail(err, -EINVAL, "--%s has an effect %s", rules[i].name, rules[i].why);
    return 0;
}

static int parse_floor(struct tune_request *r, struct weir_error *err)
{
    char *end;
    double percent = strtod(r->floor_text, &end);
    int64_t rate;

    if (strcmp(end, "%") == 0 && percent > 0 && percent < 100)
        r->floor.share = percent / 100;
    else if (weir_size_parse(r->floor_text, &rate) == 0 && rate >= KIB)
        r->floor.rate = (double)rate;
    else
        return weir_fail(err, -EINVAL, "--floor: '%.60s' is neither like 50%% nor like 100M",
                         r->floor_text);
    return 0;
}

static int check_collect(struct tune_request *r, struct weir_error *err)
{
    if ((r->plan.folder != NULL) + r->live + r->simulated != 1)
        return weir_fail(err, -EINVAL,
                         "collect takes one of --dir DIR, --live --duration TIME and --simulated");
    if (r->live && !r->duration_ns)
        return weir_fail(err, -EINVAL, "--live slows real jobs, so it needs a --duration");
    if (!r->live && r->duration_ns)
        return weir_fail(err, -EINVAL, "--duration goes with --live; give --runs and --run-time");
    if (!r->output)
        return weir_fail(err, -EINVAL, "collect needs -o SAMPLES");
    r->daemon.settings.tuner.policy = POLICY_RANDOM;
    r->daemon.settings.tuner.floor = r->live ? &r->floor : NULL;
    r->daemon.samples_path = r->output;
    r->daemon.quiet = true;
    return parse_floor(r, err);
}

static int check_paths(const struct daemon_config *d, struct weir_error *err)
{
    const char *paths[] = { d->model_path, d->log_path, d->metrics_path, d->samples_path };

    for (int i = 0; i < WEIR_COUNT_OF(paths); i++)
        for (int k = 0; k < i; k++)
            if (paths[i] && paths[k] && strcmp(paths[i], paths[k]) == 0)
                return weir_fail(err, -EINVAL, "%.200s is named for two purposes", paths[i]);
    return 0;
}

int tune_request_settle(struct tune_request *r, struct weir_error *err)
{
    struct tuner_config *config = &r->daemon.settings.tuner;
    struct weir_error cause;

    for (int i = 0; i < r->bounds.count; i++)
        for (int k = -1; k < config->scope_count; k++)
            if (bounds_parse(k < 0 ? &config->bounds : &config->scopes[k].bounds, r->bounds.at[i],
                             &cause) < 0)
                return weir_fail(err, -EINVAL, "--bound: %.380s", cause.text);
    if (config->budget_bytes > 0 && config->budget_bytes < MIB)
        return weir_fail(err, -EINVAL, "memory: give a unit, as in 512M");
    if (config->period_ns && config->period_ns < SHORTEST_PERIOD_TICKS * config->interval_ns)
        return weir_fail(err, -EINVAL,
                         "experiment: a period needs at least %d intervals, which is %s",
                         SHORTEST_PERIOD_TICKS,
                         weir_duration_format(SHORTEST_PERIOD_TICKS * config->interval_ns).text);
    return 0;
}

static int check(struct tune_request *r, struct weir_error *err)
{
    if (r->line.form == TUNE_JOB_START || r->line.form == TUNE_JOB_END)
        r->job = r->line.word_count ? r->line.words[0] : NULL;
    if (r->job && !jobs_id_is_valid(r->job))
        return weir_fail(err, -EINVAL,
                         "'%.60s' is no job's id, which has 1 to %d letters, digits and ._-+:@[]",
                         r->job, JOB_ID_BYTES - 1);
    if (r->page_bytes & (r->page_bytes - 1))
        return weir_fail(err, -EINVAL, "--page-size: a page is a power of two, such as 64K");
    if (r->daemon.settings.tuner.dry_run && r->daemon.samples_path)
        return weir_fail(err, -EINVAL,
                         "--dry-run changes nothing, so there is nothing to --record");
    if (r->line.form == TUNE_TRAIN && !r->output)
        return weir_fail(err, -EINVAL, "train needs -o MODEL");
    int rc = r->line.form == TUNE_COLLECT ? check_collect(r, err) : 0;

    if (rc < 0 || (rc = check_company(r, err)) < 0 || (rc = tune_request_settle(r, err)) < 0)
        return rc;
    return check_paths(&r->daemon, err);
}

int tune_request_parse(int argc, char **argv, struct tune_request *r)
{
    struct weir_error err;

    *r = (struct tune_request){ 0 };
    int status = grammar_parse(&GRAMMAR, argc, argv, r, &r->line);

    if (status != GRAMMAR_PARSED)
        return status;
    if (check(r, &err) < 0)
        return command_refuse("tune", FORMS[r->line.form].name, &err);
    if (command_locate(2, SHARED "model.json", r->default_model, &err) < 0 ||
        command_locate(2, SHARED "simulated.csv", r->default_samples[0], &err) < 0 ||
        command_locate(2, SHARED "emulated.csv", r->default_samples[1], &err) < 0) {
        weir_warn("%s", err.text);
        return EXIT_FAILURE;
    }
    if (!r->daemon.model_path && r->line.form != TUNE_COLLECT)
        r->daemon.model_path = r->default_model;
    r->jobs = r->jobs ? r->jobs : sysconf(_SC_NPROCESSORS_ONLN);
    return GRAMMAR_PARSED;
}

int tune_request_load_samples(const struct tune_request *r, sample_list *samples,
                              struct weir_error *err)
{
    int given = r->line.word_count, rc = 0;

    for (int i = 0; i < (given ? given : WEIR_COUNT_OF(r->default_samples)) && rc == 0; i++)
        rc = samples_load(samples, given ? r->line.words[i] : r->default_samples[i], err);
    int64_t artificial = rc == 0 ? samples_count_artificial(samples) : 0;

    if (artificial > 0)
        weir_warn("%lld of these %lld samples are simulated or emulated", (long long)artificial,
                  (long long)samples->count);
    return rc == 0 && samples->count == 0
               ? weir_fail(err, -ENODATA, "there are no samples in these files; collect some")
               : rc;
}
