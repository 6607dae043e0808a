
#include "chart/page.h"
#include "chart/chart.h"
#include "common/replace.h"
#include "tune/simulated/results.h"

enum {
    MOST_POINTS = 240
};

static const char *const TITLES[CONTENDERS] = { "Default", "Fixed 32", "Best fixed", "DIAL",
                                                "Weir" };

/* The last is drawn on top. */
static const enum contender DRAWN[CHART_SERIES] = { CONTENDER_DEFAULT, CONTENDER_DIAL,
                                                    CONTENDER_WEIR };

static void put_verdict(FILE *out, const struct comparison *comparison)
{
    const struct comparison_row *worst = results_worst(comparison);

    fprintf(out,
            "<p class='banner'><b>Simulated. Weir has %.2f of the best fixed setting's throughput, "
            "where the default has %.2f and DIAL %.2f.</b> These are geometric means of %d "
            "scenario%s. At worst Weir has %.2f of the default's, in <a href='#%s'>%s</a>. No "
            "figure here is a measurement of Lustre.</p>\n",
            results_geometric_mean(comparison, CONTENDER_WEIR),
            results_geometric_mean(comparison, CONTENDER_DEFAULT),
            results_geometric_mean(comparison, CONTENDER_DIAL), (int)comparison->rows.count,
            comparison->rows.count == 1 ? "" : "s", results_over_default(worst, CONTENDER_WEIR),
            worst->scenario.name, worst->scenario.name);
}

static void put_table(FILE *out, const struct comparison *comparison)
{
    fputs("<section><h3>Throughput</h3><div class='note'>Of all clients, while any does I/O.</div>"
          "<div class='table'><table><thead><tr><th>Scenario",
          out);
    for (int who = 0; who < CONTENDERS; who++)
        fprintf(out, "<th class='number'>%s", TITLES[who]);
    fputs("<th class='number'>Latency, fixed 32<th class='number'>Latency, Weir<tbody>", out);
    WEIR_EACH (row, &comparison->rows) {
        fprintf(out, "<tr><td><a href='#%s'>%s</a>", row->scenario.name, row->scenario.name);
        for (int who = 0; who < CONTENDERS; who++)
            page_put_cell(out, UNIT_RATE, row->outcomes[who].rate);
        page_put_cell(out, UNIT_SECONDS, row->outcomes[CONTENDER_FIXED_32].latency_seconds);
        page_put_cell(out, UNIT_SECONDS, row->outcomes[CONTENDER_WEIR].latency_seconds);
    }
    fputs("</table></div></section>\n", out);
}

/* A long run is thinned: rates to their mean, settings to the last. */
static void add_marks(struct chart *charts, int series, const struct outcome *outcome, int64_t step)
{
    double rate = 0;

    for (int64_t at = 0; at + 1 < outcome->moments.count; at++) {
        const struct moment *m = &outcome->moments.at[at];
        double values[] = { rate += m->rate / (double)step, m->in_flight, m->rpc_bytes,
                            m->cache_bytes };

        if ((at + 1) % step != 0)
            continue;
        for (int i = 0; i < WEIR_COUNT_OF(values); i++)
            if (!isnan(values[i]))
                *weir_push(&charts[i].marks) =
                    (struct chart_mark){ series, (double)(at + 1 - step), .y = values[i] };
        rate = 0;
    }
}

static void put_figures(FILE *out, const struct comparison_row *row)
{
    const struct chart_axis axes[] = { { "Throughput", UNIT_RATE, false },
                                       { "max_rpcs_in_flight", UNIT_NUMBER, true },
                                       { "Largest RPC", UNIT_BYTES, true },
                                       { "Dirty limit or readahead", UNIT_BYTES, true } };
    struct chart charts[WEIR_COUNT_OF(axes)];
    int64_t step = 1 + row->outcomes[CONTENDER_DEFAULT].moments.count / MOST_POINTS;
    const char *name = row->scenario.name;

    for (int i = 0; i < WEIR_COUNT_OF(axes); i++)
        charts[i] = (struct chart){ CHART_TIMELINE,
                                    { "Seconds (simulated)", UNIT_NUMBER, false },
                                    .y = axes[i] };
    for (int series = 0; series < CHART_SERIES; series++) {
        charts->series[series] = TITLES[DRAWN[series]];
        add_marks(charts, series, &row->outcomes[DRAWN[series]], step);
    }
    fprintf(out, "<h3 id='%s'>%s</h3><div class='note'>%s</div><div class='figures'>", name, name,
            row->scenario.summary);
    for (int i = 0; i < WEIR_COUNT_OF(axes); i++) {
        fputs("<figure>", out);
        chart_put_svg(out, axes[i].title, &charts[i], 1, false, false);
        fputs("</figure>", out);
        chart_release(&charts[i]);
    }
    fputs("</div>\n", out);
}

int results_write_page(const struct comparison *comparison, const char *path,
                       struct weir_error *err)
{
    struct weir_replacement file;
    int rc = weir_replace_begin_public(&file, path, err);

    if (rc < 0)
        return rc;
    page_begin(file.stream, "weir tune on a simulated Lustre", NULL);
    put_verdict(file.stream, comparison);
    put_table(file.stream, comparison);
    fputs("<h2>Over time</h2><p class='note'>Settings are means over the busy OSCs.</p>\n",
          file.stream);
    WEIR_EACH (row, &comparison->rows)
        put_figures(file.stream, row);
    page_end(file.stream);
    return weir_replace_commit(&file, false, err);
}
