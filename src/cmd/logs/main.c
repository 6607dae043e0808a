/* weir logs: from Darshan logs to slow runs, causes and fixes. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "chart/page.h"
#include "cmd/command.h"
#include "cmd/logs/loop.h"
#include "cmd/logs/request.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/units.h"
#include "logs/collect.h"
#include "logs/dump/dump.h"
#include "logs/explain/explain.h"
#include "logs/file_group.h"
#include "logs/query.h"
#include "logs/report/report.h"
#include "logs/run_parts.h"

static void print_statuses(struct store *store, const struct collect_outcome *outcome, bool json)
{
    store_view(store, "runs", "runs");
    if (json)
        printf("{\"read\":%" PRId64 ",\"known_files\":%" PRId64 ",\"statuses\":", outcome->read,
               outcome->known_sources);
    else
        printf("Read %" PRId64 " input%s and passed over %" PRId64 " known file%s. "
               "The collection holds:\n",
               outcome->read, outcome->read == 1 ? "" : "s", outcome->known_sources,
               outcome->known_sources == 1 ? "" : "s");
    query_print(store->db,
                "SELECT count(*) AS inputs, status FROM runs GROUP BY status ORDER BY 1 DESC, 2",
                json ? OUTPUT_JSON : OUTPUT_TEXT);
    fputs(json ? "}\n" : "", stdout);
}

static int cluster(struct store *store, const struct logs_request *request, struct weir_error *err)
{
    struct analysis_settings settings = request->analysis;
    int rc = analysis_check_selection(store, &settings, err);

    if (rc < 0)
        return rc;
    settings.anonymous = false;
    analysis_view_runs(store, &settings);
    analysis_compute(store, &settings);
    analysis_save(store);
    if (db_value(store->db, "SELECT count(*) FROM runs") == 0)
        weir_warn("the collection is empty; check the paths");
    return store_check(store, err);
}

static void append_word(char **name, const char *word)
{
    char *longer = weir_print("%s-%.60s", *name, word);

    for (char *c = longer + strlen(*name); *c; c++)
        *c = isalnum((unsigned char)*c) || strchr("._", *c) ? *c : '-';
    free(*name);
    *name = longer;
}

/* A selection's report does not replace the centre's. */
static char *report_path(const struct store *store, const struct analysis_settings *s)
{
    char *name = store_path(store, "report"), *path;

    if (*s->user && !s->anonymous)
        append_word(&name, s->user);
    if (*s->app && !s->anonymous)
        append_word(&name, s->app);
    if (s->since >= 0 || s->until >= 0)
        append_word(&name, "period");
    if (analysis_selects(s) && s->anonymous)
        append_word(&name, "anonymised");
    path = weir_print("%s.html", name);
    free(name);
    return path;
}

static int report(struct store *store, const struct logs_request *request, bool just_clustered,
                  struct weir_error *err)
{
    const struct analysis_settings *settings = &request->analysis;
    char *path = request->page ? weir_copy(request->page) : report_path(store, settings);
    const struct report_target target = { path, request->zone,
                                          !request->page && !analysis_selects(settings),
                                          settings->anonymous };
    int rc = request->page ? page_check_path(path, err) : 0;

    if (rc == 0 && (!just_clustered || settings->anonymous))
        analysis_obtain(store, settings);
    if (rc == 0 && (rc = report_write(store, &target, err)) == 0 && !request->json) {
        weir_text_defuse(path);
        printf("%sWhat to look at first%s:\n", just_clustered ? "\n" : "",
               request->action == LOGS_DEMO ? " (synthetic data)" : "");
        report_print_leads(store->db);
        printf("\nThe report is %s%s\n", path,
               settings->anonymous && !target.with_figures
                   ? "; pass on only that file, as figures/ is not anonymised"
                   : "");
        rc = store_check(store, err);
    }
    free(path);
    return rc;
}

static struct explain_output explain_output_of(const struct logs_request *request)
{
    return (struct explain_output){ request->json, request->page, request->zone };
}

static int gather(struct store *store, const struct logs_request *request,
                  const struct ranks *ranks, int threads, struct weir_error *err)
{
    char *synthetic = store_path(store, DEMO_LOGS);
    bool demo = request->action == LOGS_DEMO;
    struct collect_outcome outcome = { 0 };
    int rc = 0;

    if (demo && ranks->size > 1)
        rc = weir_fail(err, -EINVAL, "demo needs one process; leave out mpiexec");
    else if (demo && store_has(store, "runs", NULL))
        rc = weir_fail(err, -EEXIST, "%s holds a collection already; demo needs a new folder",
                       store->path);
    if (rc == 0 && demo)
        rc = demo_generate(store->path, &request->demo, err);
    if (rc == 0)
        rc = collect(store, demo ? &synthetic : request->words, demo ? 1 : request->word_count,
                     threads, ranks, &outcome, err);
    free(synthetic);
    if (rc < 0 || ranks->rank != 0)
        return rc;
    print_statuses(store, &outcome, request->json);
    if (request->action == LOGS_COLLECT)
        return store_check(store, err);
    return (rc = cluster(store, request, err)) < 0 ? rc : report(store, request, true, err);
}

static int query(struct store *store, const struct logs_request *request, struct weir_error *err)
{
    (analysis_is_named_in(request->words[1]) ? analysis_obtain
                                             : analysis_view_runs)(store, &request->analysis);
    file_group_view(store->db);
    run_parts_view(store->db);
    query_print(store->db, request->words[1],
                request->json  ? OUTPUT_JSON
                : request->csv ? OUTPUT_CSV
                               : OUTPUT_TEXT);
    fputs(request->json && !db_failure(store->db) ? "\n" : "", stdout);
    return store_check(store, err);
}

static int use_store(struct store *store, const struct logs_request *request,
                     struct weir_error *err)
{
    int rc = store_check_complete(store, err);

    if (rc < 0)
        return rc;
    if (request->action == LOGS_REPORT)
        return (rc = analysis_check_selection(store, &request->analysis, err)) < 0
                   ? rc
                   : report(store, request, false, err);
    if (request->action == LOGS_QUERY)
        return query(store, request, err);
    if (request->action == LOGS_EXPLAIN) {
        const struct explain_output output = explain_output_of(request);

        analysis_obtain(store, &(struct analysis_settings){ -1, 0, "", "", -1, .until = -1 });
        return explain_job(store, request->jobid, &request->analysis, &output, err);
    }
    if ((rc = cluster(store, request, err)) == 0) {
        report_make_costs(store->db, false);
        report_print_leads(store->db);
    }
    return rc;
}

static int thread_count(const struct logs_request *request, const struct ranks *ranks)
{
    cpu_set_t cores;

    if (request->jobs)
        return (int)request->jobs;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0
               ? (int)max64(CPU_COUNT(&cores) / ranks->node_size, 1)
               : 1;
}

static int run_on_store(const struct logs_request *request, struct weir_error *err)
{
    struct ranks ranks = ranks_alone;
    struct store store;
    char plugins[PATH_MAX];
    int rc;

    /* Logs tell what people ran, and on which files. */
    umask(077);
    if (request->output && ((rc = command_locate(2, "lib/weir", plugins, err)) < 0 ||
                            (rc = ranks_join(plugins, &ranks, err)) < 0))
        return rc;
    int threads = thread_count(request, &ranks);
    int64_t failed = (rc = store_open(&store, request->output ? request->output : request->words[0],
                                      request->output != NULL, threads, err)) < 0;

    if (request->output) {
        ranks.add_up(&failed, 1);
        if (rc == 0)
            rc = failed ? weir_fail(err, -EIO, "another rank cannot use %s", store.path)
                        : gather(&store, request, &ranks, threads, err);
        ranks.finish();
    } else if (rc == 0) {
        rc = use_store(&store, request, err);
    }
    store_close(&store);
    return rc;
}

static int run(const struct logs_request *request, struct weir_error *err)
{
    const struct explain_output output = explain_output_of(request);

    if (request->action == LOGS_DUMP)
        return dump_log(request->words[0], request->parts ? request->parts : DUMP_BASE, err);
    if (request->action == LOGS_EXPLAIN && request->jobid < 0)
        return explain_logs(request->words, request->word_count, &output, err);
    if (request->action == LOGS_ADVISE)
        return logs_loop_advise(request, thread_count(request, &ranks_alone), err);
    if (request->action == LOGS_COMPARE)
        return logs_loop_compare(request, thread_count(request, &ranks_alone), err);
    return run_on_store(request, err);
}

int main(int argc, char **argv)
{
    struct logs_request request;
    struct weir_error err;
    int status = logs_request_parse(argc, argv, &request);

    if (status != GRAMMAR_PARSED)
        return status;
    int rc = run(&request, &err);

    status = command_finish_output();
    if (rc < 0)
        weir_warn("%s", err.text);
    return rc < 0 ? EXIT_FAILURE : status;
}
