/* The data that the page's script filters and draws. */
#include <math.h>

#include "chart/page.h"
#include "common/units.h"
#include "logs/report/parts.h"

enum {
    MOST_ROWS = 6000, /* of a panel, roughly */
    FEWEST_OF_AN_OWNER = 4
};

void report_put_owners(const struct report *r)
{
    fputs("<template id='owners'>", r->out);
    WEIR_EACH (owner, &r->owners.all) {
        if (owner->id < 0)
            continue;
        fputs("<i data-user='", r->out);
        page_put_text(r->out, owner->user);
        fputs("' data-app='", r->out);
        page_put_text(r->out, owner->app);
        fputs("' data-mount='", r->out);
        page_put_text(r->out, owner->mount);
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

static void fetch_rows(const struct report *r, struct live_panel *panel)
{
    for (struct rows *rows = db_query(
             r->db, "SELECT a, m, s::BIGINT, x::DOUBLE, v::DOUBLE FROM (%s) t(a, m, s, x, v)",
             panel->sql);
         rows_next(rows);) {
        struct live_row row = { (int)owners_id(&r->owners, rows_text(rows, 0), rows_text(rows, 1)),
                                (int)rows_number(rows, 2), rows_real(rows, 3), rows_real(rows, 4) };

        if (row.owner >= 0 && isfinite(row.x) && isfinite(row.value))
            *weir_push(&panel->rows) = row;
    }
}

static int by_owner(const void *a, const void *b)
{
    const struct live_row *x = a, *y = b;

    return x->owner != y->owner     ? weir_order(x->owner, y->owner)
           : x->series != y->series ? weir_order(x->series, y->series)
           : x->x != y->x           ? weir_order(x->x, y->x)
                                    : weir_order(x->value, y->value);
}

/* Each owner keeps an equal share of the rows, at even steps, with a weight for those left out. */
static void put_rows(const struct report *r, struct live_panel panel)
{
    int64_t owners = 0, written = 0;

    if (panel.sql)
        fetch_rows(r, &panel);
    weir_sort(&panel.rows, by_owner);
    const struct live_row *rows = panel.rows.at;

    WEIR_EACH (row, &panel.rows)
        owners += row == rows || row->owner != row[-1].owner;
    int64_t each = !panel.sql || panel.rows.count <= MOST_ROWS
                       ? INT64_MAX
                       : max64(MOST_ROWS / max64(owners, 1), FEWEST_OF_AN_OWNER);

    fputs(",\"rows\":[", r->out);
    for (int64_t first = 0, count; first < panel.rows.count; first += count) {
        for (count = 1;
             first + count < panel.rows.count && rows[first + count].owner == rows[first].owner;)
            count++;
        for (int64_t kept = min64(count, each), i = 0; i < kept; i++) {
            const struct live_row *row = &rows[first + (2 * i + 1) * count / (2 * kept)];

            fprintf(r->out, "%s[%d,%d,%.0f,%.4g", written++ ? "," : "", row->owner, row->series,
                    row->x, row->value);
            fprintf(r->out, kept == count ? "]" : ",%.4g]", (double)count / (double)kept);
        }
    }
    putc(']', r->out);
    if (panel.sql)
        free(panel.rows.at);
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
        put_rows(r, *p);
        putc('}', r->out);
    }
    fputs("]</script>", r->out);
}
