/* weir tune */
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "access/fs/filesystem.h"
#include "cmd/command.h"
#include "cmd/tune/request.h"
#include "common/clock.h"
#include "common/fail.h"
#include "common/replace.h"
#include "common/same.h"
#include "common/text.h"
#include "tune/client/files.h"
#include "tune/client/listing.h"
#include "tune/client/probe.h"
#include "tune/daemon/status.h"
#include "tune/learn/collect_simulated.h"
#include "tune/learn/score.h"
#include "tune/simulated/results.h"

#define DEFAULT_PAGE "weir-tune-sim.html"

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
    struct timespec interval = weir_timespec(r->daemon.tuner.interval_ns);
    int64_t start_ns = weir_clock_ns();
    struct snapshot earlier = { 0 }, now = status_take(node, &earlier);

    if (now.rows.count == 0 && !r->watch)
        return weir_fail(err, -ENOENT, "no Lustre file system is mounted");
    if (files_check_counters(node, err) < 0)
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

static int restore(const struct tune_request *r, const struct node *node, struct weir_error *err)
{
    struct state state = { 0 };
    int rc;

    if ((rc = files_check_knobs(node, err)) == 0 &&
        (rc = state_lock(&state, r->daemon.root, err)) == 0)
        rc = state_recover(&state, r->daemon.root, node, err);
    state_close(&state);
    if (rc >= 0 && r->json)
        document_print(stdout, json_pack("{si}", "restored", rc));
    else if (rc >= 0)
        printf(rc ? "Restored the settings of %d device%s.\n" : "There is nothing to restore.\n",
               rc, rc == 1 ? "" : "s");
    return rc;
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

static int run_daemon(const struct tune_request *r, const struct node *node, struct weir_error *err)
{
    struct daemon daemon;
    struct weir_error late;
    int rc = r->plan.folder ? check_folder(r, err) : 0;

    if (rc < 0)
        return rc;
    if ((rc = daemon_open(&daemon, &r->daemon, node, err)) == 0) {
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
    int rc = open_node(r, &node, err);

    if (rc == 0)
        rc = r->line.form == TUNE_STATUS    ? status(r, &node, err)
             : r->line.form == TUNE_RESTORE ? restore(r, &node, err)
                                            : run_daemon(r, &node, err);
    node_close(&node);
    return rc;
}

static int collect_in_simulator(const struct tune_request *r, struct weir_error *err)
{
    struct sample_file file;
    int rc = samples_open(&file, r->output, err);

    if (rc < 0)
        return rc;
    collect_simulated(&file, &r->daemon.tuner, r->plan.runs, r->plan.run_ns);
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
            compare_enter(comparison, &scenarios[i]);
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
    struct comparison comparison = { r->daemon.tuner, .model = model };
    const char *page = r->output || r->json ? r->output : DEFAULT_PAGE;
    int rc = enter_scenarios(r, &comparison, err);

    if (rc == 0 && page)
        rc = weir_replace_try(page, err);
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
        rc = r.line.form == TUNE_TRAIN  ? train(argv, &err)
             : r.line.form >= TUNE_EVAL ? with_model(&r, &err)
             : r.simulated              ? collect_in_simulator(&r, &err)
                                        : on_node(&r, &err);
        exit_status = rc == -EDOM ? EXIT_USAGE : rc < 0 ? EXIT_FAILURE : command_finish_output();
    }
    if (rc < 0)
        weir_warn("%s", err.text);
    free(words);
    return exit_status;
}
