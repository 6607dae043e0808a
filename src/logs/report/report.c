#include "chart/page.h"
#include "common/replace.h"
#include "logs/report/parts.h"

static void save_figure(struct report *r, const struct figure_head *head,
                        const struct chart *charts, int count)
{
    char *path = weir_print("%s/figures/%s.svg", r->store->path, head->name);
    char *title = weir_print("%s%s", head->title, r->label);
    struct weir_replacement file;

    if (r->rc == 0 && (r->rc = weir_replace_begin(&file, path, r->err)) == 0) {
        chart_put_svg(file.stream, title, charts, count, head->wide, true);
        r->rc = weir_replace_commit(&file, false, r->err);
    }
    free(title);
    free(path);
}

void report_put_figure(struct report *r, const struct figure_head *head, struct chart *charts,
                       const struct live_panel *live, int count)
{
    fprintf(r->out, "<figure id='%s' class='%s", head->name, head->wide || count > 1 ? "wide" : "");
    if (head->owners)
        fprintf(r->out, " owned' data-owners='%s", head->owners);
    fputs("'><figcaption>", r->out);
    page_put_text(r->out, head->title);
    fprintf(r->out, " <span>%s</span></figcaption>", head->note);
    chart_put_svg(r->out, head->title, charts, count, head->wide, false);
    if (live)
        report_put_live(r, charts, live, count);
    fputs("</figure>", r->out);
    if (r->target->with_figures)
        save_figure(r, head, charts, count);
    for (int i = 0; i < count; i++)
        chart_release(&charts[i]);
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

static void put_body(struct report *r, bool synthetic)
{
    if (r->target->anonymous)
        fputs("<p class='banner'><b>Anonymised.</b> Random numbers stand for all programs, users, "
              "file systems, "
              "jobs and logs, and files have no names. Times, sizes and OSTs are real.</p>",
              r->out);
    if (synthetic)
        fputs("<p class='banner'><b>Synthetic data.</b> "
              "These logs were generated; they describe no real machine.</p>",
              r->out);
    fputs(
        "<nav><a href='#answers'>Answers</a><a href='#load'>Load</a><a href='#figures'>Figures</a>"
        "<a href='#inventory'>Applications and behaviours</a><a href='#inputs'>Inputs</a></nav>",
        r->out);
    put_scope(r);
    report_put_owners(r);
    report_put_leads(r);
    report_put_timeline(r);
    fputs("<h2 id='answers'>Answers</h2>", r->out);
    report_put_tables(r, TABLES_ANSWERS);
    fputs("<h2 id='load'>Who loads the file systems</h2>", r->out);
    report_put_load(r);
    report_put_tables(r, TABLES_LOAD);
    fputs("<h2 id='figures'>Figures</h2><p class='note'>Weekdays and hours are those of the zone "
          "above. Of more "
          "than 6,000 runs, a figure shows a sample of each application's.</p>",
          r->out);
    report_put_statistics(r);
    fputs("<h2 id='inventory'>Applications and behaviours</h2>", r->out);
    report_put_tables(r, TABLES_INVENTORY);
    report_put_histories(r);
    fputs("<h2 id='inputs'>Inputs</h2>", r->out);
    report_put_tables(r, TABLES_INPUTS);
}

int report_write(struct store *store, const struct report_target *target, struct weir_error *err)
{
    static const char *const labels[] = { "", " (synthetic)", " (anonymised)",
                                          " (synthetic, anonymised)" };
    struct weir_replacement page;
    int rc = weir_replace_begin(&page, target->path, err);

    if (rc < 0)
        return rc;
    bool synthetic = db_value(store->db, "SELECT bool_or(synthetic) FROM runs") > 0;
    struct report r = {
        store, store->db, page.stream, target, labels[synthetic + 2 * target->anonymous], .err = err
    };
    char *title = weir_print("I/O report%s", r.label);

    db_run(r.db, "CREATE OR REPLACE TABLE spans AS SELECT *, (op = 'write')::INT AS way, "
                 "greatest(epoch(end_time) - epoch(start_time), 1) AS span FROM behaviours");
    report_make_costs(r.db, target->anonymous);
    r.owners = owners_gather(r.db);
    report_choose_histories(&r);
    page_begin(r.out, title, target->zone);
    free(title);
    put_body(&r, synthetic);
    page_put_live_script(r.out);
    page_end(r.out);
    owners_release(&r.owners);
    if ((rc = r.rc) == 0 && (rc = store_check(store, err)) == 0)
        return weir_replace_commit(&page, true, err);
    weir_replace_abandon(&page);
    return rc;
}
