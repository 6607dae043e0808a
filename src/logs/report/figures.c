/* LION's eight figures, under its names for them, and then the further ones of its paper. */
#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

#include "chart/chart.h"
#include "chart/page.h"
#include "common/replace.h"
#include "logs/report/report.h"

enum {
    MOST_STEPS = 200,
    MOST_HISTORIES = 120,
    HISTORY_SLOTS = 130
};

/* The query gives a series and a value, for a CDF; or a series, a category's number and a value. A
 * category's number past the list is named by a fourth column. */
struct panel {
    enum chart_kind kind;
    struct chart_axis x, y;
    const char *categories, *sql, *series[2];
};

struct figure {
    const char *name, *title, *note;
    struct panel panels[2];
};

/* clang-format off */
#define WAYS { "read", "write" }
#define TENTHS { "most variable tenth", "least variable tenth" }
#define SHARE(of) { "Share of " of, UNIT_PERCENT, false }
#define COV { "CoV of speed", UNIT_PERCENT, false }
#define Z { "z-score of speed", UNIT_NUMBER, false }
#define DAYS "Mon,Tue,Wed,Thu,Fri,Sat,Sun"
#define CLASS(value, limits) "len(list_filter(" limits ", top -> " value " >= top))"
#define BY_SPAN(value, axis) { CHART_BOXES, { .title = "Span in days" }, axis, "<1,1-3,3-7,7-15,15-30,30-90,90-180,>180", \
    "SELECT way, " CLASS("span / 86400", "[1, 3, 7, 15, 30, 90, 180]") ", " value " FROM spans", WAYS }
#define ARRIVAL_COV { "CoV of the time between starts", UNIT_PERCENT, false }
#define BY_WEEKDAY(op) { CHART_BARS, { .title = "Day of the " op "s" }, { "Runs", UNIT_COUNT, false }, DAYS, \
    "SELECT tenth, weekday, count(*) FROM tenths JOIN scored USING (app, op, cluster) WHERE op = '" op "' GROUP BY ALL", TENTHS }
#define FILES(kind) { CHART_BOXES, { .title = "Direction" }, { "Mean number of " kind " files", UNIT_NUMBER, false }, \
    "read,write", "SELECT tenth, way, " kind "_files FROM tenths", TENTHS }

static const struct figure figures[] = {
    { "cluster_characteristics", "Behaviours and their sizes", "", {
      { CHART_STEPS, { "Behaviours of an application", UNIT_COUNT, false }, SHARE("applications"), NULL,
        "SELECT way, count(*) FROM spans GROUP BY app, way", WAYS },
      { CHART_STEPS, { "Runs of a behaviour", UNIT_COUNT, true }, SHARE("behaviours"), NULL, "SELECT way, runs FROM spans", WAYS } } },
    { "time_periods_freq", "How long behaviours last, and how often they run", "", {
      { CHART_STEPS, { "Span in days", UNIT_NUMBER, true }, SHARE("behaviours"), NULL, "SELECT way, span / 86400 FROM spans", WAYS },
      { CHART_STEPS, { "Runs a day", UNIT_NUMBER, true }, SHARE("behaviours"), NULL, "SELECT way, runs * 86400 / span FROM spans", WAYS } } },
    { "time_period_v_temp_cov", "Regularity of arrivals", "100% is random; above that, bursts.", { BY_SPAN("arrival_cov", ARRIVAL_COV) } },
    { "covs_cluster", "Variation of speed for equal work", "", {
      { CHART_STEPS, { "CoV of speed", UNIT_PERCENT, true }, SHARE("behaviours"), NULL, "SELECT way, cov FROM spans", WAYS } } },
    { "info_amount", "Variation by volume", "Boxes are quartiles, whiskers 5% and 95%.", {
      { CHART_BOXES, { .title = "Mean bytes of a run" }, COV, "<100 MB,to 500 MB,to 1 GB,to 1.5 GB,above",
        "SELECT way, " CLASS("mean_bytes", "[1e8, 5e8, 1e9, 1.5e9]") ", cov FROM spans", WAYS } } },
    { "time_period_v_perf_cov", "Variation by span", "", { BY_SPAN("cov", COV) } },
    { "performance_cov_percentile_features_DOW", "When the most and the least variable behaviours run", "",
      { BY_WEEKDAY("read"), BY_WEEKDAY("write") } },
    { "no_runs_v_perf_cov", "Variation by number of runs", NULL, {
      { CHART_BOXES, { .title = "Runs of a behaviour" }, COV, "<60,60-100,100-200,200-500,500-1000,>1000",
        "SELECT way, " CLASS("runs", "[60, 100, 200, 500, 1000]") ", cov FROM spans", WAYS } } },
    { "cluster_overlap", "Behaviours that run side by side", "", {
      { CHART_STEPS, { "Share of the application's others that it overlaps", UNIT_PERCENT, false }, SHARE("behaviours"), NULL,
        "SELECT a.way, 100 * avg((a.start_time <= b.end_time AND b.start_time <= a.end_time)::INT) FROM spans a "
        "JOIN spans b ON a.app = b.app AND a.way = b.way AND a.cluster <> b.cluster GROUP BY a.app, a.way, a.cluster", WAYS } } },
    { "z_by_time", "Speed by day and hour", "Below 0 is slower than the behaviour's median.", {
      { CHART_BOXES, { .title = "Day" }, Z, DAYS, "SELECT way, weekday, z FROM scored", WAYS },
      { CHART_BOXES, { .title = "Hour" }, Z, "0-3,3-6,6-9,9-12,12-15,15-18,18-21,21-24", "SELECT way, hour // 3, z FROM scored", WAYS } } },
    { "files_v_cov", "Files of the most and the least variable behaviours", "", { FILES("unique"), FILES("shared") } },
    { "applications", "The six applications with most runs", "", {
      { CHART_BOXES, { .title = "Application" }, COV, "", "SELECT way, place, cov, name FROM spans JOIN busiest USING (app)", WAYS },
      { CHART_BARS, { .title = "Application" }, { "Behaviours", UNIT_COUNT, false }, "",
        "SELECT way, place, count(*), name FROM spans JOIN busiest USING (app) GROUP BY ALL", WAYS } } },
};

static const char HELPERS[] =
    "CREATE OR REPLACE VIEW scored AS SELECT app, op, cluster, z, weekday, hour, (op = 'write')::INT AS way "
    "FROM members JOIN calendar ON epoch_ms(start_time) // 900000 = quarter WHERE z IS NOT NULL;"
    "CREATE OR REPLACE TABLE tenths AS SELECT *, (low = 1)::INT AS tenth FROM (SELECT *, "
    "ntile(10) OVER (PARTITION BY op ORDER BY cov DESC, app, cluster) AS high, "
    "ntile(10) OVER (PARTITION BY op ORDER BY cov, app, cluster) AS low FROM spans WHERE cov IS NOT NULL) "
    "WHERE (high = 1) <> (low = 1);"
    "CREATE OR REPLACE TABLE busiest AS SELECT app, left(app, 10) AS name, "
    "row_number() OVER (ORDER BY sum(runs) DESC, app) - 1 AS place FROM spans GROUP BY app QUALIFY place < 6";
/* clang-format on */

/* Every zone's offset is a multiple of a quarter of an hour. */
static void make_calendar(struct db *db)
{
    db_run(db, "CREATE OR REPLACE TABLE calendar (quarter BIGINT, weekday BIGINT, hour BIGINT)");
    struct appender *table = db_append(db, "calendar");

    for (struct rows *rows =
             db_query(db, "SELECT DISTINCT epoch_ms(start_time) // 900000 FROM members");
         rows_next(rows); appender_end_row(table)) {
        struct tm parts = { 0 };

        localtime_r(&(time_t){ rows_number(rows, 0) * 900 }, &parts);
        int64_t values[] = { rows_number(rows, 0), (parts.tm_wday + 6) % 7, parts.tm_hour };

        for (int i = 0; i < WEIR_COUNT_OF(values); i++)
            appender_put(table, COLUMN_NUMBER, &values[i]);
    }
    appender_close(table);
}

static void fill_steps(struct db *db, const struct panel *panel, struct chart *chart,
                       char legends[2][64])
{
    for (struct rows *rows = db_query(
             db,
             "SELECT s, v::DOUBLE, 100 * cume_dist() OVER (PARTITION BY s ORDER BY v) AS share, "
             "(median(v) OVER (PARTITION BY s))::DOUBLE FROM (%s) t(s, v) WHERE v IS NOT NULL "
             "ORDER BY 1, 2",
             panel->sql);
         rows_next(rows);) {
        struct chart_mark mark = { (int)rows_number(rows, 0) != 0, rows_real(rows, 1),
                                   .y = rows_real(rows, 2) };
        struct chart_mark *last =
            chart->marks.count ? &chart->marks.at[chart->marks.count - 1] : NULL;

        snprintf(legends[mark.series], sizeof(legends[0]), "%s, median %s",
                 panel->series[mark.series], chart_format(panel->x.unit, rows_real(rows, 3)).text);
        chart->series[mark.series] = legends[mark.series];
        if (!last || last->series != mark.series ||
            floor(mark.y * MOST_STEPS / 100) > floor(last->y * MOST_STEPS / 100))
            *weir_push(&chart->marks) = mark;
    }
}

static void fill_categories(struct db *db, const struct panel *panel, struct chart *chart)
{
    int count = 0;

    for (const char *name = panel->categories; *name; name += *name == ',') {
        int length = (int)strcspn(name, ",");

        snprintf(chart->categories[count++], sizeof(chart->categories[0]), "%.*s", length, name);
        name += length;
    }
    for (struct rows *rows = db_query(
             db,
             "SELECT s, c, n, label, q[1], q[2], q[3], q[4], q[5] FROM (SELECT s, c, count(*) AS "
             "n, %s AS label, "
             "quantile_cont(v::DOUBLE, [0.5, 0.05, 0.25, 0.75, 0.95]) AS q FROM (%s) t(s, c, v) "
             "WHERE v IS NOT NULL GROUP BY s, c) ORDER BY 1, 2",
             count ? "''" : "any_value(name)", panel->sql);
         rows_next(rows);) {
        struct chart_mark mark = { (int)rows_number(rows, 0), rows_real(rows, 1),
                                   rows_real(rows, 4), .count = rows_real(rows, 2) };

        for (int i = 0; i < 4; i++)
            mark.spread[i] = rows_real(rows, 5 + i);
        if (count == 0)
            snprintf(chart->categories[(int)mark.x], sizeof(chart->categories[0]), "%s",
                     rows_text(rows, 3));
        *weir_push(&chart->marks) = mark;
    }
}

static void put_figure(struct report *r, const char *name, const char *title, const char *note,
                       struct chart *charts, int count, bool wide)
{
    char *path = weir_print("%s/figures/%s.svg", r->store->path, name);
    char *full_title = weir_print("%s%s", title, r->synthetic ? " (synthetic)" : "");
    struct weir_replacement file;

    fprintf(r->out, "<figure%s><figcaption>", wide || count > 1 ? " class='wide'" : "");
    page_put_text(r->out, title);
    fprintf(r->out, " <span>%s</span></figcaption>", note);
    chart_put_svg(r->out, title, charts, count, wide, false);
    fputs("</figure>", r->out);
    if (r->rc == 0 && (r->rc = weir_replace_begin(&file, path, r->err)) == 0) {
        chart_put_svg(file.stream, full_title, charts, count, wide, true);
        r->rc = weir_replace_commit(&file, false, r->err);
    }
    for (int i = 0; i < count; i++)
        chart_release(&charts[i]);
    free(full_title);
    free(path);
}

static char *correlation_note(struct db *db)
{
    double spearman[2] = { NAN, NAN };

    for (struct rows *rows =
             db_query(db, "SELECT way, corr(a, b) FROM (SELECT way, rank() OVER (PARTITION BY way "
                          "ORDER BY runs) + "
                          "count(*) OVER (PARTITION BY way, runs) / 2 AS a, rank() OVER (PARTITION "
                          "BY way ORDER BY cov) AS b "
                          "FROM spans WHERE cov IS NOT NULL) GROUP BY way HAVING count(*) > 2");
         rows_next(rows);)
        spearman[rows_number(rows, 0) != 0] = rows_real(rows, 1);
    return weir_print("Spearman: reads %s, writes %s.", chart_format(UNIT_NUMBER, spearman[0]).text,
                      chart_format(UNIT_NUMBER, spearman[1]).text);
}

static void put_listed(struct report *r, const struct figure *figure)
{
    struct chart charts[2];
    char legends[2][2][64],
        *note = figure->note ? weir_copy(figure->note) : correlation_note(r->db);
    int count = 0;

    for (; count < 2 && figure->panels[count].sql; count++) {
        const struct panel *p = &figure->panels[count];

        charts[count] =
            (struct chart){ p->kind, p->x, p->y, .series = { p->series[0], p->series[1] } };
        if (p->kind == CHART_STEPS)
            fill_steps(r->db, p, &charts[count], legends[count]);
        else
            fill_categories(r->db, p, &charts[count]);
    }
    put_figure(r, figure->name, figure->title, note, charts, count, false);
    free(note);
}

static void add_incidents(struct db *db, struct chart *chart)
{
    for (struct rows *rows = db_query(db, "SELECT start_time, end_time FROM incidents LIMIT 200");
         rows_next(rows);)
        *weir_push(&chart->bands) = (struct chart_band){ rows_real(rows, 0), rows_real(rows, 1) };
}

static void put_timeline(struct report *r)
{
    struct chart chart = { CHART_DOTS,
                           { "Start", UNIT_TIME, false },
                           { "Median z-score of speed", UNIT_NUMBER, false },
                           .series = { "read", "write" } };
    double span = db_value(
        r->db, "SELECT coalesce(epoch(max(end_time)) - epoch(min(start_time)), 0) FROM behaviours");

    for (struct rows *rows = db_query(r->db,
                                      "SELECT (op = 'write')::INT, avg(epoch(start_time)), "
                                      "median(z), count(*) FROM members WHERE z IS NOT NULL "
                                      "GROUP BY 1, floor(epoch(start_time) / %.0f) ORDER BY 1, 2",
                                      fmax(span / 400, 60));
         rows_next(rows);)
        *weir_push(&chart.marks) =
            (struct chart_mark){ (int)rows_number(rows, 0), rows_real(rows, 1), rows_real(rows, 2),
                                 .count = rows_real(rows, 3) };
    add_incidents(r->db, &chart);
    put_figure(r, "timeline", "Slow and calm periods",
               "All behaviours together; incidents are shaded.", &chart, 1, true);
}

/* An old figure could show a name that this report is to hide. */
static void clear_folder(const struct store *store)
{
    char *path = store_path(store, "figures");
    DIR *folder = mkdir(path, 0700) == 0 ? NULL : opendir(path);

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strncmp(entry->d_name, "history_", strlen("history_")) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    free(path);
}

void report_put_figures(struct report *r)
{
    clear_folder(r->store);
    make_calendar(r->db);
    db_run(r->db, "%s", HELPERS);
    fputs("<h2 id='figures'>Figures</h2><div class='figures'>", r->out);
    for (int i = 0; i < WEIR_COUNT_OF(figures); i++)
        put_listed(r, &figures[i]);
    put_timeline(r);
    fputs("</div>", r->out);
}

/* Up to two dots for each slot of time: the median, and the slowest of the slow runs. */
static void put_history(struct report *r, struct rows *about)
{
    int way = (int)rows_number(about, 4);
    struct chart chart = {
        CHART_DOTS, { "Start", UNIT_TIME, false }, { "Speed", UNIT_RATE, false }, .series = { NULL }
    };
    char *name = weir_print("history_%d", (int)rows_number(about, 0));
    char *title = weir_print("%.80s, %ss, behaviour %lld", rows_text(about, 1), rows_text(about, 2),
                             (long long)rows_number(about, 3));
    char *note =
        weir_print("%s runs of %s; CoV %s.", chart_format(UNIT_COUNT, rows_real(about, 5)).text,
                   chart_format(UNIT_BYTES, rows_real(about, 6)).text,
                   chart_format(UNIT_PERCENT, rows_real(about, 7)).text);

    chart.series[way] = "run, or median of several";
    chart.series[2] = "slow run";
    for (struct rows *rows =
             db_query(r->db, "SELECT slow, t, perf, n FROM dots WHERE place = %d ORDER BY 1, 2",
                      (int)rows_number(about, 0));
         rows_next(rows);)
        *weir_push(&chart.marks) =
            (struct chart_mark){ rows_number(rows, 0) ? 2 : way, rows_real(rows, 1),
                                 rows_real(rows, 2), .count = rows_real(rows, 3) };
    add_incidents(r->db, &chart);
    put_figure(r, name, title, note, &chart, 1, false);
    free(name);
    free(title);
    free(note);
}

void report_put_histories(struct report *r)
{
    char *app = NULL;

    db_run(r->db,
           "CREATE OR REPLACE TABLE shown AS SELECT *, row_number() OVER (ORDER BY lost_seconds "
           "DESC, app, op, cluster) "
           "AS place FROM spans QUALIFY place <= %d;"
           "CREATE OR REPLACE TABLE dots AS SELECT place, slow, avg(epoch(m.start_time)) AS t, "
           "if(slow, min(m.perf), median(m.perf)) AS perf, count(*) AS n FROM members m JOIN shown "
           "s USING (app, op, cluster) "
           "WHERE m.perf IS NOT NULL GROUP BY place, slow, floor((epoch(m.start_time) - "
           "epoch(s.start_time)) / span * %d)",
           MOST_HISTORIES, HISTORY_SLOTS);
    fprintf(r->out,
            "<h3>Runs over time</h3><div class='note'>For up to %d behaviours, those that lost "
            "most time. "
            "Incidents are shaded.</div>",
            MOST_HISTORIES);
    for (struct rows *rows = db_query(
             r->db, "SELECT place, app, op, cluster, way, runs, mean_bytes, cov FROM shown "
                    "ORDER BY min(place) OVER (PARTITION BY app), place");
         rows_next(rows);) {
        if (!app || strcmp(app, rows_text(rows, 1)) != 0) {
            fputs(app ? "</div></details><details><summary>" : "<details open><summary>", r->out);
            free(app);
            page_put_text(r->out, app = weir_copy(rows_text(rows, 1)));
            fputs("</summary><div class='figures'>", r->out);
        }
        put_history(r, rows);
    }
    fputs(app ? "</div></details>" : "", r->out);
    free(app);
}
