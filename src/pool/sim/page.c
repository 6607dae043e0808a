/* A comparison as a page that needs no other file. */
#include "chart/page.h"
#include "chart/chart.h"
#include "pool/sim/tables.h"

#define FAIR_P99_RATIO 1.15

/* Of the latency tenants, or of all if there is none. */
static double slowest_seconds(const struct outcome *outcome, bool p999)
{
    int64_t slowest_ns[TENANT_BANDWIDTH + 1] = { 0 };

    for (int i = 0; i < outcome->tenant_count; i++) {
        const struct tenant_outcome *t = &outcome->tenants[i];

        slowest_ns[t->tenant.kind] =
            max64(slowest_ns[t->tenant.kind], p999 ? t->p999_ns : t->p99_ns);
    }
    return (double)slowest_ns[slowest_ns[TENANT_LATENCY] ? TENANT_LATENCY : TENANT_BANDWIDTH] / 1e9;
}

static void put_figure(FILE *out, const struct comparison *c, bool p999)
{
    const char *title = p999 ? "Utilisation against P99.9" : "Utilisation against P99";
    struct chart chart = {
        CHART_DOTS,
        { p999 ? "P99.9 latency (simulated)" : "P99 latency (simulated)", UNIT_SECONDS, true },
        .y = { "Utilisation", UNIT_PERCENT, false },
    };

    WEIR_EACH (entrant, &c->entrants)
        *weir_push(&chart.marks) = (struct chart_mark){ entrant->outcome == c->isolated,
                                                        slowest_seconds(entrant->outcome, p999),
                                                        100 * entrant->outcome->utilization,
                                                        .label = entrant->policy->name };
    fprintf(out,
            "<figure><figcaption>%s<span>Of the slowest latency tenant, if there is one. Up and "
            "to the left is better.</span></figcaption>",
            title);
    chart_put_svg(out, title, &chart, 1, false, false);
    fputs("</figure>", out);
    chart_release(&chart);
}

static void put_table(FILE *out, const struct table *table)
{
    fprintf(out,
            "<section><h3>%s</h3><div class='note'>Simulated; %s.</div><div class='table'><table>"
            "<thead><tr>",
            table->title, table->note);
    for (const struct cell *cell = table->cells.at; cell < table->cells.at + table->columns; cell++)
        fprintf(out, "<th%s>%s", cell->unit == UNIT_TEXT ? "" : " class='number'", cell->heading);
    fputs("<tbody>", out);
    WEIR_EACH (cell, &table->cells) {
        if ((cell - table->cells.at) % table->columns == 0)
            fputs("\n<tr>", out);
        if (cell->unit == UNIT_TEXT)
            fputs("<td>", out);
        else
            fprintf(out, "<td data-value='%g'>", isfinite(cell->value) ? cell->value : -1);
        page_put_text(out, cell->text);
    }
    fputs("</table></div></section>\n", out);
}

static void put_verdict(FILE *out, const struct comparison *c)
{
    const struct entrant *best = NULL;

    WEIR_EACH (entrant, &c->entrants)
        if (entrant->outcome != c->isolated &&
            outcome_worst_p99_ratio(entrant->outcome, c->isolated) <= FAIR_P99_RATIO &&
            (!best || entrant->outcome->utilization > best->outcome->utilization))
            best = entrant;
    if (best)
        fprintf(out,
                "The policy %s does best: %.2f times the utilisation of isolated channels, at %.2f "
                "times their P99.",
                best->policy->name, best->outcome->utilization / c->isolated->utilization,
                outcome_worst_p99_ratio(best->outcome, c->isolated));
    else
        fprintf(
            out,
            "No policy that shares channels kept the P99 within %.2f times that of isolated ones.",
            FAIR_P99_RATIO);
}

void comparison_print_page(const struct comparison *comparison, FILE *out)
{
    char *caption = tables_caption(comparison);
    struct table tables[TABLES];

    page_begin(out, "weir pool on simulated flash", NULL);
    fputs("<p class='banner'><b>Simulated. ", out);
    put_verdict(out, comparison);
    fprintf(out,
            "</b> Only policies with a P99 within %.2f times count. No figure here is a "
            "measurement of a drive. %s</p>\n<div class='figures'>",
            FAIR_P99_RATIO, caption);
    put_figure(out, comparison, false);
    put_figure(out, comparison, true);
    fputs("</div>\n", out);
    tables_make(comparison, tables);
    for (int i = 0; i < TABLES; i++)
        put_table(out, &tables[i]);
    page_end(out);
    tables_release(tables);
    free(caption);
}
