#include "chart/page.h"
#include "common/replace.h"
#include "logs/report/parts.h"
#include "logs/run.h"

void report_put_figure(struct report *r, const char *name, const char *title, const char *note,
                       struct chart *charts, int count, bool wide)
{
    char *path = weir_print("%s/figures/%s.svg", r->store->path, name);
    char *full_title = weir_print("%s%s", title, r->synthetic ? " (synthetic)" : "");
    struct weir_replacement file;

    fprintf(r->out, "<figure id='%s'%s><figcaption>", name,
            wide || count > 1 ? " class='wide'" : "");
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

static void put_scope(const struct report *r)
{
    static const char *const tiles[] = { "inputs", "runs in the statistics", "applications",
                                         "behaviours", "incidents" };
    struct rows *rows =
        db_query(r->db, "SELECT count(*), count(*) FILTER (" RUN_COUNTS "), "
                        "count(DISTINCT app), (SELECT count(*) FROM behaviours), "
                        "(SELECT count(*) FROM incidents), min(start_time), max(end_time), "
                        "(SELECT method = 'lion' FROM analysis), (SELECT whole FROM analysis), "
                        "count(*) FILTER (mean_times AND " RUN_COUNTS ") FROM runs");

    while (rows_next(rows)) {
        fputs("<div class='tiles'>", r->out);
        for (int i = 0; i < WEIR_COUNT_OF(tiles); i++)
            fprintf(r->out, "<div><b>%s</b>%s</div>", CHART_TEXT(UNIT_COUNT, rows_real(rows, i)),
                    tiles[i]);
        fprintf(r->out, "</div><p class='note'>%s from ",
                rows_number(rows, 8) ? "All runs," : "A selection of the runs,");
        page_put_value(r->out, UNIT_TIME, rows_real(rows, 5));
        fputs(" to ", r->out);
        page_put_value(r->out, UNIT_TIME, rows_real(rows, 6));
        fprintf(r->out, ". Clustered by %s.</p>",
                rows_number(rows, 7)
                    ? "LION's method, whose speed is bytes over the time summed over ranks"
                    : "relative tolerance; speed is bytes over the slowest rank's time");
        if (rows_number(rows, 9) > 0 && !rows_number(rows, 7))
            fprintf(
                r->out,
                "<p class='banner'>%s runs come from text that lacks the slowest rank's time. "
                "Theirs is the mean rank's, so their speeds are too high and their costs too low. "
                "Use the binary logs, or add <code>--perf</code> to darshan-parser.</p>",
                CHART_TEXT(UNIT_COUNT, rows_real(rows, 9)));
    }
}

static void put_body(struct report *r, const char *zone)
{
    if (r->synthetic)
        fputs("<p class='banner'><b>Synthetic data.</b> "
              "These logs were generated; they describe no real machine.</p>",
              r->out);
    fputs("<nav><a href='#answers'>Answers</a><a href='#figures'>Figures</a>"
          "<a href='#inventory'>Applications and behaviours</a><a href='#inputs'>Inputs</a></nav>",
          r->out);
    put_scope(r);
    fputs("<h2>What to look at first</h2><ol class='leads'>", r->out);
    report_put_leads(r->db, r->out, true);
    fputs("</ol>", r->out);
    report_put_timeline(r);
    fputs("<h2 id='answers'>Answers</h2>", r->out);
    report_put_tables(r, TABLES_ANSWERS);
    fputs("<h2 id='figures'>Figures</h2><p class='note'>Weekdays and hours are those of ", r->out);
    page_put_text(r->out, zone);
    fputs("; <code>--timezone</code> changes that.</p>", r->out);
    report_put_statistics(r);
    fputs("<h2 id='inventory'>Applications and behaviours</h2>", r->out);
    report_put_tables(r, TABLES_INVENTORY);
    report_put_histories(r);
    fputs("<h2 id='inputs'>Inputs</h2>", r->out);
    report_put_tables(r, TABLES_INPUTS);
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
    db_run(r.db, "CREATE OR REPLACE TABLE spans AS SELECT *, (op = 'write')::INT AS way, "
                 "greatest(epoch(end_time) - epoch(start_time), 1) AS span FROM behaviours");
    report_choose_histories(&r);
    page_begin(r.out, r.synthetic ? "I/O report (synthetic)" : "I/O report", zone);
    put_body(&r, zone);
    page_end(r.out);
    if ((rc = r.rc) == 0 && (rc = store_check(store, err)) == 0)
        return weir_replace_commit(&page, true, err);
    weir_replace_abandon(&page);
    return rc;
}
