#include "chart/page.h"
#include "logs/analysis/analysis.h"
#include "logs/report/parts.h"

enum {
    MOST_ROWS = 1000,
    LONGEST_CELL = 300
};

/* A query that starts with KEY ends with the place of the behaviour's history, for a link. */
struct table {
    enum report_tables among;
    const char *id, *title, *note, *empty, *sql;
    struct {
        const char *title;
        enum chart_unit unit;
    } columns[16];
};

/* clang-format off */
#define KEY { "Application", UNIT_TEXT }, { "Direction", UNIT_TEXT }, { "Behaviour", UNIT_ID }
#define LINKED " LEFT JOIN (SELECT app, op, cluster, place FROM shown) USING (app, op, cluster) "

static const struct table tables[] = {
    { TABLES_ANSWERS, "incidents", "Incidents",
      "Periods in which several applications were slow at once on one file system.",
      "None was found.",
      "FROM incidents ORDER BY start_time, mount",
      { { "From", UNIT_TIME }, { "To", UNIT_TIME }, { "File system", UNIT_TEXT },
        { "OST", UNIT_ID }, { "Applications", UNIT_COUNT }, { "Jobs", UNIT_COUNT },
        { "Slower by", UNIT_FACTOR } } },
    { TABLES_ANSWERS, "slowdowns", "Lasting slow-downs",
      "A behaviour's usual speed fell by 1.2 times or more, for days.",
      "None was found.",
      "FROM slowdowns" LINKED "ORDER BY lost_seconds DESC, 1, 2, 3",
      { KEY, { "Last fast run", UNIT_TIME }, { "First slow run", UNIT_TIME },
        { "Recovered", UNIT_TIME }, { "Jobs", UNIT_COUNT }, { "Before", UNIT_RATE },
        { "After", UNIT_RATE }, { "Slower by", UNIT_FACTOR }, { "Time lost", UNIT_SECONDS } } },
    { TABLES_ANSWERS, "findings", "Findings",
      "Ranked by an estimate of the time that each cost. They can overlap, so do not add them up.",
      "Nothing cost a notable time.",
      "SELECT app, title, seconds, runs, evidence, fix, file FROM findings "
      "ORDER BY seconds DESC, 1, 2",
      { { "Application", UNIT_TEXT }, { "Finding", UNIT_TEXT }, { "Cost", UNIT_SECONDS },
        { "Runs", UNIT_COUNT }, { "Evidence, from the worst run", UNIT_TEXT },
        { "Fix", UNIT_TEXT }, { "Its log", UNIT_TEXT } } },
    { TABLES_ANSWERS, "candidates", "Where weir run would help most",
      "By an estimate of the core-hours lost in fine-grained MPI-IO. "
      "<code>weir logs advise</code> adds settings.",
      "No application lost a notable time there.",
      ANALYSIS_CANDIDATES("app"),
      { { "Application", UNIT_TEXT }, { "Core-hours lost", UNIT_NUMBER },
        { "Share of those runs", UNIT_PERCENT }, { "Runs", UNIT_COUNT },
        { "Sign, in the worst run", UNIT_TEXT } } },
    { TABLES_ANSWERS, "slow", "Slow runs",
      "At least 1.5 times slower than their behaviour at the time, and far outside its spread.",
      "None was found.",
      "SELECT app, op, cluster, jobid, start_time, perf, slowdown, z, "
      "bytes / perf * (1 - 1 / slowdown) AS lost, if(EXISTS (FROM incidents i WHERE "
      "i.mount = m.mount AND m.start_time BETWEEN i.start_time AND i.end_time), 'incident', ''), "
      "file, place FROM members m" LINKED "WHERE slow ORDER BY lost DESC, file, op",
      { KEY, { "Job", UNIT_ID }, { "Start", UNIT_TIME }, { "Speed", UNIT_RATE },
        { "Slower by", UNIT_FACTOR }, { "z", UNIT_NUMBER }, { "Time lost", UNIT_SECONDS },
        { "During", UNIT_TEXT }, { "Log", UNIT_TEXT } } },

    { TABLES_INVENTORY, "programs", "Applications", "A program and the user who ran it.",
      "There are none.",
      "SELECT app, min(\"user\"), count(*), count(DISTINCT jobid), sum(read_bytes::DOUBLE), "
      "sum(write_bytes::DOUBLE), sum(io_seconds) FILTER (bad_timers IS NULL) AS io, "
      "min(start_time), max(end_time) FROM runs WHERE " RUN_COUNTS " "
      "GROUP BY app ORDER BY io DESC, 1",
      { { "Application", UNIT_TEXT }, { "User", UNIT_TEXT }, { "Runs", UNIT_COUNT },
        { "Jobs", UNIT_COUNT }, { "Read", UNIT_BYTES }, { "Written", UNIT_BYTES },
        { "Time in I/O", UNIT_SECONDS }, { "First", UNIT_TIME }, { "Last", UNIT_TIME } } },
    { TABLES_INVENTORY, "behaviours", "Behaviours",
      "Runs of one application that did the same I/O. "
      "The CoV's 95% interval counts batch jobs, not launches.",
      "No group of runs is large enough.",
      "SELECT app, op, cluster, runs, jobs, nprocs, mean_bytes, perf, cov, cov_low, cov_high, "
      "span, runs * 86400 / span, slow_runs, lost_seconds, place FROM spans" LINKED
      "ORDER BY lost_seconds DESC, 1, 2, 3",
      { KEY, { "Runs", UNIT_COUNT }, { "Jobs", UNIT_COUNT }, { "Ranks", UNIT_COUNT },
        { "Bytes", UNIT_BYTES }, { "Median speed", UNIT_RATE }, { "CoV", UNIT_PERCENT },
        { "from", UNIT_PERCENT }, { "to", UNIT_PERCENT }, { "Span", UNIT_SECONDS },
        { "Runs a day", UNIT_NUMBER }, { "Slow runs", UNIT_COUNT },
        { "Lost below the median", UNIT_SECONDS } } },
    { TABLES_INVENTORY, "loners", "Runs outside any behaviour",
      "Too few others did the same I/O for a comparison. The longest in I/O come first.",
      "There are none.",
      "SELECT app, op, jobid, start_time, bytes, perf, bytes / perf AS seconds, file FROM members "
      "WHERE runs < (SELECT min_runs FROM analysis) ORDER BY seconds DESC, file, op",
      { { "Application", UNIT_TEXT }, { "Direction", UNIT_TEXT }, { "Job", UNIT_ID },
        { "Start", UNIT_TIME }, { "Bytes", UNIT_BYTES }, { "Speed", UNIT_RATE },
        { "Time", UNIT_SECONDS }, { "Log", UNIT_TEXT } } },

    { TABLES_INPUTS, "statuses", "By status", "Every input is counted once.", "There are none.",
      "SELECT status, count(*), count(bad_timers) FROM runs GROUP BY 1 ORDER BY 2 DESC, 1",
      { { "Status", UNIT_TEXT }, { "Inputs", UNIT_COUNT },
        { "With unsound timers", UNIT_COUNT } } },
    { TABLES_INPUTS, "remarks", "With a remark", "", "There are none.",
      "SELECT file, status, reason FROM runs WHERE reason IS NOT NULL "
      "ORDER BY status IN ('no_io', 'duplicate'), status, file",
      { { "File", UNIT_TEXT }, { "Status", UNIT_TEXT }, { "Reason", UNIT_TEXT } } },
};
/* clang-format on */

static void put_text_cell(FILE *out, const char *text)
{
    char cell[LONGEST_CELL];

    if (snprintf(cell, sizeof(cell), "%s", text ? text : "") >= LONGEST_CELL)
        strcpy(cell + LONGEST_CELL - sizeof("..."), "...");
    fputs("<td>", out);
    page_put_text(out, cell);
}

static void put_row(FILE *out, const struct table *table, struct rows *rows)
{
    fputs("<tr>", out);
    for (int i = 0; table->columns[i].title; i++) {
        if (table->columns[i].unit == UNIT_TEXT) {
            put_text_cell(out, rows_text(rows, i));
            continue;
        }
        bool is_key = strcmp(table->columns[i].title, "Behaviour") == 0;
        int64_t place = is_key ? rows_number(rows, rows_width(rows) - 1) : -1;

        fprintf(out, "<td data-value='%.11g'>", rows_real(rows, i));
        if (place >= 0)
            fprintf(out, "<a href='#history_%d'>", (int)place);
        page_put_value(out, table->columns[i].unit, rows_real(rows, i));
        fputs(place >= 0 ? "</a>" : "", out);
    }
    putc('\n', out);
}

static void put_head(FILE *out, const struct table *table)
{
    fputs("<div class='table'><table><thead><tr>", out);
    for (int i = 0; table->columns[i].title; i++)
        fprintf(out, "<th%s>%s", table->columns[i].unit == UNIT_TEXT ? "" : " class='number'",
                table->columns[i].title);
    fputs("<tbody>\n", out);
}

static void put_table(const struct report *r, const struct table *table)
{
    int count = 0;

    fprintf(r->out, "<section id='%s'><h3>%s</h3><div class='note'>%s</div>", table->id,
            table->title, table->note);
    for (struct rows *rows = db_query(r->db, "%s LIMIT %d", table->sql, MOST_ROWS);
         rows_next(rows);) {
        if (count++ == 0)
            put_head(r->out, table);
        put_row(r->out, table, rows);
    }
    fprintf(r->out, count > 0 ? "</table></div>" : "<p>%s</p>", table->empty);
    if (count == MOST_ROWS)
        fprintf(
            r->out,
            "<p class='note'>These are the first %s; <code>weir logs query</code> gives all.</p>",
            CHART_TEXT(UNIT_COUNT, MOST_ROWS));
    fputs("</section>", r->out);
}

void report_put_tables(const struct report *r, enum report_tables which)
{
    for (int i = 0; i < WEIR_COUNT_OF(tables); i++)
        if (tables[i].among == which)
            put_table(r, &tables[i]);
}
