/* Selecting runs, and keeping an analysis between commands. */
#include <inttypes.h>

#include "common/memory.h"
#include "logs/analysis/analysis.h"

/* `analysis` is written last, and so vouches for the others. */
static const char *const TABLES[] = { "members",  "behaviours", "slowdowns", "incidents",
                                      "findings", "anchors",    "analysis" };

/* Numbers come in random order, so that no name can be guessed from its place. */
#define ALIAS(prefix, column)                                                                      \
    "if(" column " IS NULL, NULL, '" prefix "' || dense_rank() OVER (ORDER BY hash(" column        \
    ", salt))) AS " column

static const char ANONYMOUS[] =
    "CREATE OR REPLACE TABLE aliases AS SELECT source, stamp, ordinal, " ALIAS(
        "app-",
        "app") ", " ALIAS("app-",
                          "lion_app") ", " ALIAS("user-",
                                                 "\"user\"") ", " ALIAS("fs-",
                                                                        "mount") ", "
                                                                                 "'run-' || "
                                                                                 "row_number() "
                                                                                 "OVER (ORDER BY "
                                                                                 "hash(path, "
                                                                                 "salt)) AS file, "
                                                                                 "if(jobid > 0, "
                                                                                 "dense_rank() "
                                                                                 "OVER (ORDER BY "
                                                                                 "hash(jobid, "
                                                                                 "salt)), 0) AS "
                                                                                 "jobid "
                                                                                 "FROM selected, "
                                                                                 "(SELECT random() "
                                                                                 "AS salt);"
                                                                                 "CREATE OR "
                                                                                 "REPLACE VIEW "
                                                                                 "runs AS SELECT "
                                                                                 "r.* REPLACE "
                                                                                 "(a.app AS app, "
                                                                                 "a.lion_app AS "
                                                                                 "lion_app, "
                                                                                 "a.\"user\" AS "
                                                                                 "\"user\", "
                                                                                 "a.mount AS "
                                                                                 "mount, a.file AS "
                                                                                 "file, a.file AS "
                                                                                 "path, a.jobid AS "
                                                                                 "jobid, "
                                                                                 "NULL::BIGINT AS "
                                                                                 "uid, "
                                                                                 "NULL::VARCHAR AS "
                                                                                 "exe, "
                                                                                 "NULL::VARCHAR AS "
                                                                                 "narrow_file, "
                                                                                 "if(status = "
                                                                                 "'duplicate', "
                                                                                 "'the same run as "
                                                                                 "another', "
                                                                                 "own_reason) AS "
                                                                                 "reason) "
                                                                                 "FROM selected r "
                                                                                 "JOIN aliases a "
                                                                                 "USING (source, "
                                                                                 "stamp, ordinal)";

static bool selects(const struct analysis_settings *s)
{
    return *s->user || *s->app || s->since >= 0 || s->until >= 0;
}

void analysis_view_runs(struct store *store, const struct analysis_settings *s)
{
    char *user = db_literal(s->user), *app = db_literal(s->app);

    db_run(store->db, "DROP VIEW IF EXISTS runs; DROP VIEW IF EXISTS selected");
    store_view(store, "runs", selects(s) || s->anonymous ? "all_runs" : "runs");
    if (selects(s) || s->anonymous)
        db_run(store->db,
               "CREATE OR REPLACE VIEW selected AS FROM all_runs WHERE "
               "(%s IN ('', \"user\", uid::VARCHAR)) AND "
               "(%s IN ('', app, lion_app, regexp_replace(app, '_-?[0-9]+$', ''))) AND "
               "(%" PRId64 " < 0 OR epoch(start_time) >= %" PRId64 ") AND "
               "(%" PRId64 " < 0 OR epoch(start_time) < %" PRId64 "); %s",
               user, app, s->since, s->since, s->until, s->until,
               s->anonymous ? ANONYMOUS : "CREATE OR REPLACE VIEW runs AS FROM selected");
    free(user);
    free(app);
}

void analysis_save(struct store *store)
{
    for (int i = 0; i < WEIR_COUNT_OF(TABLES); i++) {
        char *query = weir_print("FROM %s", TABLES[i]);

        store_save(store, TABLES[i], query);
        free(query);
    }
}

static bool is_older(const struct stat *a, const struct stat *b)
{
    return a->st_mtim.tv_sec != b->st_mtim.tv_sec ? a->st_mtim.tv_sec < b->st_mtim.tv_sec
                                                  : a->st_mtim.tv_nsec < b->st_mtim.tv_nsec;
}

void analysis_obtain(struct store *store, const struct analysis_settings *settings)
{
    struct analysis_settings wanted = *settings;
    struct stat done, other;
    bool current = store_has(store, "analysis", &done);

    analysis_view_runs(store, settings);
    if (current) {
        store_view(store, "analysis", "stored");
        int method = db_value(store->db, "SELECT method = 'lion' FROM stored") > 0;

        wanted.method = settings->method < 0 ? method : settings->method;
        if (wanted.method == method && settings->min_runs == 0)
            wanted.min_runs = (int64_t)db_value(store->db, "SELECT min_runs FROM stored");
        current = db_value(store->db, "SELECT whole FROM stored") > 0 && wanted.method == method &&
                  settings->min_runs == 0 && !selects(settings) && !settings->anonymous &&
                  store_has(store, "runs", &other) && !is_older(&done, &other);
    }
    for (int i = 0; i < WEIR_COUNT_OF(TABLES) && current; i++)
        current = store_has(store, TABLES[i], &other) && !is_older(&done, &other);
    for (int i = 0; i < WEIR_COUNT_OF(TABLES) && current; i++)
        store_view(store, TABLES[i], TABLES[i]);
    if (!current)
        analysis_compute(store, &wanted);
}
