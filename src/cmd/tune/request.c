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
#define AT(field) offsetof(struct tune_request, field)
#define YEAR_NS (365 * 86400 * SECOND_NS)

static const char *const POLICIES[] = { [POLICY_WEIR] = "weir", [POLICY_DIAL] = "dial", NULL };

/* clang-format off */
static const struct grammar_form FORMS[] = {
    [TUNE_STATUS] = { "status", "", 0, 0, "Show each OSC's settings and traffic" },
    [TUNE_RUN] = { "run", "", 0, 0, "Tune until stopped, and then restore the settings" },
    [TUNE_RESTORE] = { "restore", "", 0, 0, "Restore the settings after the daemon was killed" },
    [TUNE_COLLECT] = { "collect", "", 0, 0, "Gather samples by switching settings at random" },
    [TUNE_TRAIN] = { "train", "[SAMPLES...] -o MODEL", 0, INT_MAX, "Fit a model, and keep the better one" },
    [TUNE_EVAL] = { "eval", "[SAMPLES...]", 0, INT_MAX, "Score a model on samples" },
    [TUNE_SIM] = { "sim", "", 0, 0, "Compare the policies on a simulated Lustre" },
    { 0 },
};

static const struct grammar_option OPTIONS[] = {
    { ~0U, 0, "DIR", { "root", WEIR_OPT_WORD, AT(daemon.root), "/",
      .help = "Stands for / when reading Lustre's files" } },
    { ~ON(RUN), 0, NULL, { "json", WEIR_OPT_FLAG, AT(json), .help = "Print JSON instead of a table" } },
    { ON(STATUS), 'w', NULL, { "watch", WEIR_OPT_FLAG, AT(watch), .help = "Show it anew after every interval" } },
    { ON(STATUS) | TUNES | ON(SIM), 0, "TIME", { "interval", WEIR_OPT_DURATION, AT(daemon.tuner.interval_ns),
      TUNER_INTERVAL, NULL, 10 * MILLISECOND_NS, 10 * SECOND_NS, .help = "Time between two probes" } },
    { ON(STATUS) | TUNES | ON(RESTORE), 0, "SIZE", { "page-size", WEIR_OPT_NUMBER, AT(page_bytes), NULL, NULL,
      4 * KIB, 64 * KIB, .help = "Of the client that --root is a copy of, if its files do not tell" } },
    { ON(RUN), 0, "weir|dial", { "policy", WEIR_OPT_CHOICE, AT(daemon.tuner.policy), "weir", POLICIES,
      .help = "With checks on every change, or DIAL alone" } },
    { ON(RUN) | ON(EVAL) | ON(SIM), 0, "FILE", { "model", WEIR_OPT_WORD, AT(daemon.model_path),
      .help = "In place of the default model" } },
    { ON(RUN), 'n', NULL, { "dry-run", WEIR_OPT_FLAG, AT(daemon.tuner.dry_run),
      .help = "Log the decisions, and change nothing" } },
    { TUNES | ON(SIM), 0, "KNOB=LOW:HIGH", { "bound", WEIR_OPT_LIST, AT(bounds),
      .help = "Move a knob only within these; KNOB=off leaves it alone" } },
    { ON(RUN) | ON(SIM), 0, "SIZE", { "memory", WEIR_OPT_NUMBER, AT(daemon.tuner.budget_bytes), TUNER_BUDGET,
      NULL, 0, 1024 * GIB, .help = "What may be added to all dirty caches and readahead together" } },
    { ON(RUN) | ON(SIM), 0, "TIME", { "latency-limit", WEIR_OPT_DURATION, AT(daemon.tuner.latency_limit_ns),
      TUNER_LATENCY_LIMIT, NULL, MILLISECOND_NS, 600 * SECOND_NS, .help = "Back off when RPCs take longer" } },
    { TUNES, 0, "FILE", { "log", WEIR_OPT_WORD, AT(daemon.log_path),
      .help = "Append the decisions here, instead of printing them" } },
    { ON(RUN), 0, "FILE", { "metrics", WEIR_OPT_WORD, AT(daemon.metrics_path),
      .help = "Keep a text file for Prometheus" } },
    { ON(RUN), 0, "FILE", { "record", WEIR_OPT_WORD, AT(daemon.samples_path),
      .help = "Append a sample for each change" } },
    { ON(STATUS) | TUNES, 0, "TIME", { "duration", WEIR_OPT_DURATION, AT(duration_ns), NULL, NULL,
      10 * MILLISECOND_NS, YEAR_NS, .help = "Stop after this time" } },
    { ON(COLLECT) | ON(TRAIN) | ON(SIM), 'o', "FILE", { "output", WEIR_OPT_WORD, AT(output),
      .help = "collect's samples, which are appended; train's model; sim's page" } },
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
    { ON(SIM), 0, "N", { "jobs", WEIR_OPT_NUMBER, AT(jobs), NULL, NULL, 1, 1024,
      .help = "Threads, if not one for each core" } },
    { ON(COLLECT) | ON(SIM), 0, "N", { "seed", WEIR_OPT_NUMBER, AT(daemon.tuner.seed), "1", NULL, 0, INT32_MAX,
      .help = "Of the simulator's random numbers" } },
    { 0 },
};
/* clang-format on */

_Static_assert(BUNDLED_WORKLOADS == 26, "--runs names their number");

static const struct grammar GRAMMAR = {
    "weir tune", "Tune a Lustre client's RPCs as it runs, from its own counters alone.", FORMS,
    OPTIONS, NULL
};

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
    r->daemon.tuner.policy = POLICY_RANDOM;
    r->daemon.tuner.floor = r->live ? &r->floor : NULL;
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

static int check(struct tune_request *r, struct weir_error *err)
{
    struct weir_error cause;

    r->daemon.tuner.bounds = bounds_widest();
    for (int i = 0; i < r->bounds.count; i++)
        if (bounds_parse(&r->daemon.tuner.bounds, r->bounds.at[i], &cause) < 0)
            return weir_fail(err, -EINVAL, "--bound: %.380s", cause.text);
    if (r->page_bytes & (r->page_bytes - 1))
        return weir_fail(err, -EINVAL, "--page-size: a page is a power of two, such as 64K");
    if (r->daemon.tuner.dry_run && r->daemon.samples_path)
        return weir_fail(err, -EINVAL,
                         "--dry-run changes nothing, so there is nothing to --record");
    if (r->line.form == TUNE_TRAIN && !r->output)
        return weir_fail(err, -EINVAL, "train needs -o MODEL");
    if (r->daemon.tuner.budget_bytes > 0 && r->daemon.tuner.budget_bytes < MIB)
        return weir_fail(err, -EINVAL, "--memory: give a unit, as in 512M");
    int rc = r->line.form == TUNE_COLLECT ? check_collect(r, err) : 0;

    return rc < 0 ? rc : check_paths(&r->daemon, err);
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
