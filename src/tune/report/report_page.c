#include <math.h>

#include "chart/chart.h"
#include "chart/page.h"
#include "common/replace.h"
#include "tune/report/report.h"

enum {
    MOST_DOTS = 2000
};

static const struct chart_axis RATIO_AXIS = { "Tuned over untuned", UNIT_FACTOR, true };

static void put_figure(FILE *out, const char *title, struct chart *chart, double from, double to)
{
    *weir_push(&chart->levels) = (struct chart_stretch){ from, to, 1 };
    fprintf(out, "<figure><figcaption>%s</figcaption>", title);
    chart_put_svg(out, title, chart, 1, false, false);
    fputs("</figure>", out);
    chart_release(chart);
}

static void put_gains(FILE *out, const struct report *report, int series)
{
    struct chart chart = { CHART_INTERVALS, .y = RATIO_AXIS };

    WEIR_EACH (g, &report->gains) {
        int place = (int)chart.marks.count;

        if (g->series != series)
            continue;
        snprintf(chart.categories[place], sizeof(*chart.categories), "%s",
                 report_work_name(g->kind));
        *weir_push(&chart.marks) = (struct chart_mark){
            g->verdict == VERDICT_LOSS ? 2 : 0, place, g->rate, (double)g->pairs,
            .spread = { fmin(g->low, g->rate), g->rate, g->rate, fmax(g->high, g->rate) }
        };
    }
    put_figure(out, "Throughput, with its confidence interval", &chart, -1,
               (double)chart.marks.count);
}

static void put_pairs(FILE *out, const struct report *report, const struct gain *headline)
{
    struct chart chart = { CHART_DOTS,
                           { "Hours since the first pair", UNIT_NUMBER, false },
                           .y = RATIO_AXIS };
    int64_t step = 1 + headline->pairs / MOST_DOTS, seen = 0;
    double first = INFINITY;

    WEIR_EACH (pair, &report->experiment->pairs)
        first = fmin(first, pair->start_seconds);
    WEIR_EACH (pair, &report->experiment->pairs) {
        struct contrast c = gain_contrast(pair, ALL_WORK);

        if (pair->series == headline->series && seen++ % step == 0)
            *weir_push(&chart.marks) =
                (struct chart_mark){ .x = (pair->start_seconds - first) / 3600,
                                     .y = exp(c.log_rate / c.weight) };
    }
    put_figure(out, step > 1 ? "A sample of the pairs of periods" : "Each pair of periods", &chart,
               -INFINITY, INFINITY);
}

static void put_number(FILE *out, double value, const char *text)
{
    fprintf(out, "<td data-value='%g'>%s", isnan(value) ? 0 : value, text);
}

static void put_table(FILE *out, const struct report *report)
{
    fputs("<section><h3>By file system and kind of work</h3><div class='note'>", out);
    fputs(REPORT_METHOD
          "</div><div class='table'><table><thead><tr><th>File system<th>Work"
          "<th class='number'>Clients<th class='number'>Pairs<th class='number'>I/O time"
          "<th class='number'>Throughput<th class='number'>Interval<th class='number'>RPC "
          "latency<tbody>",
          out);
    WEIR_EACH (g, &report->gains) {
        double clients = (double)report->experiment->series.at[g->series].clients;

        fputs("<tr><td>", out);
        page_put_text(out, report_name(report, g->series).text);
        fprintf(out, "<td>%s", report_work_name(g->kind));
        put_number(out, clients, CHART_COUNT(clients));
        put_number(out, (double)g->pairs, CHART_COUNT(g->pairs));
        put_number(out, g->seconds, CHART_TEXT(UNIT_SECONDS, g->seconds));
        put_number(out, g->rate, report_change(g->rate).text);
        put_number(out, g->low, report_interval(g).text);
        put_number(out, g->latency, report_change(g->latency).text);
    }
    fputs("</table></div></section>\n", out);
}

int report_write_page(const struct report *report, const char *path, struct weir_error *err)
{
    struct weir_replacement file;
    int rc = weir_replace_begin_public(&file, path, err);

    if (rc < 0)
        return rc;
    FILE *out = file.stream;

    page_begin(out, "What weir tune gained", NULL);
    WEIR_EACH (g, &report->gains)
        if (report_is_headline(report, g)) {
            fputs("<p class='banner'>", out);
            page_put_text(out, report_verdict(report, g).text);
            fputs("</p>\n", out);
        }
    put_table(out, report);
    WEIR_EACH (g, &report->gains)
        if (report_is_headline(report, g) && g->pairs > 0) {
            fputs("<h2>", out);
            page_put_text(out, report_name(report, g->series).text);
            fputs("</h2><div class='figures'>", out);
            put_gains(out, report, g->series);
            put_pairs(out, report, g);
            fputs("</div>\n", out);
        }
    page_end(out);
    return weir_replace_commit(&file, false, err);
}
