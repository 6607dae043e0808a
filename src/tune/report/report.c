#include "tune/report/report.h"

#include <math.h>

#include "chart/format.h"
#include "common/text.h"
#include "common/units.h"
#include "document/document.h"

static const char *const VERDICT_NAMES[VERDICTS] = { "too_few_pairs", "no_clear_change", "gain",
                                                     "loss" };

struct report_text report_name(const struct report *report, int series)
{
    const struct series *s = &report->experiment->series.at[series];
    struct report_text name;

    snprintf(name.text, sizeof(name.text), "%s%s", s->name.text, s->dry_run ? " (dry run)" : "");
    weir_text_defuse(name.text);
    return name;
}

const char *report_work_name(int kind)
{
    static const char *const names[] = { "small reads",  "large reads", "small writes",
                                         "large writes", "metadata",    "all work" };

    return names[kind];
}

struct report_text report_change(double ratio)
{
    struct report_text change = { "-" };
    double percent = 100 * (ratio - 1);

    if (isfinite(ratio))
        snprintf(change.text, sizeof(change.text), "%+.*f%%", fabs(percent) < 9.95, percent);
    return change;
}

struct report_text report_interval(const struct gain *gain)
{
    struct report_text interval = { "-" };

    if (gain->verdict != VERDICT_TOO_FEW)
        snprintf(interval.text, sizeof(interval.text), "%.30s to %.30s",
                 report_change(gain->low).text, report_change(gain->high).text);
    return interval;
}

static void name_losses(const struct report *report, const struct gain *headline,
                        struct report_text *verdict)
{
    WEIR_EACH (g, &report->gains) {
        size_t length = strlen(verdict->text);

        if (g->series == headline->series && g != headline && g->verdict == VERDICT_LOSS)
            snprintf(verdict->text + length, sizeof(verdict->text) - length,
                     " It slowed %s: %.30s.", report_work_name(g->kind),
                     report_change(g->rate).text);
    }
}

struct report_text report_verdict(const struct report *report, const struct gain *gain)
{
    const struct series *series = &report->experiment->series.at[gain->series];
    struct report_text name = report_name(report, gain->series), verdict;
    int needed = gain_pairs_needed(report->gains.count);

    if (gain->pairs == 0 && series->periods > 2 * series->clients * needed)
        snprintf(verdict.text, sizeof(verdict.text),
                 "On %.120s no job did the same kind of work in both periods of a pair. Choose "
                 "shorter periods.",
                 name.text);
    else if (gain->verdict == VERDICT_TOO_FEW)
        snprintf(verdict.text, sizeof(verdict.text),
                 "On %.120s it is too early to tell: a verdict takes %d pairs of periods with I/O "
                 "in both, and there are %d.",
                 name.text, needed, (int)gain->pairs);
    else
        snprintf(verdict.text, sizeof(verdict.text), "On %.120s tuning %s: %.30s (%.70s).",
                 name.text,
                 gain->verdict == VERDICT_GAIN   ? "raised the throughput"
                 : gain->verdict == VERDICT_LOSS ? "lowered the throughput"
                                                 : "made no clear difference",
                 report_change(gain->rate).text, report_interval(gain).text);
    name_losses(report, gain, &verdict);
    return verdict;
}

bool report_is_headline(const struct report *report, const struct gain *gain)
{
    return gain == report->gains.at || gain[-1].series != gain->series;
}

static void print_json(const struct report *report)
{
    json_t *rows = json_array();

    WEIR_EACH (g, &report->gains) {
        const struct series *s = &report->experiment->series.at[g->series];

        json_array_append_new(
            rows,
            json_pack("{ss? sb ss sI sI sf so so so so ss}", "filesystem", s->name.text, "dry_run",
                      s->dry_run, "work", g->kind == ALL_WORK ? "all" : work_kind_names[g->kind],
                      "clients", (json_int_t)s->clients, "pairs", (json_int_t)g->pairs, "seconds",
                      g->seconds, "gain", document_real(g->rate - 1), "low",
                      document_real(g->low - 1), "high", document_real(g->high - 1),
                      "latency_change", document_real(g->latency - 1), "verdict",
                      VERDICT_NAMES[g->verdict]));
    }
    document_print(stdout, json_pack("{sf sI so}", "confidence", GAIN_CONFIDENCE, "periods",
                                     (json_int_t)report->experiment->periods, "gains", rows));
}

void report_print(const struct report *report, bool json)
{
    int width = (int)strlen("FILE SYSTEM");

    if (json) {
        print_json(report);
        return;
    }
    WEIR_EACH (g, &report->gains) {
        width = (int)max64(width, (int64_t)strlen(report_name(report, g->series).text));
        if (report_is_headline(report, g))
            puts(report_verdict(report, g).text);
    }
    printf("\n%-*s  %-12s %7s %6s %9s %10s  %-16s %7s\n", width, "FILE SYSTEM", "WORK", "CLIENTS",
           "PAIRS", "I/O TIME", "THROUGHPUT", "INTERVAL", "LATENCY");
    WEIR_EACH (g, &report->gains)
        printf("%-*s  %-12s %7s %6s %9s %10s  %-16s %7s\n", width,
               report_name(report, g->series).text, report_work_name(g->kind),
               CHART_COUNT(report->experiment->series.at[g->series].clients), CHART_COUNT(g->pairs),
               CHART_TEXT(UNIT_SECONDS, g->seconds), report_change(g->rate).text,
               report_interval(g).text, report_change(g->latency).text);
    puts("\n" REPORT_METHOD);
}
