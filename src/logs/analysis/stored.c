/* Keeping an analysis between commands. */
#include "common/memory.h"
#include "logs/analysis/analysis.h"

/* `analysis` is written last, and so vouches for the others. */
static const char *const TABLES[] = { "members", "behaviours", "slowdowns", "incidents",
                                      "victims", "suspects",   "findings",  "costliest_runs",
                                      "anchors", "analysis" };

bool analysis_is_named_in(const char *sql)
{
    for (int i = 0; i < WEIR_COUNT_OF(TABLES); i++)
        if (strcasestr(sql, TABLES[i]))
            return true;
    return false;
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
                  settings->min_runs == 0 && !analysis_selects(settings) && !settings->anonymous &&
                  store_has(store, "runs", &other) && !is_older(&done, &other);
    }
    for (int i = 0; i < WEIR_COUNT_OF(TABLES) && current; i++)
        current = store_has(store, TABLES[i], &other) && !is_older(&done, &other);
    for (int i = 0; i < WEIR_COUNT_OF(TABLES) && current; i++)
        store_view(store, TABLES[i], TABLES[i]);
    if (!current)
        analysis_compute(store, &wanted);
}
