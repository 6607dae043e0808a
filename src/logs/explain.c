#include "logs/explain.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "chart/format.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/text.h"
#include "logs/analysis/findings.h"
#include "logs/query.h"
#include "logs/read/summary.h"

enum {
    MOST_RUNS_SHOWN = 5
};

static void put_summary(const struct run *run)
{
    printf("%s%s\n  %s, job %" PRId64 ", user %s, %" PRId64 " process%s, %s UTC, ran %s\n",
           run->file, run->synthetic ? " (synthetic)" : "", run->app, run->jobid, run->user,
           run->nprocs, run->nprocs == 1 ? "" : "es", CHART_TEXT(UNIT_TIME, run->start),
           CHART_TEXT(UNIT_SECONDS, run->run_seconds));
    if (run->reason)
        printf("  %s: %s\n", run->status, run->reason);
    for (int way = 0; way < 2; way++) {
        const struct run_side *side = &run->sides[way];

        if (side->bytes <= 0)
            continue;
        printf("  %-5s  %s in %s calls", run_directions[way], CHART_TEXT(UNIT_BYTES, side->bytes),
               CHART_TEXT(UNIT_COUNT, side->calls));
        if (side->shared_files >= 0)
            printf(", %" PRId64 " shared and %" PRId64 " unique files", side->shared_files,
                   side->unique_files);
        if (!run->bad_timers)
            printf(", %s, %s", CHART_TEXT(UNIT_SECONDS, side->seconds),
                   CHART_TEXT(UNIT_RATE, (double)side->bytes / side->seconds));
        putchar('\n');
    }
}

static void put_caveats(const struct run *run, int finding_count)
{
    bool damaged = strcmp(run->status, STATUS_DAMAGED) == 0;
    bool has_bytes = run->sides[0].bytes > 0 || run->sides[1].bytes > 0;
    bool is_fine_grained = run->fine_seconds >= fmax(0.5, 0.01 * run->run_seconds);

    if (run->costliest_file && run->costliest_seconds >= fmax(1, run->io_seconds / 3) &&
        !run->bad_timers)
        printf("  %s went to one file: %s\n", CHART_TEXT(UNIT_SECONDS, run->costliest_seconds),
               run->costliest_file);
    if (run->unseen_bytes > 0)
        printf("  POSIX did not see %s that went through MPI-IO, as under weir run.\n",
               CHART_TEXT(UNIT_BYTES, run->unseen_bytes));
    if (is_fine_grained)
        printf("  Fine-grained MPI-IO (%s) cost an estimated %s; try weir run.\n", run->fine_sign,
               CHART_TEXT(UNIT_SECONDS, run->fine_seconds));
    if (run->from_text)
        printf("  Text tells nothing of single files, ranks, stripes or targets.\n");
    if (run->mean_times)
        printf("  Without --perf its times are the mean rank's: speeds are too high, costs too "
               "low.\n");
    if (finding_count > 0 || is_fine_grained)
        return;
    if (isnan(run->io_seconds) || (!has_bytes && strcmp(run->status, STATUS_NO_IO) != 0))
        printf("\n  It cannot be judged, for the reason above.\n");
    else
        printf("\n  No finding: %s cost this run a notable time.\n",
               damaged || run->from_text || run->bad_timers ? "nothing that can be seen here"
                                                            : "no pattern of access");
}

static void put_findings(const struct run *run)
{
    struct finding found[FINDING_KINDS];
    int count = findings_of(run, found);

    put_caveats(run, count);
    for (int i = 0; i < count; i++) {
        char *evidence = finding_evidence(run, &found[i]);

        printf("\n  %d. %s: an estimated %s\n     %s\n     Fix: %s\n", i + 1, found[i].title,
               CHART_TEXT(UNIT_SECONDS, found[i].seconds), evidence, found[i].fix);
        free(evidence);
    }
}

/* Leaves the object open. */
static void put_json(const struct run *run)
{
    struct finding found[FINDING_KINDS];

    weir_text_put_member(stdout, "{", "file", run->file);
    weir_text_put_member(stdout, ",", "status", run->status);
    weir_text_put_member(stdout, ",", "reason", run->reason);
    weir_text_put_member(stdout, ",", "app", run->app);
    printf(",\"jobid\":%" PRId64 ",\"nprocs\":%" PRId64 ",\"read_bytes\":%" PRId64
           ",\"write_bytes\":%" PRId64 ",\"findings\":[",
           run->jobid, run->nprocs, run->sides[0].bytes, run->sides[1].bytes);
    for (int i = 0, count = findings_of(run, found); i < count; i++) {
        char *evidence = finding_evidence(run, &found[i]);

        weir_text_put_member(stdout, i > 0 ? ",{" : "{", "kind", found[i].name);
        weir_text_put_member(stdout, ",", "evidence", evidence);
        weir_text_put_member(stdout, ",", "fix", found[i].fix);
        printf(",\"seconds\":%.3f}", found[i].seconds);
        free(evidence);
    }
    putchar(']');
}

struct explaining {
    struct summariser *summariser;
    bool json;
    int rc, shown;
    struct weir_error *err;
};

static bool explain_input(void *context, const struct input *input)
{
    struct explaining *e = context;
    struct run run;

    summarise(e->summariser, input, &run);
    if (!run.app) {
        e->rc = weir_fail(e->err, -EBADMSG, "%.200s: %s", run.path, run.reason);
    } else if (e->json) {
        put_json(&run);
        puts("}");
    } else {
        fputs(e->shown++ ? "\n" : "", stdout);
        put_summary(&run);
        put_findings(&run);
    }
    run_release(&run);
    return !ferror(stdout);
}

int explain_log(const char *path, bool json, struct weir_error *err)
{
    struct explaining e = { summariser_create(), json, .err = err };
    int rc = unpack_file(path, false, explain_input, &e);

    summariser_destroy(e.summariser);
    return rc < 0 ? weir_fail_errno(err, rc, path, "read") : e.rc;
}

static void put_table(struct db *db, const char *key, const char *heading, char *sql, bool json)
{
    if (json)
        printf(",\"%s\":", key);
    if (json || (db_value(db, "SELECT count(*) FROM (%s)", sql) > 0 && printf("\n%s\n", heading)))
        query_print(db, sql, json ? OUTPUT_JSON : OUTPUT_TEXT);
    free(sql);
}

static void put_context(struct db *db, int64_t jobid, bool json)
{
    put_table(db, "peers", "Against its peers (medians; speeds in MiB/s):",
              weir_copy("SELECT app, op, cluster, count(*) AS own_runs, "
                        "any_value(own.runs) - count(*) AS peer_runs, "
                        "printf('%.4g', median(own.perf) / 2^20)::DOUBLE AS speed, "
                        "printf('%.4g', any_value(b.perf) / 2^20)::DOUBLE AS usual_speed, "
                        "round(median(z), 1) AS z, count(*) FILTER (slow) AS slow_runs "
                        "FROM own LEFT JOIN behaviours b USING (app, op, cluster) "
                        "GROUP BY ALL ORDER BY 1, 2, 3"),
              json);
    put_table(db, "slowdowns", "It ran during a lasting slow-down:",
              weir_copy("SELECT DISTINCT app, op, cluster, s.start_time AS since, "
                        "round(s.slowdown, 2) AS slowdown "
                        "FROM own JOIN slowdowns s USING (app, op, cluster) WHERE own.start_time "
                        ">= s.start_time "
                        "AND (s.end_time IS NULL OR own.start_time < s.end_time)"),
              json);
    put_table(db, "incidents", "It ran during an incident:",
              weir_print("SELECT DISTINCT i.start_time, i.end_time, i.mount, i.target, apps, "
                         "round(i.slowdown, 2) AS slowdown "
                         "FROM incidents i, runs r WHERE r.jobid = %" PRId64
                         " AND r.start_time <= i.end_time AND "
                         "r.end_time >= i.start_time AND coalesce(r.mount, 'unknown') = i.mount",
                         jobid),
              json);
}

static void put_verdict(struct db *db, int64_t jobid)
{
    for (struct rows *rows =
             db_query(db, "SELECT count(*) FILTER (slow), max(slowdown) FILTER (slow) "
                          "FROM own HAVING count(z) > 0");
         rows_next(rows);)
        if (rows_number(rows, 0) > 0)
            printf("Job %" PRId64 " was slow: it took up to %s as long as its peers.\n\n", jobid,
                   CHART_TEXT(UNIT_FACTOR, rows_real(rows, 1)));
        else
            printf("Job %" PRId64 " was within the usual spread of its peers.\n\n", jobid);
}

int explain_job(struct store *store, int64_t jobid, bool json, struct weir_error *err)
{
    char *clauses = weir_print("WHERE jobid = %" PRId64 " AND status <> '" STATUS_DUPLICATE
                               "' ORDER BY io_seconds DESC, path",
                               jobid);
    int64_t count = 0;
    struct run run;

    db_run(store->db, "CREATE TABLE own AS FROM members WHERE jobid = %" PRId64, jobid);
    if (!json)
        put_verdict(store->db, jobid);
    for (struct rows *rows = table_scan(store->db, "runs", run_columns(), clauses); rows_next(rows);
         count++) {
        table_read(rows, run_columns(), &run);
        if (json) {
            fputs(count == 0 ? "{\"runs\":[" : ",\n", stdout);
            put_json(&run);
            putchar('}');
        } else if (count < MOST_RUNS_SHOWN) {
            fputs(count > 0 ? "\n" : "", stdout);
            put_summary(&run);
            put_findings(&run);
        }
    }
    free(clauses);
    if (count == 0 && !db_failure(store->db))
        return weir_fail(err, -ENOENT, "%s holds no run of job %" PRId64, store->path, jobid);
    if (json)
        putchar(']');
    else if (count > MOST_RUNS_SHOWN)
        printf("\nThese are the %d of its %" PRId64 " runs that spent longest in I/O.\n",
               MOST_RUNS_SHOWN, count);
    put_context(store->db, jobid, json);
    fputs(json ? "}\n" : "", stdout);
    return store_check(store, err);
}
