/* LION's eight figures, under its names for them, and then the further ones of its paper. */
#include <math.h>
#include <time.h>

#include "logs/report/parts.h"

enum {
    MOST_STEPS = 200
};

/* The query gives the application, the mount, a series, an x and a value. The x is a category's
 * number; or a time, if `by` is "weekday" or "hour"; or the runs, if it is "app". Bars count rows.
 */
struct panel {
    enum chart_kind kind;
    struct chart_axis x, y;
    const char *categories, *sql, *series[2], *by;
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
#define RUNS(title, log) { title, UNIT_COUNT, log }
#define CLASS(value, limits) "len(list_filter(" limits ", top -> " value " >= top))"
#define CDF(title, unit, log, of, sql)                                                             \
    { CHART_STEPS, { title, unit, log }, SHARE(of), NULL, sql, WAYS, NULL }
#define OF "SELECT app, mount, "
#define BOXES(x, y, categories, sql, by) { CHART_BOXES, { .title = (x) }, y, categories, sql, WAYS, by }
#define BY_SPAN(value, y)                                                                          \
    { CHART_BOXES, { .title = "Span in days" }, y, "<1,1-3,3-7,7-15,15-30,30-90,90-180,>180",      \
      OF "way, " CLASS("span / 86400", "[1, 3, 7, 15, 30, 90, 180]") ", " value " FROM spans",     \
      WAYS, NULL }
#define ARRIVAL_COV { "CoV of the time between starts", UNIT_PERCENT, false }
#define BY_WEEKDAY(op)                                                                             \
    { CHART_BARS, { .title = "Day of the " op "s" }, RUNS("Runs", false), DAYS,                    \
      "SELECT app, s.mount, tenth, t, 1 FROM tenths JOIN scored s USING (app, op, cluster) "       \
      "WHERE op = '" op "'", TENTHS, "weekday" }
#define FILES(kind)                                                                                \
    { CHART_BOXES, { .title = "Direction" },                                                       \
      { "Mean number of " kind " files", UNIT_NUMBER, false }, "read,write",                       \
      OF "tenth, way, " kind "_files FROM tenths", TENTHS, NULL }

static const struct figure figures[] = {
    { "cluster_characteristics", "Behaviours and their sizes", "", {
      CDF("Behaviours of an application", UNIT_COUNT, false, "applications",
          "SELECT app, min(mount), way, 0, count(*) FROM spans GROUP BY app, way"),
      CDF("Runs of a behaviour", UNIT_COUNT, true, "behaviours", OF "way, 0, runs FROM spans") } },
    { "time_periods_freq", "How long behaviours last, and how often they run", "", {
      CDF("Span in days", UNIT_NUMBER, true, "behaviours", OF "way, 0, span / 86400 FROM spans"),
      CDF("Runs a day", UNIT_NUMBER, true, "behaviours",
          OF "way, 0, runs * 86400 / span FROM spans") } },
    { "time_period_v_temp_cov", "Regularity of arrivals", "100% is random; above that, bursts.", {
      BY_SPAN("arrival_cov", ARRIVAL_COV) } },
    { "covs_cluster", "Variation of speed for equal work", "", {
      CDF("CoV of speed", UNIT_PERCENT, true, "behaviours", OF "way, 0, cov FROM spans") } },
    { "info_amount", "Variation by volume", "Boxes are quartiles, whiskers 5% and 95%.", {
      BOXES("Mean bytes of a run", COV, "<100 MB,to 500 MB,to 1 GB,to 1.5 GB,above",
            OF "way, " CLASS("mean_bytes", "[1e8, 5e8, 1e9, 1.5e9]") ", cov FROM spans", NULL) } },
    { "time_period_v_perf_cov", "Variation by span", "", { BY_SPAN("cov", COV) } },
    { "performance_cov_percentile_features_DOW",
      "When the most and the least variable behaviours run", "", {
      BY_WEEKDAY("read"), BY_WEEKDAY("write") } },
    { "no_runs_v_perf_cov", "Variation by number of runs", NULL, {
      BOXES("Runs of a behaviour", COV, "<60,60-100,100-200,200-500,500-1000,>1000",
            OF "way, " CLASS("runs", "[60, 100, 200, 500, 1000]") ", cov FROM spans", NULL) } },
    { "cluster_overlap", "Behaviours that run side by side", "", {
      CDF("Share of the application's others that it overlaps", UNIT_PERCENT, false, "behaviours",
          /* Those that start before its end, less those that end before its start, and itself. */
          OF "way, 0, 100 * (sum(if(ends, started, -ended)) - 1) / (min(n) - 1) FROM (SELECT *, "
          "    count(*) FILTER (NOT ends) OVER so_far AS started, "
          "    count(*) FILTER (ends) OVER so_far AS ended, "
          "    count(*) OVER (PARTITION BY app, way) // 2 AS n "
          "    FROM spans, (VALUES (false), (true)) events(ends) WINDOW so_far AS "
          "    (PARTITION BY app, way ORDER BY if(ends, end_time, start_time), ends)) "
          "WHERE n > 1 GROUP BY app, mount, way, cluster") } },
    { "z_by_time", "Speed by day and hour", "Below 0 is slower than the behaviour's median.", {
      BOXES("Day", Z, DAYS, OF "way, t, z FROM scored", "weekday"),
      BOXES("Hour", Z, "0-3,3-6,6-9,9-12,12-15,15-18,18-21,21-24",
            OF "way, t, z FROM scored", "hour") } },
    { "files_v_cov", "Files of the most and the least variable behaviours", "", {
      FILES("unique"), FILES("shared") } },
    { "applications", "The six applications with most runs", "", {
      BOXES("Application", COV, "", OF "way, runs, cov FROM spans", "app"),
      { CHART_BARS, { .title = "Application" }, RUNS("Behaviours", false), "", OF "way, runs, 1 FROM spans", WAYS, "app" } } },
};

static const char HELPERS[] =
    "CREATE OR REPLACE VIEW scored AS SELECT app, op, cluster, mount, z, epoch(start_time) AS t, "
    "    (op = 'write')::INT AS way FROM members WHERE z IS NOT NULL;"
    "CREATE OR REPLACE TABLE tenths AS SELECT *, (low = 1)::INT AS tenth FROM (SELECT *, "
    "    ntile(10) OVER (PARTITION BY op ORDER BY cov DESC, app, cluster) AS high, "
    "    ntile(10) OVER (PARTITION BY op ORDER BY cov, app, cluster) AS low "
    "    FROM spans WHERE cov IS NOT NULL) WHERE (high = 1) <> (low = 1);"
    "CREATE OR REPLACE TABLE busiest AS SELECT app, "
    "    row_number() OVER (ORDER BY sum(runs) DESC, app) - 1 AS place "
    "    FROM spans GROUP BY app QUALIFY place < 6";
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
             "(median(v) OVER (PARTITION BY s))::DOUBLE FROM (%s) t(app, mount, s, x, v) WHERE v "
             "IS NOT NULL "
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
    const char *by = panel->by ? panel->by : "";
    const char *category = strcmp(by, "app") == 0       ? "place"
                           : strcmp(by, "weekday") == 0 ? "weekday"
                           : strcmp(by, "hour") == 0    ? "hour // 3"
                                                        : "x";

    for (struct rows *rows = db_query(
             db,
             "SELECT s, c, n, label, q[1], q[2], q[3], q[4], q[5] FROM (SELECT s, %s AS c, "
             "count(*) AS n, "
             "any_value(app) AS label, quantile_cont(v::DOUBLE, [0.5, 0.05, 0.25, 0.75, 0.95]) AS "
             "q "
             "FROM (%s) t(app, mount, s, x, v) %s WHERE v IS NOT NULL GROUP BY s, c) ORDER BY 1, 2",
             category, panel->sql,
             count == 0 ? "JOIN busiest USING (app)"
             : *by      ? "JOIN calendar ON x::BIGINT // 900 = quarter"
                        : "");
         rows_next(rows);) {
        struct chart_mark mark = { (int)rows_number(rows, 0), rows_real(rows, 1),
                                   rows_real(rows, panel->kind == CHART_BARS ? 2 : 4),
                                   .count = panel->kind == CHART_BARS ? 0 : rows_real(rows, 2) };

        for (int i = 0; i < 4; i++)
            mark.spread[i] = rows_real(rows, 5 + i);
        if (count == 0)
            snprintf(chart->categories[(int)mark.x], sizeof(chart->categories[0]), "%s",
                     rows_text(rows, 3));
        *weir_push(&chart->marks) = mark;
    }
}

static char *correlation_note(struct db *db)
{
    double spearman[2] = { NAN, NAN };

    for (struct rows *rows = db_query(
             db, "SELECT way, round(corr(a, b), 2) FROM (SELECT way, rank() OVER (PARTITION BY way "
                 "ORDER BY runs) + "
                 "count(*) OVER (PARTITION BY way, runs) / 2 AS a, rank() OVER (PARTITION "
                 "BY way ORDER BY cov) AS b "
                 "FROM spans WHERE cov IS NOT NULL) GROUP BY way HAVING count(*) > 2");
         rows_next(rows);)
        spearman[rows_number(rows, 0) != 0] = rows_real(rows, 1);
    return weir_print("Spearman, over all behaviours: reads %s, writes %s.",
                      chart_format(UNIT_NUMBER, spearman[0]).text,
                      chart_format(UNIT_NUMBER, spearman[1]).text);
}

static void put_listed(struct report *r, const struct figure *figure)
{
    struct chart charts[2];
    struct live_panel live[2];
    char legends[2][2][64],
        *note = figure->note ? weir_copy(figure->note) : correlation_note(r->db);
    int count = 0;

    for (; count < 2 && figure->panels[count].sql; count++) {
        const struct panel *p = &figure->panels[count];

        charts[count] =
            (struct chart){ p->kind, p->x, p->y, .series = { p->series[0], p->series[1] } };
        live[count] =
            (struct live_panel){ p->kind == CHART_STEPS  ? "cdf"
                                 : p->kind == CHART_BARS ? "bars"
                                                         : "boxes",
                                 p->by, p->sql, .series = { p->series[0], p->series[1] } };
        if (p->kind == CHART_STEPS)
            fill_steps(r->db, p, &charts[count], legends[count]);
        else
            fill_categories(r->db, p, &charts[count]);
    }
    report_put_figure(r, &(struct figure_head){ figure->name, figure->title, .note = note }, charts,
                      live, count);
    free(note);
}

void report_put_statistics(struct report *r)
{
    make_calendar(r->db);
    db_run(r->db, "%s", HELPERS);
    fputs("<div class='figures'>", r->out);
    for (int i = 0; i < WEIR_COUNT_OF(figures); i++)
        put_listed(r, &figures[i]);
    fputs("</div>", r->out);
}
