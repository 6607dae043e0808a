/* Runs over time: of the whole centre, and of each behaviour. */
#include <dirent.h>
#include <fnmatch.h>
#include <math.h>
#include <unistd.h>

#include "chart/page.h"
#include "logs/report/parts.h"

#define PREFIX "history_"

enum {
    TIMELINE_SLOTS = 400,
    HISTORY_SLOTS = 130,
    MOST_BANDS = 100,
    /* All histories together keep to a budget, by these estimates. */
    BUDGET_BYTES = 4000000,
    FRAME_BYTES = 9000,
    DOT_BYTES = 105
};

/* An old figure could show a name that this report is to hide. */
static void clear_folder(const struct store *store)
{
    char *path = store_path(store, "figures");
    DIR *folder = mkdir(path, 0700) == 0 ? NULL : opendir(path);

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (fnmatch("@(" PREFIX "|load_)+([0-9]).svg", entry->d_name, FNM_EXTMATCH) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    free(path);
}

/* Each application's first behaviour comes before any one's second. */
void report_choose_histories(const struct report *r)
{
    if (r->target->with_figures)
        clear_folder(r->store);
    db_run(r->db,
           "CREATE OR REPLACE TABLE shown AS WITH "
           "lasting AS (SELECT app, op, cluster, sum(lost_seconds) AS lost "
           "    FROM slowdowns GROUP BY ALL), "
           "weighed AS (SELECT *, lost_seconds + coalesce(lost, 0) AS weight "
           "    FROM spans LEFT JOIN lasting USING (app, op, cluster)), "
           "ranked AS (SELECT *, row_number() OVER (PARTITION BY app, op "
           "    ORDER BY weight DESC, cluster) AS turn FROM weighed) "
           "SELECT *, row_number() OVER by_weight AS place FROM ranked "
           "WINDOW by_weight AS (ORDER BY turn > 1, weight DESC, app, op, cluster) "
           "QUALIFY sum(%d + %d * least(runs, %d + slow_runs, 2 * %d)) OVER by_weight <= %d",
           FRAME_BYTES, DOT_BYTES, HISTORY_SLOTS, HISTORY_SLOTS, BUDGET_BYTES);
}

/* The query gives a series, a time, a value and the number of runs. */
static void add_dots(struct chart *chart, struct rows *rows)
{
    while (rows_next(rows))
        *weir_push(&chart->marks) =
            (struct chart_mark){ (int)rows_number(rows, 0), rows_real(rows, 1), rows_real(rows, 2),
                                 .count = rows_real(rows, 3) };
}

/* `mount` may be NULL, for all. */
static void add_incidents(struct db *db, struct chart *chart, const char *mount)
{
    char *literal = mount ? db_literal(mount) : weir_copy("mount");

    for (struct rows *rows = db_query(db,
                                      "SELECT start_time, end_time FROM incidents WHERE mount = %s "
                                      "ORDER BY jobs DESC, start_time LIMIT %d",
                                      literal, MOST_BANDS);
         rows_next(rows);)
        *weir_push(&chart->bands) =
            (struct chart_stretch){ rows_real(rows, 0), .to = rows_real(rows, 1) };
    free(literal);
}

void report_put_timeline(struct report *r)
{
    struct chart chart = { CHART_DOTS,
                           { "Start", UNIT_TIME, false },
                           { "Median z-score of speed", UNIT_NUMBER, false },
                           .series = { "read", "write" } };
    double span =
        db_value(r->db, "SELECT epoch(max(end_time)) - epoch(min(start_time)) FROM behaviours");

    const struct live_panel live = {
        "medians", .series = { "read", "write" }, .step = fmax(span / TIMELINE_SLOTS, 60),
        .sql = "SELECT app, mount, (op = 'write')::INT, epoch(start_time), z FROM members"
    };

    add_dots(&chart, db_query(r->db,
                              "SELECT (op = 'write')::INT, avg(epoch(start_time)), median(z), "
                              "count(*) FROM members WHERE z IS NOT NULL "
                              "GROUP BY 1, floor(epoch(start_time) / %.0f) ORDER BY 1, 2",
                              live.step));
    add_incidents(r->db, &chart, NULL);
    report_put_figure(
        r,
        &(struct figure_head){ "timeline", "Slow and calm periods",
                               "All behaviours together. Below 0 is slow; incidents are shaded.",
                               .wide = true },
        &chart, &live, 1);
}

enum {
    PLACE,
    APP,
    OP,
    CLUSTER,
    WAY,
    RUNS,
    BYTES,
    COV,
    MOUNT,
    OWNER
};

static void put_history(struct report *r, struct rows *about)
{
    int place = (int)rows_number(about, PLACE), way = (int)rows_number(about, WAY);
    struct chart chart = { CHART_DOTS,
                           { "Start", UNIT_TIME, false },
                           .y = { "Speed", UNIT_RATE, false } };
    char *name = weir_print(PREFIX "%d", place);
    char *title = weir_print("%.80s, %ss, behaviour %lld", rows_text(about, APP),
                             rows_text(about, OP), (long long)rows_number(about, CLUSTER));
    char *note =
        weir_print("%s runs of %s; CoV %s.", CHART_TEXT(UNIT_COUNT, rows_real(about, RUNS)),
                   CHART_TEXT(UNIT_BYTES, rows_real(about, BYTES)),
                   CHART_TEXT(UNIT_PERCENT, rows_real(about, COV)));

    chart.series[way] = "run, or median of several";
    chart.series[2] = "slow run";
    add_dots(&chart, db_query(r->db,
                              "SELECT if(slow, 2, %d), t, perf, n FROM dots WHERE place = %d "
                              "ORDER BY 1, 2",
                              way, place));
    for (struct rows *rows = db_query(r->db,
                                      "SELECT min(first), max(last), level FROM dots "
                                      "WHERE place = %d GROUP BY level ORDER BY 1",
                                      place);
         rows_next(rows);)
        *weir_push(&chart.levels) =
            (struct chart_stretch){ rows_real(rows, 0), rows_real(rows, 1), rows_real(rows, 2) };
    add_incidents(r->db, &chart, rows_text(about, MOUNT));
    report_put_figure(r, &(struct figure_head){ name, title, note, rows_text(about, OWNER), false },
                      &chart, NULL, 1);
    free(name);
    free(title);
    free(note);
}

void report_put_histories(struct report *r)
{
    char *app = NULL;

    /* For each slot of time: the median of the usual runs, and the slowest of the slow ones. */
    db_run(r->db,
           "CREATE OR REPLACE TABLE dots AS SELECT place, slow, avg(epoch(m.start_time)) AS t, "
           "min(m.start_time) AS first, max(m.start_time) AS last, "
           "round(exp(round(ln(m.perf * slowdown), 4))) AS level, "
           "if(slow, min(m.perf), median(m.perf)) AS perf, count(*) AS n "
           "FROM members m JOIN shown s USING (app, op, cluster) WHERE m.perf IS NOT NULL "
           "GROUP BY place, slow, level, floor((epoch(m.start_time) - epoch(s.start_time)) / span "
           "* %d)",
           HISTORY_SLOTS);
    double shown = db_value(r->db, "SELECT count(*) FROM shown");
    double all = db_value(r->db, "SELECT count(*) FROM spans");

    if (!(all > 0))
        return;
    fputs("<h3>Runs over time</h3><div class='note'>The line is the usual speed; incidents are "
          "shaded.",
          r->out);
    if (shown < all)
        fprintf(r->out,
                " These are the %s of %s behaviours that lost most time; <code>--app</code> gives "
                "more.",
                CHART_TEXT(UNIT_COUNT, shown), CHART_TEXT(UNIT_COUNT, all));
    fputs("</div>", r->out);
    for (struct rows *rows = db_query(
             r->db, "SELECT place, app, op, cluster, way, runs, mean_bytes, "
                    "cov, mount, id::VARCHAR FROM shown LEFT JOIN owners USING (app, mount) "
                    "ORDER BY min(place) OVER (PARTITION BY app), place");
         rows_next(rows);) {
        if (!app || strcmp(app, rows_text(rows, APP)) != 0) {
            fputs(app ? "</div></details><details><summary>" : "<details open><summary>", r->out);
            free(app);
            page_put_text(r->out, app = weir_copy(rows_text(rows, APP)));
            fputs("</summary><div class='figures'>", r->out);
        }
        put_history(r, rows);
    }
    fputs(app ? "</div></details>" : "", r->out);
    free(app);
}
