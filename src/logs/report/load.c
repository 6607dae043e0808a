/* Who loads each file system, over time. A run's load is spread evenly from its start to its end.
 */
#include <math.h>

#include "logs/report/parts.h"

enum {
    SLOTS = 60,
    MOST_MOUNTS = 6,
    MOST_ROWS = 3000, /* of a panel; the smaller loads are summed */
    MEASURES = 3
};

static const struct measure {
    const char *column;
    struct chart_axis axis;
} measures[MEASURES] = {
    { "bytes", { "Bytes a second", UNIT_RATE, false } },
    { "calls", { "Calls a second", UNIT_NUMBER, false } },
    { "meta_calls", { "Opens and stats a second", UNIT_NUMBER, false } },
};

static void make_slots(struct db *db, double step)
{
    db_run(db,
           "CREATE OR REPLACE TABLE load_slots AS WITH "
           "timed AS (SELECT *, epoch(start_time) AS first, epoch(coalesce(end_time, start_time)) "
           "+ 1 AS last, %.0f AS step "
           "    FROM run_mounts WHERE app IN (SELECT app FROM runs)), "
           "cut AS (SELECT *, step * unnest(range(floor(first / step)::BIGINT, ceil(last / "
           "step)::BIGINT)) AS slot FROM timed), "
           "shared AS (SELECT *, (least(last, slot + step) - greatest(first, slot)) / (last - "
           "first) / step AS share FROM cut) "
           "SELECT app, mount, slot::DOUBLE AS slot, sum(bytes * share) AS bytes, sum(calls * "
           "share) AS calls, "
           "    sum(meta_calls * share) AS meta_calls FROM shared GROUP BY ALL",
           step);
}

/* All applications together, and the two largest. */
static void fill(struct db *db, struct chart *chart, const char *sql,
                 const struct live_panel *range, char names[2][64])
{
    db_run(
        db,
        "CREATE OR REPLACE TABLE lines AS FROM (%s) t(app, mount, series, slot, v);"
        "CREATE OR REPLACE TABLE largest AS SELECT app, row_number() OVER (ORDER BY sum(v) DESC, "
        "app) AS line "
        "FROM lines WHERE app IS NOT NULL GROUP BY app QUALIFY line <= 2 UNION ALL SELECT NULL, 0",
        sql);
    for (struct rows *rows = db_query(
             db,
             "SELECT line, t::DOUBLE, coalesce(sum(v), 0)::DOUBLE, any_value(l.app) FROM largest l "
             "CROSS JOIN range(%.0f, %.0f + 1, %.0f) r(t) LEFT JOIN lines s "
             "ON slot = t AND (line = 0 OR s.app = l.app) GROUP BY 1, 2 ORDER BY 1, 2",
             range->from, range->to, range->step);
         rows_next(rows);) {
        int line = (int)rows_number(rows, 0);

        *weir_push(&chart->marks) =
            (struct chart_mark){ line, rows_real(rows, 1), .y = rows_real(rows, 2) };
        if (line > 0) {
            snprintf(names[line - 1], sizeof(*names), "%.22s", rows_text(rows, 3));
            chart->series[line] = names[line - 1];
        }
    }
}

static void put_mount(struct report *r, int place, const char *mount, struct live_panel range)
{
    char *literal = db_literal(mount), *name = weir_print("load_%d", place), names[MEASURES][2][64];
    struct chart charts[MEASURES];
    struct live_panel panels[MEASURES];

    for (int i = 0; i < MEASURES; i++) {
        panels[i] = range;
        panels[i].sql = weir_print("SELECT if(place <= %d, app, NULL) AS owner, mount, 0 AS "
                                   "series, slot, sum(v) FROM (SELECT app, mount, slot, %s AS v, "
                                   "row_number() OVER (ORDER BY v DESC, app, slot) AS place FROM "
                                   "load_slots WHERE mount = %s AND v > 0) GROUP BY ALL",
                                   MOST_ROWS, measures[i].column, literal);
        charts[i] = (struct chart){
            CHART_TIMELINE, { "Time", UNIT_TIME, false }, measures[i].axis, .series = { "all" }
        };
        fill(r->db, &charts[i], panels[i].sql, &range, names[i]);
    }
    report_put_figure(
        r, &(struct figure_head){ name, mount, .note = "All applications, and the two largest." },
        charts, panels, MEASURES);
    for (int i = 0; i < MEASURES; i++)
        free((char *)panels[i].sql);
    free(literal);
    free(name);
}

void report_put_load(struct report *r)
{
    double first = db_value(r->db, "SELECT epoch(min(start_time)) FROM runs WHERE " RUN_IS_SOUND);
    double last = db_value(
        r->db, "SELECT epoch(max(coalesce(end_time, start_time))) FROM runs WHERE " RUN_IS_SOUND);
    double step = 60 * ceil((last - first + 1) / SLOTS / 60);
    int place = 0;

    if (isnan(step))
        return;
    const struct live_panel range = { "load", .from = step * floor(first / step),
                                      .to = step * ceil((last + 1) / step), .step = step };

    make_slots(r->db, step);
    /* Those with the largest share of any measure. */
    for (struct rows *rows = db_query(r->db,
                                      "SELECT mount, greatest(sum(bytes) / sum(sum(bytes)) OVER "
                                      "(), sum(calls) / sum(sum(calls)) OVER (), "
                                      "sum(meta_calls) / sum(sum(meta_calls)) OVER ()) AS share "
                                      "FROM load_slots GROUP BY mount "
                                      "QUALIFY share >= 0.001 ORDER BY share DESC, mount LIMIT %d",
                                      MOST_MOUNTS);
         rows_next(rows);)
        put_mount(r, ++place, rows_text(rows, 0), range);
}
