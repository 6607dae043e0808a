#include "logs/explain/explain.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "chart/page.h"
#include "common/fail.h"
#include "common/text.h"
#include "logs/explain/job_page.h"
#include "logs/explain/peers.h"
#include "logs/explain/print.h"
#include "logs/query.h"
#include "logs/read/summary.h"

enum {
    MOST_RUNS_SHOWN = 3
};

struct explaining {
    struct summariser *summariser;
    struct job job;
    bool json;
    int rc;
    struct weir_error *err;
};

/* The other logs are still explained. The caller shows only the last error, so this shows the one
 * before. */
static void make_room_for_error(const struct explaining *e)
{
    if (e->rc < 0)
        weir_warn("%s", e->err->text);
}

static bool explain_input(void *context, const struct input *input)
{
    struct explaining *e = context;
    struct run run;

    summarise(e->summariser, input, &run);
    if (!run.app) {
        make_room_for_error(e);
        e->rc = weir_fail(e->err, -EBADMSG, "%.200s: %s", run.path, run.reason);
    } else {
        fputs(e->job.runs > 0 && !e->json ? "\n" : "", stdout);
        (e->json ? print_run_json : print_run)(&run);
        fputs(e->json ? "\n" : "", stdout);
        job_add(&e->job, &run);
    }
    run_release(&run);
    return !ferror(stdout);
}

static int write_page(const struct job *job, const struct explain_output *output,
                      struct weir_error *err)
{
    int rc = job->is_mixed
                 ? weir_fail(err, -EINVAL,
                             "these logs are of several jobs, and a page is of one; collect them, "
                             "and choose one with --job")
                 : job_page_write(job, output->page, output->zone, err);

    if (rc == 0)
        weir_warn("the page is %s", output->page);
    return rc;
}

int explain_logs(char *const *paths, int count, const struct explain_output *output,
                 struct weir_error *err)
{
    struct explaining e = { .json = output->json, .err = err };
    int rc = output->page ? page_check_path(output->page, err) : 0;

    e.summariser = summariser_create();
    for (int i = 0; i < count && rc == 0; i++) {
        int failure = unpack_file(paths[i], false, explain_input, &e);

        if (failure < 0) {
            make_room_for_error(&e);
            e.rc = weir_fail_errno(err, failure, paths[i],
                                   failure == -EISDIR ? "explain a folder, only the logs in it"
                                                      : "read");
        }
    }
    summariser_destroy(e.summariser);
    job_finish(&e.job);
    if (e.job.runs > 1 && !e.job.is_mixed && !output->json) {
        putchar('\n');
        print_job(&e.job);
    }
    if (rc == 0 && e.rc == 0 && output->page)
        rc = write_page(&e.job, output, err);
    job_release(&e.job);
    return rc < 0 ? rc : e.rc;
}

static void put_table(struct db *db, const char *key, const char *heading, char *sql, bool json)
{
    if (json)
        printf(",\"%s\":", key);
    if (json || (db_value(db, "SELECT count(*) FROM (%s)", sql) > 0 && printf("\n%s\n", heading)))
        query_print(db, sql, json ? OUTPUT_JSON : OUTPUT_TEXT);
    free(sql);
}

/* Makes `own_runs`. Ids come round again, so a job is one user's runs with no week between them.
 * Returns the number of other runs with the id. */
static int64_t choose_runs(struct db *db, int64_t jobid, const struct analysis_settings *choice)
{
    char *user = db_literal(choice->user);

    db_run(db,
           "CREATE TABLE namesakes AS SELECT *, coalesce(start_time - max(greatest(end_time, "
           "start_time)) "
           "    OVER (PARTITION BY uid ORDER BY start_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 "
           "PRECEDING) "
           "    > INTERVAL 7 DAYS, true) AS is_first "
           "    FROM runs WHERE jobid = %" PRId64 " AND status <> '" STATUS_DUPLICATE "';"
           "CREATE TABLE own_runs AS FROM (SELECT *, max(start_time) FILTER (is_first) "
           "    OVER (PARTITION BY uid ORDER BY start_time) AS began FROM namesakes) "
           "    WHERE %s IN ('', \"user\", uid::VARCHAR) AND (%" PRId64
           " < 0 OR epoch(began) < %" PRId64 ") "
           "    QUALIFY rank() OVER (ORDER BY began DESC, uid) = 1",
           jobid, user, choice->until, choice->until);
    free(user);
    return (int64_t)fmax(
        db_value(db, "SELECT count(*) - (SELECT count(*) FROM own_runs) FROM namesakes"), 0);
}

static void put_context(struct db *db, bool json)
{
    db_run(db,
           "CREATE TABLE own AS FROM members SEMI JOIN own_runs USING (file, jobid, start_time)");
    put_table(db, "peers", "Its behaviours (medians; speeds in MiB/s):",
              weir_print("SELECT app, op, cluster, count(*) AS own_runs, "
                         "any_value(own.runs) - count(*) AS peer_runs, "
                         "printf('%%.4g', median(own.perf) / 2^20)::DOUBLE AS speed, "
                         "printf('%%.4g', any_value(b.perf) / 2^20)::DOUBLE AS usual_speed, "
                         "round(median(z), 1) AS z, count(*) FILTER (slow) AS slow_runs "
                         "FROM own LEFT JOIN behaviours b USING (app, op, cluster) "
                         "GROUP BY ALL HAVING %d OR any_value(b.runs) > count(*) ORDER BY 1, 2, 3",
                         json),
              json);
    put_table(db, "slowdowns", "It ran during a lasting slow-down:",
              weir_copy("SELECT DISTINCT app, op, cluster, s.start_time AS since, "
                        "round(s.slowdown, 2) AS slowdown "
                        "FROM own JOIN slowdowns s USING (app, op, cluster) WHERE own.start_time "
                        ">= s.start_time "
                        "AND (s.end_time IS NULL OR own.start_time < s.end_time)"),
              json);
    put_table(db, "incidents", "It ran during an incident:",
              weir_copy("SELECT DISTINCT i.start_time, i.end_time, i.mount, i.target, apps, "
                        "round(i.slowdown, 2) AS slowdown FROM incidents i, own_runs r "
                        "WHERE r.start_time <= i.end_time AND r.end_time >= i.start_time "
                        "AND coalesce(r.mount, 'unknown') = i.mount"),
              json);
}

static struct rows *scan_runs(struct db *db, const char *order)
{
    return table_scan(db, "own_runs", run_columns(), order);
}

static void put_runs(struct db *db, const struct job *job, bool json)
{
    int64_t count = 0;
    struct run run;

    if (!json && job->runs > 1) {
        print_job(job);
        printf("\n%s:\n\n",
               job->runs > MOST_RUNS_SHOWN ? "The runs that waited longest" : "Its runs");
    }
    for (struct rows *rows =
             scan_runs(db, "ORDER BY coalesce(waited_seconds, io_seconds) DESC, path");
         rows_next(rows); count++) {
        table_read(rows, run_columns(), &run);
        if (json || count < MOST_RUNS_SHOWN) {
            fputs(count == 0 ? "" : json ? ",\n" : "\n", stdout);
            (json ? print_run_json : print_run)(&run);
        }
    }
}

static void put_job(struct db *db, struct job *job, bool json)
{
    struct standing standing = peers_judge(db, job->jobid);

    job->verdict = standing.sentence;
    if (json) {
        weir_text_put_member(stdout, "{", "verdict", standing.name);
        weir_text_put_member(stdout, ",", "summary", standing.sentence);
        printf(standing.peers ? ",\"peer_runs\":%" PRId64 ",\"time_over_usual\":%.4g"
                              : ",\"peer_runs\":%" PRId64 ",\"time_over_usual\":null",
               standing.peers, standing.seconds / fmax(standing.usual_seconds, 1e-9));
        print_job_json(job);
        fputs(",\"runs\":[", stdout);
    } else {
        printf("%s\n\n", standing.sentence);
    }
    put_runs(db, job, json);
    fputs(json ? "]" : "", stdout);
    put_context(db, json);
    fputs(json ? "}\n" : "", stdout);
}

int explain_job(struct store *store, int64_t jobid, const struct analysis_settings *choice,
                const struct explain_output *output, struct weir_error *err)
{
    struct job job = { 0 };
    struct run run;
    int rc = output->page ? page_check_path(output->page, err) : 0;
    int64_t others = choose_runs(store->db, jobid, choice);

    for (struct rows *rows = scan_runs(store->db, "ORDER BY start_time, path"); rows_next(rows);) {
        table_read(rows, run_columns(), &run);
        job_add(&job, &run);
    }
    job_finish(&job);
    if (rc == 0 && (rc = store_check(store, err)) == 0 && job.runs == 0)
        rc = weir_fail(err, -ENOENT, "%s holds no run of job %" PRId64, store->path, jobid);
    if (rc == 0 && others > 0)
        weir_warn("%" PRId64
                  " run%s of other users or times had this id too; choose with --user or --until",
                  others, others == 1 ? "" : "s");
    if (rc == 0) {
        put_job(store->db, &job, output->json);
        rc = store_check(store, err);
    }
    if (rc == 0 && output->page)
        rc = write_page(&job, output, err);
    job_release(&job);
    return rc;
}
