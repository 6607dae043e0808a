/* The data that the page's script filters and draws. */
#include <math.h>

#include "chart/page.h"
#include "logs/report/parts.h"

enum {
    MOST_ROWS = 6000, /* of a panel, roughly */
    FEWEST_OF_AN_OWNER = 4
};

void report_make_owners(const struct report *r)
{
    db_run(
        r->db,
        "CREATE OR REPLACE TABLE owners AS SELECT row_number() OVER (ORDER BY app, mount) - 1 AS "
        "id, * FROM ("
        "SELECT app, mount, min(\"user\") AS \"user\" FROM ("
        "    SELECT app, mount, \"user\" FROM run_mounts WHERE app IN (SELECT app FROM runs) UNION "
        "    SELECT lion_app, coalesce(mount, 'unknown'), \"user\" FROM runs, analysis WHERE "
        "method = 'lion' "
        "    AND lion_app IS NOT NULL) GROUP BY GROUPING SETS ((app, mount), (mount)))");
    fputs("<template id='owners'>", r->out);
    for (struct rows *rows = db_query(
             r->db, "SELECT if(app IS NULL, NULL, \"user\"), app, mount FROM owners ORDER BY id");
         rows_next(rows);) {
        static const char *const roles[] = { "<i data-user='", "' data-app='", "' data-mount='" };

        for (int i = 0; i < WEIR_COUNT_OF(roles); i++) {
            fputs(roles[i], r->out);
            page_put_text(r->out, rows_text(rows, i));
        }
        fputs("'></i>", r->out);
    }
    fputs("</template>\n", r->out);
}

static void put_axis(FILE *out, const char *key, const struct chart_axis *axis)
{
    static const char *const units[] = { [UNIT_COUNT] = "count",
                                         [UNIT_RATE] = "rate",
                                         [UNIT_PERCENT] = "percent",
                                         [UNIT_TIME] = "time" };

    fprintf(out, ",\"%s\":{\"title\":\"%s\",\"unit\":\"%s\",\"log\":%d}", key, axis->title,
            units[axis->unit] ? units[axis->unit] : "number", axis->logarithmic);
}

/* Each owner keeps an equal share of the rows, chosen by a hash, with a weight for those left out.
 */
static void put_rows(const struct report *r, const struct live_panel *panel)
{
    int64_t count = 0;

    db_run(r->db,
           "CREATE OR REPLACE TABLE panel AS SELECT id, s::BIGINT AS s, x::DOUBLE AS x, v::DOUBLE "
           "AS v "
           "FROM (%s) t(a, m, s, x, v) JOIN owners ON app IS NOT DISTINCT FROM a AND mount = m "
           "WHERE isfinite(v::DOUBLE)",
           panel->sql);
    bool keeps_all = strcmp(panel->reduce, "load") == 0 ||
                     db_value(r->db, "SELECT count(*) FROM panel") <= MOST_ROWS;
    double each = fmax(MOST_ROWS / fmax(db_value(r->db, "SELECT count(DISTINCT id) FROM panel"), 1),
                       FEWEST_OF_AN_OWNER);

    fputs(",\"rows\":[", r->out);
    for (struct rows *rows =
             db_query(r->db,
                      "WITH sizes AS (SELECT id, count(*) AS n FROM panel GROUP BY id) "
                      "SELECT id, s, x, v, n / count(*) OVER (PARTITION BY id) FROM panel JOIN "
                      "sizes USING (id) "
                      "WHERE %d OR hash(s, x, v) %% n < %.0f ORDER BY ALL",
                      keeps_all, each);
         rows_next(rows);) {
        fprintf(r->out, "%s[%d,%d,%.0f,%.4g", count++ ? "," : "", (int)rows_number(rows, 0),
                (int)rows_number(rows, 1), rows_real(rows, 2), rows_real(rows, 3));
        fprintf(r->out, rows_real(rows, 4) == 1 ? "]" : ",%.4g]", rows_real(rows, 4));
    }
    putc(']', r->out);
}

/* Each incident, with the owners that it hit. */
static void put_bands(const struct report *r, const struct chart *chart)
{
    int64_t count = 0;

    fputs(",\"bands\":[", r->out);
    WEIR_EACH (band, &chart->bands)
        for (struct rows *rows =
                 db_query(r->db,
                          "SELECT string_agg(id, ',') FROM victims JOIN owners USING (app, mount) "
                          "WHERE epoch(start_time) = %.0f HAVING count(*) > 0",
                          band->from);
             rows_next(rows);)
            fprintf(r->out, "%s[%.0f,%.0f,%s]", count++ ? "," : "", band->from, band->to,
                    rows_text(rows, 0));
    putc(']', r->out);
}

/* No name of a user's is among the texts: the script finds those by the owners. */
void report_put_live(const struct report *r, const struct chart *charts,
                     const struct live_panel *panels, int count)
{
    fputs("<script type='application/json'>", r->out);
    for (int i = 0; i < count; i++) {
        const struct live_panel *p = &panels[i];
        const struct chart *c = &charts[i];

        fprintf(r->out,
                "%s{\"reduce\":\"%s\",\"by\":\"%s\",\"from\":%.0f,\"to\":%.0f,\"step\":%.0f",
                i ? "," : "[", p->reduce, p->by ? p->by : "", p->from, p->to, p->step);
        put_axis(r->out, "x", &c->x);
        put_axis(r->out, "y", &c->y);
        fprintf(r->out, ",\"series\":[\"%s\",\"%s\"],\"categories\":[",
                p->series[0] ? p->series[0] : "", p->series[1] ? p->series[1] : "");
        for (int k = 0;
             k < CHART_CATEGORIES && *c->categories[k] && !(p->by && strcmp(p->by, "app") == 0);
             k++)
            fprintf(r->out, "%s\"%s\"", k ? "," : "", c->categories[k]);
        putc(']', r->out);
        put_bands(r, c);
        put_rows(r, p);
        putc('}', r->out);
    }
    fputs("]</script>", r->out);
}
