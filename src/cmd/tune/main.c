/* weir tune */
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "access/fs/filesystem.h"
#include "chart/page.h"
#include "cmd/command.h"
#include "cmd/tune/config_file.h"
#include "cmd/tune/control.h"
#include "common/clock.h"
#include "common/fail.h"
#include "common/progress.h"
#include "common/same.h"
#include "common/text.h"
#include "tune/client/files.h"
#include "tune/client/listing.h"
#include "tune/client/probe.h"
#include "tune/daemon/status.h"
#include "tune/learn/collect_simulated.h"
#include "tune/learn/score.h"
#include "tune/report/log_reader.h"
#include "tune/report/report.h"
#include "tune/simulated/drawn.h"
#include "tune/simulated/results.h"

static bool is_live(const struct tune_request *r)
{
    return weir_same_file(r->daemon.root, "/");
}

static bool is_file(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static int open_node(const struct tune_request *r, struct node *node, struct weir_error *err)
{
    const char *root = r->daemon.root;
    bool live = is_live(r);
    char *listing = is_file(root) ? weir_copy(root) : weir_print("%s/get_param.txt", root);
    int rc = r->line.form == TUNE_STATUS && !live && is_file(listing)
                 ? listing_open(listing, node, err)
                 : files_open(root, node, err);

    free(listing);
    if (rc == 0)
        node->page_bytes = live            ? sysconf(_SC_PAGESIZE)
                           : r->page_bytes ? r->page_bytes
                                           : probe_page_bytes(node);
    if (rc == 0 && live)
        node->memory_bytes = sysconf(_SC_PHYS_PAGES) * node->page_bytes;
    return rc;
}

static bool has_time_left(const struct tune_request *r, int64_t start_ns)
{
    return !r->duration_ns || weir_clock_ns() - start_ns < r->duration_ns;
}

/* A copy does not change, so it gets its totals at once instead of rates. */
static int status(const struct tune_request *r, const struct node *node, struct weir_error *err)
{
    struct timespec interval = weir_timespec(r->daemon.settings.tuner.interval_ns);
    int64_t start_ns = weir_clock_ns();
    struct snapshot earlier = { 0 }, now = status_take(node, &earlier);

    if (now.rows.count == 0 && !r->watch)
        return weir_fail(err, -ENOENT, "no Lustre file system is mounted");
    if (probe_check_counters(node, err) < 0)
        weir_warn("%s", err->text);
    do {
        if (r->watch || is_live(r)) {
            nanosleep(&interval, NULL);
            free(earlier.rows.at);
            earlier = now;
            now = status_take(node, &earlier);
        }
        if (r->watch && !r->json)
            fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n", stdout);
        status_print(node, r->daemon.root, &earlier, &now, r->json);
    } while (r->watch && fflush(stdout) == 0 && has_time_left(r, start_ns));
    free(earlier.rows.at);
    free(now.rows.at);
    return 0;
}

static void tell_collected(const struct tune_request *r, int64_t count)
{
    if (r->json)
        document_print(
            stdout, json_pack("{sI sb}", "samples", (json_int_t)count, "simulated", r->simulated));
    else
        printf("Added %" PRId64 " %ssamples.\n", count, r->simulated ? "simulated " : "");
}

static int check_folder(const struct tune_request *r, struct weir_error *err)
{
    struct statfs status;

    if (statfs(r->plan.folder, &status) < 0)
        return weir_fail_errno(err, -errno, r->plan.folder, "run fio there");
    return is_live(r) && status.f_type != FILESYSTEM_LUSTRE_MAGIC
               ? weir_fail(err, -EINVAL, "%.200s: not on Lustre", r->plan.folder)
               : 0;
}

static int load_settings(const void *self, struct daemon_settings *settings, struct weir_error *err)
{
    return config_file_load(self, settings, err);
}

static int run_daemon(const struct tune_request *r, const struct node *node, struct weir_error *err)
{
    struct daemon_config config = r->daemon;
    struct daemon daemon;
    struct weir_error late;
    int rc = r->plan.folder ? check_folder(r, err) : 0;

    if (rc < 0)
        return rc;
    config.load_settings = load_settings;
    config.self = r;
    if ((rc = daemon_open(&daemon, &config, node, err)) == 0) {
        if (r->plan.folder)
            rc = collect_under_fio(&daemon, &r->plan, err);
        else if (r->live)
            collect_under_jobs(&daemon, r->duration_ns);
        else
            while (has_time_left(r, daemon.start_ns) && daemon_step(&daemon))
                ;
    }
    if (daemon_close(&daemon, &late) < 0) {
        if (rc < 0)
            weir_warn("%s", err->text);
        return weir_fail(err, -EIO, "%s", late.text);
    }
    if (rc == 0 && r->line.form == TUNE_COLLECT)
        tell_collected(r, daemon.samples.written);
    return rc;
}

static int on_node(const struct tune_request *r, struct weir_error *err)
{
    struct node node = { 0 };
    int form = r->line.form, rc = open_node(r, &node, err);

    /* A prolog must not fail on a node that has no Lustre yet. */
    if (rc == 0 || (rc == -ENOENT && form >= TUNE_PAUSE && form <= TUNE_JOB_END))
        rc = form == TUNE_STATUS                        ? status(r, &node, err)
             : form == TUNE_RUN || form == TUNE_COLLECT ? run_daemon(r, &node, err)
                                                        : control_run(r, &node, err);
    node_close(&node);
    return rc;
}

static int collect_in_simulator(const struct tune_request *r, struct weir_error *err)
{
    struct sample_file file;
    int rc = samples_open(&file, r->output, err);

    if (rc < 0)
        return rc;
    collect_simulated(&file, &r->daemon.settings.tuner, r->plan.runs, r->plan.run_ns);
    if ((rc = samples_close(&file, err)) == 0)
        tell_collected(r, file.written);
    return rc;
}

static int train(char **argv, struct weir_error *err)
{
    char path[PATH_MAX];
    int rc = command_locate(2, "libexec/weir/weir-tune-train", path, err);

    if (rc < 0)
        return rc;
    execv(path, argv);
    return errno == ENOENT ? weir_fail(err, -ENOENT,
                                       "this install was built without XGBoost, "
                                       "which train needs; train on another machine")
                           : weir_fail_errno(err, -errno, path, "run");
}

/* With --json there is one only if it is named. */
static const char *page_of(const struct tune_request *r, const char *usual)
{
    return r->output || r->json ? r->output : usual;
}

static int read_logs(const struct tune_request *r, struct experiment *experiment,
                     struct weir_error *err)
{
    struct weir_progress progress = weir_progress_start("periods");
    int64_t damaged = 0;
    int rc = 0;

    for (int i = 0; i < r->line.word_count && rc == 0; i++) {
        rc = log_reader_add(experiment, r->line.words[i], &damaged, err);
        weir_progress_show(&progress, experiment->periods, (i + 1.0) / r->line.word_count);
    }
    weir_progress_end(&progress);
    experiment_finish(experiment);
    if (damaged > 0)
        weir_warn("left out %" PRId64 " damaged entr%s", damaged, damaged == 1 ? "y" : "ies");
    if (rc == 0 && experiment->periods == 0)
        return weir_fail(err, -ENODATA,
                         "these logs hold no period with I/O; they come from the daemon, as in: "
                         "weir tune run --experiment 5m --log FILE");
    return rc;
}

static int report(const struct tune_request *r, struct weir_error *err)
{
    const char *page = page_of(r, "weir-tune-report.html");
    struct experiment experiment = { 0 };
    int rc = page ? page_check_path(page, err) : 0;

    if (rc == 0 && (rc = read_logs(r, &experiment, err)) == 0) {
        struct report report = { &experiment, gain_estimate(&experiment) };

        report_print(&report, r->json);
        if (page && (rc = report_write_page(&report, page, err)) == 0)
            weir_warn("the charts are in %s", page);
        free(report.gains.at);
    }
    experiment_release(&experiment);
    return rc;
}

static int evaluate(const struct tune_request *r, const struct model *model, struct weir_error *err)
{
    sample_list samples = { 0 };
    int rc = tune_request_load_samples(r, &samples, err);

    if (rc == 0 && r->json)
        document_print(stdout, score_describe(model, &samples));
    else if (rc == 0)
        score_print(model, &samples);
    free(samples.at);
    return rc;
}

static int enter_scenarios(const struct tune_request *r, struct comparison *comparison,
                           struct weir_error *err)
{
    const char **names = weir_new(const char *, scenario_count);
    uint64_t matched = 0;
    int rc = 0;

    for (int i = 0; i < scenario_count; i++) {
        bool chosen = r->scenarios.count == 0;

        names[i] = scenarios[i].name;
        for (int k = 0; k < r->scenarios.count; k++)
            if (fnmatch(r->scenarios.at[k], names[i], FNM_CASEFOLD) == 0) {
                matched |= UINT64_C(1) << k;
                chosen = true;
            }
        if (chosen)
            weir_push(&comparison->rows)->scenario = scenarios[i];
    }
    for (int k = 0; k < r->scenarios.count; k++)
        if (!(matched >> k & 1))
            rc = weir_fail(err, -EDOM, "no scenario is called '%.60s'; the nearest is '%s'",
                           r->scenarios.at[k], weir_text_nearest(r->scenarios.at[k], names));
    free(names);
    return rc;
}

static int simulate(const struct tune_request *r, const struct model *model, struct weir_error *err)
{
    struct comparison comparison = { r->daemon.settings.tuner, .model = model };
    const char *page = page_of(r, "weir-tune-sim.html");
    int rc = r->random_scenarios ? 0 : enter_scenarios(r, &comparison, err);

    for (int i = 0; i < r->random_scenarios; i++)
        weir_push(&comparison.rows)->scenario = drawn_scenario(comparison.config.seed, i + 1);

    if (rc == 0 && page)
        rc = page_check_path(page, err);
    if (rc == 0) {
        compare_run(&comparison, (int)r->jobs);
        results_print(&comparison, r->json);
        if (page && (rc = results_write_page(&comparison, page, err)) == 0)
            weir_warn("the charts are in %s", page);
    }
    compare_release(&comparison);
    return rc;
}

static int with_model(const struct tune_request *r, struct weir_error *err)
{
    struct model model = { 0 };
    int rc = model_load(&model, r->daemon.model_path, err);

    if (rc == 0)
        rc = r->line.form == TUNE_EVAL ? evaluate(r, &model, err) : simulate(r, &model, err);
    model_release(&model);
    return rc;
}

int main(int argc, char **argv)
{
    char **words = memcpy(weir_new(char *, argc), argv, argc * sizeof(*argv));
    struct tune_request r;
    struct weir_error err;
    int rc = 0, exit_status = tune_request_parse(argc, words, &r);

    if (exit_status == GRAMMAR_PARSED) {
        rc = r.line.form == TUNE_TRAIN    ? train(argv, &err)
             : r.line.form == TUNE_REPORT ? report(&r, &err)
             : r.line.form >= TUNE_EVAL   ? with_model(&r, &err)
             : r.simulated                ? collect_in_simulator(&r, &err)
                                          : on_node(&r, &err);
        exit_status = rc == -EDOM ? EXIT_USAGE : rc < 0 ? EXIT_FAILURE : command_finish_output();
    }
    if (rc < 0)
        weir_warn("%s", err.text);
    free(words);
    return exit_status;
}
