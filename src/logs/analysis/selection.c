/* Which runs an analysis is of, and under what names.
 *
 * The view `population` has the runs of the period. All of them are analysed, since an incident
 * shows only among several applications. `runs` has those of the chosen user and program.
 */
#include <errno.h>
#include <inttypes.h>

#include "common/fail.h"
#include "common/memory.h"
#include "logs/analysis/analysis.h"
#include "logs/run_parts.h"

#define SMALL_COLLECTION_BYTES (1 << 20)

/* What --app may call a run. */
#define APP_NAMES                                                                                  \
    "app, lion_app, " ANALYSIS_PROGRAM ", " ANALYSIS_EXECUTABLE                                    \
    ", regexp_replace(" ANALYSIS_PROGRAM ", '^python[0-9.]*:', '')"

/* clang-format off */
/* Numbers come in random order, so that no name can be guessed from its place. */
#define NUMBER(column) "dense_rank() OVER (ORDER BY hash(" column ", salt))"
#define ALIAS(prefix, column) \
    "if(" column " IS NULL, NULL, '" prefix "' || " NUMBER(column) ") AS " column ", "

static const char ANONYMOUS[] =
    "CREATE OR REPLACE TABLE mount_aliases AS SELECT name, 'fs-' || " NUMBER("name") " AS alias FROM "
    "    (SELECT mount AS name FROM period UNION "
    "    SELECT unnest(regexp_extract_all(packed_mounts, '(?m)^[^\t\n]+')) FROM period), "
    "    (SELECT random() AS salt) WHERE name IS NOT NULL;"
    "CREATE OR REPLACE MACRO mount_name(real_name) AS (SELECT alias FROM mount_aliases WHERE name = real_name);"
    "CREATE OR REPLACE TABLE aliases AS SELECT source, stamp, ordinal, "
    ALIAS("app-", "app") ALIAS("app-", "lion_app") ALIAS("user-", "\"user\"")
    "    mount_name(mount) AS mount, "
    "    'run-' || " NUMBER("path") " AS file, if(jobid > 0, " NUMBER("jobid") ", 0) AS jobid "
    "    FROM period, (SELECT random() AS salt);"
    "CREATE OR REPLACE VIEW population AS SELECT r.* REPLACE (a.app AS app, a.mount AS mount, "
    "    a.lion_app AS lion_app, a.\"user\" AS \"user\", a.file AS file, a.file AS path, "
    "    a.jobid AS jobid, NULL::BIGINT AS uid, NULL::VARCHAR AS exe, "
    "    NULL::VARCHAR AS narrow_file, NULL::VARCHAR AS costliest_file, "
    "    NULL::VARCHAR AS packed_groups, NULL::VARCHAR AS packed_files, "
    "    if(status = 'duplicate', 'the same run as another', own_reason) AS reason) "
    "    FROM period r JOIN aliases a USING (source, stamp, ordinal)";
/* clang-format on */

bool analysis_selects(const struct analysis_settings *s)
{
    return *s->user || *s->app || s->since >= 0 || s->until >= 0;
}

void analysis_view_runs(struct store *store, const struct analysis_settings *s)
{
    char *user = db_literal(s->user), *app = db_literal(s->app);
    struct stat runs;

    db_run(store->db, "DROP VIEW IF EXISTS all_runs CASCADE");
    run_view(store, "all_runs");
    /* Handing a small query to other threads costs more than the query. */
    if (store_has(store, "runs", &runs) && runs.st_size < SMALL_COLLECTION_BYTES)
        db_run(store->db, "SET threads = 1");
    db_run(store->db, "CREATE OR REPLACE MACRO mount_name(real_name) AS real_name");
    if (!analysis_selects(s) && !s->anonymous)
        db_run(store->db, "CREATE OR REPLACE VIEW population AS FROM all_runs;"
                          "CREATE OR REPLACE VIEW runs AS FROM all_runs");
    else
        db_run(store->db,
               "CREATE OR REPLACE VIEW period AS SELECT *, %s IN ('', \"user\", uid::VARCHAR) "
               "    AND %s IN ('', " APP_NAMES ") AS chosen FROM all_runs "
               "    WHERE (%" PRId64 " < 0 OR epoch(start_time) >= %" PRId64 ") "
               "    AND (%" PRId64 " < 0 OR epoch(start_time) < %" PRId64 "); %s;"
               "CREATE OR REPLACE VIEW runs AS SELECT * EXCLUDE (chosen) FROM population "
               "    WHERE chosen",
               user, app, s->since, s->since, s->until, s->until,
               s->anonymous ? ANONYMOUS : "CREATE OR REPLACE VIEW population AS FROM period");
    run_parts_view_mounts(store->db);
    free(user);
    free(app);
}

void analysis_keep_chosen(struct db *db, const struct analysis_settings *s, const char *app_column)
{
    static const char *const tables[] = { "members",        "behaviours", "slowdowns", "findings",
                                          "costliest_runs", "victims",    "suspects" };

    if (!*s->user && !*s->app)
        return;
    db_run(db, "CREATE OR REPLACE TABLE chosen AS SELECT DISTINCT %s AS app FROM runs", app_column);
    for (int i = 0; i < WEIR_COUNT_OF(tables); i++)
        db_run(db, "DELETE FROM %s t WHERE NOT EXISTS (FROM chosen c WHERE c.app = t.app)",
               tables[i]);
    db_run(db, "DELETE FROM incidents i WHERE NOT EXISTS (FROM members m WHERE m.mount = i.mount "
               "AND m.start_time <= i.end_time AND m.end_time >= i.start_time)");
}

static int check_name(struct db *db, const char *option, const char *name, const char *column,
                      const char *others, struct weir_error *err)
{
    char *literal = db_literal(name);
    int rc = 0;

    for (struct rows *rows =
             db_query(db,
                      "SELECT arg_max(%s, jaro_winkler_similarity(lower(%s), lower(%s))) "
                      "FROM all_runs HAVING NOT bool_or(%s IN ('', %s, %s))",
                      column, column, literal, literal, column, others);
         rows_next(rows);)
        rc = weir_fail(err, -ENOENT, "--%s: no run has '%.80s'; the nearest is '%.80s'", option,
                       name, rows_text(rows, 0));
    free(literal);
    return rc;
}

int analysis_check_selection(struct store *store, const struct analysis_settings *s,
                             struct weir_error *err)
{
    struct analysis_settings named = *s;
    int rc;

    if (!analysis_selects(s))
        return 0;
    named.anonymous = false;
    analysis_view_runs(store, &named);
    if (db_value(store->db, "SELECT count(*) FROM runs") != 0)
        return store_check(store, err);
    if ((rc = check_name(store->db, "user", s->user, "\"user\"", "uid::VARCHAR", err)) < 0 ||
        (rc = check_name(store->db, "app", s->app, ANALYSIS_PROGRAM, APP_NAMES, err)) < 0)
        return rc;
    return weir_fail(err, -ENOENT, "no run fits the selection; check --since and --until");
}
