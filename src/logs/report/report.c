#include "logs/report/report.h"

#include <math.h>

#include "chart/page.h"
#include "common/memory.h"
#include "common/replace.h"

enum {
    MOST_ROWS = 1000
};

struct table {
    const char *title, *note, *empty, *sql;
    struct {
        const char *title;
        enum chart_unit unit;
    } columns[16];
};

/* clang-format off */
#define KEY { "Application", UNIT_TEXT }, { "Direction", UNIT_TEXT }, { "Behaviour", UNIT_ID }

static const struct table answers[] = {
    { "Incidents", "Periods in which several applications were slow at once on one file system.",
      "None was found.", "FROM incidents ORDER BY start_time",
      { { "From", UNIT_TIME }, { "To", UNIT_TIME }, { "File system", UNIT_TEXT }, { "OST", UNIT_ID },
        { "Applications", UNIT_COUNT }, { "Jobs", UNIT_COUNT }, { "Slower by", UNIT_FACTOR } } },
    { "Lasting slow-downs", "A behaviour's usual speed fell by 1.2 times or more, for days.",
      "None was found.", "FROM slowdowns ORDER BY lost_seconds DESC, 1, 2",
      { KEY, { "Since", UNIT_TIME }, { "Until", UNIT_TIME }, { "Jobs", UNIT_COUNT }, { "Before", UNIT_RATE },
        { "After", UNIT_RATE }, { "Slower by", UNIT_FACTOR }, { "Time lost", UNIT_SECONDS } } },
    { "Findings", "Ranked by an estimate of the time that each cost. They can overlap, so do not add them up.",
      "Nothing cost a notable time.",
      "SELECT app, title, seconds, runs, evidence, fix, file FROM findings ORDER BY seconds DESC, 1",
      { { "Application", UNIT_TEXT }, { "Finding", UNIT_TEXT }, { "Cost", UNIT_SECONDS }, { "Runs", UNIT_COUNT },
        { "Evidence, from the worst run", UNIT_TEXT }, { "Fix", UNIT_TEXT }, { "Its log", UNIT_TEXT } } },
    { "Slow runs", "At least 1.8 times slower than their behaviour at the time, and far outside its spread.",
      "None was found.",
      "SELECT app, op, cluster, jobid, start_time, perf, slowdown, z, file FROM members WHERE slow "
      "ORDER BY slowdown DESC, file",
      { KEY, { "Job", UNIT_ID }, { "Start", UNIT_TIME }, { "Speed", UNIT_RATE }, { "Slower by", UNIT_FACTOR },
        { "z", UNIT_NUMBER }, { "Log", UNIT_TEXT } } },
};

static const struct table inventory[] = {
    { "Applications", "A program and the user who ran it.", "There are none.",
      "SELECT app, any_value(\"user\"), count(*), count(DISTINCT jobid), sum(read_bytes::DOUBLE), "
      "sum(write_bytes::DOUBLE), sum(io_seconds) FILTER (bad_timers IS NULL) AS io, min(start_time), max(end_time) "
      "FROM runs WHERE status IN ('used', 'partial') GROUP BY app ORDER BY io DESC, 1",
      { { "Application", UNIT_TEXT }, { "User", UNIT_TEXT }, { "Runs", UNIT_COUNT }, { "Jobs", UNIT_COUNT },
        { "Read", UNIT_BYTES }, { "Written", UNIT_BYTES }, { "Time in I/O", UNIT_SECONDS },
        { "First", UNIT_TIME }, { "Last", UNIT_TIME } } },
    { "Behaviours", "Runs of one application that did the same I/O. The CoV's 95% interval counts batch jobs, "
      "not launches.", "No group of runs is large enough.",
      "SELECT app, op, cluster, runs, jobs, nprocs, mean_bytes, perf, cov, cov_low, cov_high, span, "
      "runs * 86400 / span, slow_runs, lost_seconds FROM spans ORDER BY lost_seconds DESC, 1, 2, 3",
      { KEY, { "Runs", UNIT_COUNT }, { "Jobs", UNIT_COUNT }, { "Ranks", UNIT_COUNT }, { "Bytes", UNIT_BYTES },
        { "Median speed", UNIT_RATE }, { "CoV", UNIT_PERCENT }, { "from", UNIT_PERCENT }, { "to", UNIT_PERCENT },
        { "Span", UNIT_SECONDS }, { "Runs a day", UNIT_NUMBER }, { "Slow runs", UNIT_COUNT },
        { "Lost below the median", UNIT_SECONDS } } },
};

static const struct table inputs[] = {
    { "By status", "Every input is counted once.", "There are none.",
      "SELECT status, count(*), count(bad_timers) FROM runs GROUP BY 1 ORDER BY 2 DESC, 1",
      { { "Status", UNIT_TEXT }, { "Inputs", UNIT_COUNT }, { "With unsound timers", UNIT_COUNT } } },
    { "With a remark", "", "There are none.",
      "SELECT file, status, reason FROM runs WHERE reason IS NOT NULL ORDER BY status = 'no_io', status, file",
      { { "File", UNIT_TEXT }, { "Status", UNIT_TEXT }, { "Reason", UNIT_TEXT } } },
};
/* clang-format on */

static void put_row(FILE *out, const struct table *table, struct rows *rows)
{
    enum {
        LONGEST_CELL = 300
    };
    char cell[LONGEST_CELL];

    fputs("<tr>", out);
    for (int i = 0; table->columns[i].title; i++) {
        if (table->columns[i].unit == UNIT_TEXT) {
            snprintf(cell, sizeof(cell), "%s", rows_text(rows, i) ? rows_text(rows, i) : "");
            fputs("<td>", out);
            page_put_text(out, cell);
        } else {
            fprintf(out, "<td data-value='%.11g'>", rows_real(rows, i));
            page_put_value(out, table->columns[i].unit, rows_real(rows, i));
        }
    }
    putc('\n', out);
}

static void put_table(const struct report *r, const struct table *table)
{
    int count = 0;

    fprintf(r->out, "<h3>%s</h3><div class='note'>%s</div>", table->title, table->note);
    for (struct rows *rows = db_query(r->db, "%s LIMIT %d", table->sql, MOST_ROWS); rows_next(rows);
         count++) {
        for (int i = 0; count == 0 && table->columns[i].title; i++)
            fprintf(r->out, "%s<th%s>%s%s", i == 0 ? "<div class='table'><table><thead><tr>" : "",
                    table->columns[i].unit == UNIT_TEXT ? "" : " class='number'",
                    table->columns[i].title, table->columns[i + 1].title ? "" : "<tbody>\n");
        put_row(r->out, table, rows);
    }
    fprintf(r->out, count > 0 ? "</table></div>" : "<p>%s</p>", table->empty);
    if (count == MOST_ROWS)
        fprintf(
            r->out,
            "<p class='note'>These are the first %d; <code>weir logs query</code> gives all.</p>",
            MOST_ROWS);
}

static void put_tables(const struct report *r, const char *id, const char *title,
                       const struct table *tables, int count)
{
    fprintf(r->out, "<h2 id='%s'>%s</h2>", id, title);
    for (int i = 0; i < count; i++)
        put_table(r, &tables[i]);
}

static void put_overview(const struct report *r, const char *zone)
{
    static const char *const tiles[] = { "inputs", "runs with I/O", "applications", "behaviours",
                                         "incidents" };

    if (r->synthetic)
        fputs("<p class='banner'><b>Synthetic data.</b> These logs were generated; they describe "
              "no real machine.</p>",
              r->out);
    fputs("<nav><a href='#answers'>Answers</a><a href='#figures'>Figures</a><a "
          "href='#applications'>Applications</a>"
          "<a href='#inputs'>Inputs</a></nav><div class='tiles'>",
          r->out);
    for (struct rows *rows =
             db_query(r->db, "SELECT count(*), count(*) FILTER (status IN ('used', 'partial')), "
                             "count(DISTINCT app), "
                             "(SELECT count(*) FROM behaviours), (SELECT count(*) FROM incidents), "
                             "min(start_time), "
                             "max(end_time), (SELECT method FROM analysis) FROM runs");
         rows_next(rows);) {
        for (int i = 0; i < WEIR_COUNT_OF(tiles); i++)
            fprintf(r->out, "<div><b>%s</b>%s</div>",
                    chart_format(UNIT_COUNT, rows_real(rows, i)).text, tiles[i]);
        fputs("</div><p class='note'>From ", r->out);
        page_put_value(r->out, UNIT_TIME, rows_real(rows, 5));
        fputs(" to ", r->out);
        page_put_value(r->out, UNIT_TIME, rows_real(rows, 6));
        fprintf(r->out, ". Clustered by %s.",
                strcmp(rows_text(rows, 7), "lion") == 0
                    ? "LION's method, whose speed is bytes over the time summed over ranks"
                    : "relative tolerance; speed is bytes over the slowest rank's time");
    }
    fputs(" The figures keep to <span data-zone='", r->out);
    page_put_text(r->out, zone);
    fputs("'>", r->out);
    page_put_text(r->out, zone);
    fputs("</span>.</p><h2>What to look at first</h2><ol class='leads'>", r->out);
    report_put_leads(r->db, r->out, true);
    fputs("</ol>", r->out);
}

int report_write(struct store *store, const char *zone, struct weir_error *err)
{
    struct weir_replacement page;
    char *path = store_path(store, "report.html");
    int rc = weir_replace_begin(&page, path, err);

    free(path);
    if (rc < 0)
        return rc;
    struct report r = { store, store->db, page.stream, .err = err };

    r.synthetic = db_value(r.db, "SELECT bool_or(synthetic) FROM runs") > 0;
    db_run(r.db, "CREATE OR REPLACE TABLE spans AS SELECT *, greatest(epoch(end_time) - "
                 "epoch(start_time), 1) "
                 "AS span, (op = 'write')::INT AS way FROM behaviours");
    page_begin(r.out, r.synthetic ? "I/O report (synthetic)" : "I/O report");
    put_overview(&r, zone);
    put_tables(&r, "answers", "Answers", answers, WEIR_COUNT_OF(answers));
    report_put_figures(&r);
    put_tables(&r, "applications", "Applications and behaviours", inventory,
               WEIR_COUNT_OF(inventory));
    report_put_histories(&r);
    put_tables(&r, "inputs", "Inputs", inputs, WEIR_COUNT_OF(inputs));
    page_end(r.out);
    if ((rc = r.rc) == 0 && (rc = store_check(store, err)) == 0)
        return weir_replace_commit(&page, true, err);
    weir_replace_abandon(&page);
    return rc;
}
