#include <math.h>

#include "chart/page.h"
#include "logs/report/parts.h"

enum {
    FIRST_ROWS = 300, /* are kept whatever their group */
    USUAL_ROWS = 1000,
    MOST_ROWS = 3000,
    LONGEST_CELL = 400
};

/* The query gives the row's anchor, and then the columns. One that is linked is followed by its
 * target's anchor. A table that is too long keeps the first rows of each `group`. */
struct table {
    enum report_tables among;
    const char *id, *title, *note, *empty, *sql, *order, *group, *group_name;
    struct table_column {
        const char *title;
        enum chart_unit unit;
        const char *role; /* by which the filter knows it */
        bool linked;
    } columns[18];
};

/* clang-format off */
#define COLUMN(name, its_unit) { .title = (name), .unit = UNIT_##its_unit }
#define LINK(name, its_unit) { .title = (name), .unit = UNIT_##its_unit, .linked = true }
#define APP { "Application", UNIT_TEXT, "app", true }
#define USER { "User", UNIT_TEXT, "user", false }
#define MOUNT { "File system", UNIT_TEXT, "mount", false }
#define COST COLUMN("Core-hours lost", CORE_HOURS)
#define KEY APP, COLUMN("Direction", TEXT), LINK("Behaviour", ID)
#define LOADS COLUMN("Bytes", BYTES), COLUMN("Share", PERCENT), COLUMN("Calls", COUNT), COLUMN("Share", PERCENT), \
    COLUMN("Opens and stats", COUNT), COLUMN("Share", PERCENT)

#define APP_SQL "app, 'a' || hash(app), "
#define BEHAVIOUR_ANCHOR "coalesce('history_' || history, 'b' || hash(app, op, cluster))"
#define KEY_SQL APP_SQL "op, cluster, " BEHAVIOUR_ANCHOR ", "
#define WITH_HISTORY " LEFT JOIN (SELECT app, op, cluster, place AS history FROM shown) USING (app, op, cluster) "
#define BY_APP "app", "application"
#define BY_BEHAVIOUR "app, op, cluster", "behaviour"
#define SHARE(of) "sum(" of ")::DOUBLE, round(100 * sum(" of ") / sum(sum(" of ")) OVER (PARTITION BY mount), 2) AS " of "_share"
#define SHARES_BY(key) SHARE("bytes") ", " SHARE("calls") ", " SHARE("meta_calls") \
    " FROM loads WHERE bytes + calls + meta_calls > 0 GROUP BY mount, " key " QUALIFY bool_or(id >= 0)"
#define LOAD_ORDER "mount, greatest(bytes_share, calls_share, meta_calls_share) DESC, 3"
#define LIST(item, order, from) "(SELECT string_agg(" item ", chr(31) ORDER BY " order ") FROM " from \
    " x WHERE x.start_time = i.start_time AND x.mount = i.mount)"

static const struct table tables[] = {
    { TABLES_ANSWERS, "incidents", "Incidents",
      "Periods in which several applications were slow at once on one file system.", "None was found.",
      "SELECT anchor, start_time, end_time, mount, target, core_hours, slowdown, jobs, "
      LIST("app", "slowdown DESC, app", "victims") ", "
      LIST("if(place <= 3, job_name(jobid) || ' of ' || app, NULL)", "place", "suspects") " FROM incident_costs i",
      "core_hours DESC, start_time", "mount", "file system",
      { COLUMN("From", TIME), COLUMN("To", TIME), MOUNT, COLUMN("OST", ID), COST, COLUMN("Slower by", FACTOR),
        COLUMN("Jobs", COUNT), { "Applications hit", UNIT_TEXT, "app", false }, COLUMN("Suspect jobs", TEXT) } },
    { TABLES_ANSWERS, "suspects", "Suspects",
      "Jobs whose load coincided with an incident. That is no proof of a cause.", "No job stands out.",
      "SELECT NULL, start_time, 'i' || hash(start_time, mount), mount, place, job_name(jobid), " APP_SQL
      "\"user\", measure, load, 100 * within FROM suspects",
      "start_time, mount, place", "start_time, mount", "incident",
      { LINK("Incident", TIME), MOUNT, COLUMN("Place", ID), COLUMN("Job", TEXT), APP, USER, COLUMN("By its", TEXT),
        COLUMN("Over the usual load of all", FACTOR), COLUMN("Of its time, within the incident", PERCENT) } },
    { TABLES_ANSWERS, "slowdowns", "Lasting slow-downs",
      "A behaviour's usual speed fell by 1.2 times or more, for days.", "None was found.",
      "SELECT anchor, " KEY_SQL "own_mount, core_hours, last_fast_time, start_time, end_time, jobs, before, after, "
      "slowdown, lost_seconds FROM slowdown_costs" WITH_HISTORY, "core_hours DESC, 1", BY_APP,
      { KEY, MOUNT, COST, COLUMN("Last fast run", TIME), COLUMN("First slow run", TIME), COLUMN("Recovered", TIME),
        COLUMN("Jobs", COUNT), COLUMN("Before", RATE), COLUMN("After", RATE), COLUMN("Slower by", FACTOR),
        COLUMN("Time lost", SECONDS) } },
    { TABLES_ANSWERS, "findings", "Findings",
      "By an estimate of the time that each cost. No second is in two of them.", "Nothing cost a notable time.",
      "SELECT anchor, " APP_SQL "title, mount, core_hours, seconds, runs, 'r' || hash(app, kind), op || ' ' || cluster, "
      BEHAVIOUR_ANCHOR ", concat(name || ': ', evidence), fix FROM finding_costs LEFT JOIN ("
      "    SELECT app, file, op, cluster FROM members JOIN (SELECT app, op, cluster FROM spans) "
      "    USING (app, op, cluster) WHERE file IN (SELECT file FROM findings) "
      "    QUALIFY row_number() OVER (PARTITION BY app, file ORDER BY bytes / perf DESC, op) = 1) "
      "    USING (app, file)" WITH_HISTORY, "core_hours DESC, 1", BY_APP,
      { APP, COLUMN("Finding", TEXT), MOUNT, COST, COLUMN("Time lost", SECONDS), LINK("Runs", COUNT),
        LINK("Behaviour of the worst", TEXT), COLUMN("Evidence, from the worst", TEXT), COLUMN("Fix", TEXT) } },
    { TABLES_ANSWERS, "costliest", "The runs that each finding cost most",
      "<code>weir logs explain --job</code> tells more of each.", "There are none.",
      "SELECT if(place = 1, 'r' || hash(app, kind), NULL), " APP_SQL "title, anchor, r.core_seconds / 3600, r.seconds, "
      "job_name(jobid), start_time, r.mount, r.name, r.file, kind, core_hours, place "
      "FROM costliest_runs r JOIN finding_costs USING (app, kind)", "core_hours DESC, app, kind, place", "app, kind", "finding",
      { APP, LINK("Finding", TEXT), COST, COLUMN("Time lost", SECONDS), COLUMN("Job", TEXT), COLUMN("Start", TIME), MOUNT,
        COLUMN("File", TEXT), COLUMN("Log", TEXT) } },
    { TABLES_ANSWERS, "slow", "Slow runs",
      "At least 1.5 times slower than their behaviour at the time, and far outside its spread.", "None was found.",
      "SELECT anchor, " KEY_SQL "count(*) OVER (PARTITION BY app, op, cluster), mount, core_hours, job_name(jobid), "
      "start_time, perf, slowdown, z, lost_seconds, if(EXISTS (FROM incidents i WHERE i.mount = m.mount "
      "AND m.start_time BETWEEN i.start_time AND i.end_time), 'incident', ''), file FROM slow_costs m" WITH_HISTORY,
      "core_hours DESC, 1", BY_BEHAVIOUR,
      { KEY, COLUMN("Its slow runs", COUNT), MOUNT, COST, COLUMN("Job", TEXT), COLUMN("Start", TIME), COLUMN("Speed", RATE),
        COLUMN("Slower by", FACTOR), COLUMN("z", NUMBER), COLUMN("Time lost", SECONDS), COLUMN("During", TEXT),
        COLUMN("Log", TEXT) } },

    { TABLES_LOAD, "load_by_user", "By user", "Shares are of all that the logs show on that file system.", "There are none.",
      "SELECT NULL, mount, \"user\", " SHARES_BY("\"user\""), LOAD_ORDER, "\"user\"", "user", { MOUNT, USER, LOADS } },
    { TABLES_LOAD, "load_by_app", "By application", "", "There are none.",
      "SELECT NULL, mount, " APP_SQL SHARES_BY("app"), LOAD_ORDER, BY_APP, { MOUNT, APP, LOADS } },

    { TABLES_INVENTORY, "programs", "Applications", "A program and the user who ran it.", "There are none.",
      "SELECT 'a' || hash(name), name AS app, min(\"user\"), count(*), count(DISTINCT jobid), sum(read_bytes::DOUBLE), "
      "sum(write_bytes::DOUBLE), sum(coalesce(waited_seconds, io_seconds)) FILTER (bad_timers IS NULL) AS io, "
      "min(start_time), max(end_time) FROM (SELECT *, if(method = 'lion', lion_app, app) AS name FROM runs, analysis) "
      "WHERE " RUN_IS_SOUND " GROUP BY name", "io DESC, 1", BY_APP,
      { { "Application", UNIT_TEXT, "app", false }, USER, COLUMN("Runs", COUNT), COLUMN("Jobs", COUNT), COLUMN("Read", BYTES),
        COLUMN("Written", BYTES), COLUMN("Time in I/O", SECONDS), COLUMN("First", TIME), COLUMN("Last", TIME) } },
    { TABLES_INVENTORY, "behaviours", "Behaviours",
      "Runs of one application that did the same I/O. The CoV's 95% interval counts batch jobs, not launches.",
      "No group of runs is large enough.",
      "SELECT 'b' || hash(app, op, cluster), " KEY_SQL "runs, jobs, nprocs, mount, mean_bytes, perf, cov, cov_low, cov_high, "
      "span, runs * 86400 / span, slow_runs, lost_seconds FROM spans" WITH_HISTORY, "lost_seconds DESC, 1", BY_APP,
      { KEY, COLUMN("Runs", COUNT), COLUMN("Jobs", COUNT), COLUMN("Ranks", COUNT), MOUNT, COLUMN("Bytes", BYTES),
        COLUMN("Median speed", RATE), COLUMN("CoV", PERCENT), COLUMN("from", PERCENT), COLUMN("to", PERCENT),
        COLUMN("Span", SECONDS), COLUMN("Runs a day", NUMBER), COLUMN("Slow runs", COUNT),
        COLUMN("Lost below the median", SECONDS) } },
    { TABLES_INVENTORY, "loners", "Runs outside any behaviour",
      "Too few others did the same I/O for a comparison. The longest in I/O come first.", "There are none.",
      "SELECT NULL, " APP_SQL "op, mount, job_name(jobid), start_time, bytes, perf, bytes / perf AS seconds, file FROM members "
      "WHERE runs < (SELECT min_runs FROM analysis)", "seconds DESC, file, op", BY_APP,
      { APP, COLUMN("Direction", TEXT), MOUNT, COLUMN("Job", TEXT), COLUMN("Start", TIME), COLUMN("Bytes", BYTES),
        COLUMN("Speed", RATE), COLUMN("Time", SECONDS), COLUMN("Log", TEXT) } },

    { TABLES_INPUTS, "statuses", "By status", "Every input is counted once.", "There are none.",
      "SELECT NULL, status, " APP_SQL "count(*) AS inputs, count(bad_timers) FROM runs GROUP BY status, app",
      "sum(inputs) OVER (PARTITION BY status) DESC, status, inputs DESC, app", "status", "status",
      { COLUMN("Status", TEXT), APP, COLUMN("Inputs", COUNT), COLUMN("With unsound timers", COUNT) } },
    { TABLES_INPUTS, "remarks", "With a remark", "", "There are none.",
      "SELECT NULL, file, " APP_SQL "status, reason FROM runs WHERE reason IS NOT NULL",
      "status IN ('no_io', 'duplicate'), status, file", "status, app", "status and application",
      { COLUMN("File", TEXT), APP, COLUMN("Status", TEXT), COLUMN("Reason", TEXT) } },
};
/* clang-format on */

/* The items of a list lie between unit separators. */
static void put_text(FILE *out, char *text)
{
    bool is_list = strchr(text, '\x1f');

    for (char *item; (item = strsep(&text, "\x1f"));) {
        if (strlen(item) >= LONGEST_CELL)
            strcpy(item + LONGEST_CELL - sizeof("..."), "...");
        fputs(is_list ? "<span>" : "", out);
        page_put_text(out, item);
        fputs(is_list ? "</span>" : "", out);
    }
}

static void put_row(FILE *out, const struct table *table, struct rows *rows)
{
    int at = 1;

    fprintf(out, rows_text(rows, 0) ? "<tr id='%s'>" : "<tr>", rows_text(rows, 0));
    for (const struct table_column *c = table->columns; c->title; at += 1 + c->linked, c++) {
        char *text = rows_text(rows, at);
        const char *target =
            c->linked && (text || c->unit != UNIT_TEXT) ? rows_text(rows, at + 1) : NULL;

        fprintf(out, c->unit == UNIT_TEXT ? "<td>" : "<td data-value='%.11g'>",
                rows_real(rows, at));
        if (target)
            fprintf(out, "<a href='#%s'>", target);
        if (c->unit != UNIT_TEXT)
            page_put_value(out, c->unit, rows_real(rows, at));
        else if (text)
            put_text(out, text);
        fputs(target ? "</a>" : "", out);
    }
    putc('\n', out);
}

static void put_head(FILE *out, const struct table *table)
{
    fputs("<div class='table'><table><thead><tr>", out);
    for (const struct table_column *c = table->columns; c->title; c++) {
        fputs(c->unit == UNIT_TEXT ? "<th" : "<th class='number'", out);
        if (c->role)
            fprintf(out, " data-role='%s'", c->role);
        fprintf(out, ">%s", c->title);
    }
    fputs("<tbody>\n", out);
}

/* The rows as HTML, which the caller frees. */
static char *write_rows(const struct table *table, struct rows *rows, int64_t *count)
{
    char *text = NULL;
    size_t length;
    FILE *out = weir_need(open_memstream(&text, &length));

    for (*count = 0; rows_next(rows); ++*count)
        put_row(out, table, rows);
    return weir_need(fclose(out) == 0 ? text : NULL);
}

static void put_excerpt(const struct report *r, const struct table *table)
{
    int64_t count;

    db_run(r->db,
           "CREATE OR REPLACE TABLE sorted AS FROM (%s) ORDER BY %s;"
           "CREATE OR REPLACE TABLE turns AS SELECT rowid AS line, "
           "    row_number() OVER (PARTITION BY %s ORDER BY rowid) AS turn FROM sorted",
           table->sql, table->order, table->group);
    double all = db_value(r->db, "SELECT count(*) FROM sorted");
    double needed =
        db_value(r->db, "SELECT count(*) FROM turns WHERE line < %d OR turn = 1", FIRST_ROWS);
    struct rows *rows = db_query(r->db,
                                 "FROM sorted WHERE rowid IN (SELECT line FROM turns "
                                 "ORDER BY line >= %d, turn, line LIMIT %.0f) ORDER BY rowid",
                                 FIRST_ROWS, fmin(fmax(needed, USUAL_ROWS), MOST_ROWS));
    char *text = write_rows(table, rows, &count);

    fprintf(r->out, "%s</table></div>", text);
    if ((double)count < all)
        fprintf(r->out,
                "<p class='note'>These are %s of %s: the first %d, and the first of %s %s. "
                "<code>weir logs query</code> gives all.</p>",
                CHART_COUNT(count), CHART_COUNT(all), FIRST_ROWS,
                needed > MOST_ROWS ? "one after another" : "each", table->group_name);
    free(text);
}

static void put_table(const struct report *r, const struct table *table)
{
    int64_t count;
    char *text = write_rows(
        table,
        db_query(r->db, "FROM (%s) ORDER BY %s LIMIT %d", table->sql, table->order, USUAL_ROWS + 1),
        &count);

    fprintf(r->out, "<section id='%s'><h3>%s</h3><div class='note'>%s</div>", table->id,
            table->title, table->note);
    if (count > 0)
        put_head(r->out, table);
    if (count > USUAL_ROWS)
        put_excerpt(r, table);
    else
        fprintf(r->out, count > 0 ? "%s</table></div>" : "<p>%s</p>",
                count > 0 ? text : table->empty);
    fputs("</section>", r->out);
    free(text);
}

void report_put_tables(const struct report *r, enum report_tables which)
{
    for (int i = 0; i < WEIR_COUNT_OF(tables); i++)
        if (tables[i].among == which)
            put_table(r, &tables[i]);
}
