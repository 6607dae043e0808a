#include "tune/simulated/results.h"

#include <inttypes.h>

#include "chart/format.h"
#include "document/document.h"
#include "tune/setting_json.h"

double results_geometric_mean(const struct comparison *comparison, enum contender who)
{
    double sum = 0;

    WEIR_EACH (row, &comparison->rows)
        sum += log(row->outcomes[who].rate / row->outcomes[CONTENDER_BEST_STATIC].rate);
    return exp(sum / (double)comparison->rows.count);
}

double results_over_default(const struct comparison_row *row, enum contender who)
{
    return row->outcomes[who].rate / row->outcomes[CONTENDER_DEFAULT].rate;
}

const struct comparison_row *results_worst(const struct comparison *comparison)
{
    const struct comparison_row *worst = comparison->rows.at;

    WEIR_EACH (row, &comparison->rows)
        if (results_over_default(row, CONTENDER_WEIR) < results_over_default(worst, CONTENDER_WEIR))
            worst = row;
    return worst;
}

static json_t *describe_row(const struct comparison_row *row)
{
    json_t *best = setting_json(&row->best), *latency = json_object(), *fairness = json_object();
    json_t *fields = json_pack("{ss}", "name", row->scenario.name);

    for (int who = 0; who < CONTENDERS; who++) {
        const struct outcome *o = &row->outcomes[who];

        json_object_set_new(fields, contender_names[who], json_integer(llround(o->rate)));
        json_object_set_new(latency, contender_names[who], document_real(o->latency_seconds));
        json_object_set_new(fairness, contender_names[who], document_real(o->fairness));
    }
    json_object_update_new(fields, json_pack("{so so so ss}", "best_setting", best,
                                             "latency_seconds", latency, "fairness", fairness,
                                             "summary", row->scenario.summary));
    return fields;
}

static void print_json(const struct comparison *comparison)
{
    json_t *list = json_array();

    WEIR_EACH (row, &comparison->rows)
        json_array_append_new(list, describe_row(row));
    document_print(stdout, json_pack("{sb so}", "simulated", true, "scenarios", list));
}

static void print_row(const struct comparison_row *row)
{
    const struct outcome *o = row->outcomes;

    printf("%-23s %12s", row->scenario.name, CHART_TEXT(UNIT_RATE, o[CONTENDER_DEFAULT].rate));
    for (int who = CONTENDER_FIXED_32; who < CONTENDERS; who++)
        printf(" %8.2f", results_over_default(row, who));
    printf(" %8.2f  %" PRId64 " x %" PRId64,
           o[CONTENDER_WEIR].latency_seconds / o[CONTENDER_FIXED_32].latency_seconds,
           row->best.of[KNOB_PAGES], row->best.of[KNOB_IN_FLIGHT]);
    if (row->best.of[KNOB_DIRTY] != row->scenario.defaults.of[KNOB_DIRTY])
        printf(", dirty %" PRId64, row->best.of[KNOB_DIRTY]);
    if (row->best.of[KNOB_FILE_READ_AHEAD] != row->scenario.defaults.of[KNOB_FILE_READ_AHEAD])
        printf(", ahead %" PRId64, row->best.of[KNOB_FILE_READ_AHEAD]);
    putchar('\n');
}

void results_print(const struct comparison *comparison, bool json)
{
    if (json) {
        print_json(comparison);
        return;
    }
    puts(
        "Simulated. Throughput is over the default's; LATENCY is weir's RPC latency over "
        "fixed 32's.\n"
        "FIXED 32 keeps 32 RPCs in flight, BEST is the best fixed setting (pages an RPC x RPCs in\n"
        "flight, and MiB), and DIAL the published policy.");
    printf("\n%-23s %12s %8s %8s %8s %8s %8s  %s\n", "SCENARIO", "DEFAULT", "FIXED 32", "BEST",
           "DIAL", "WEIR", "LATENCY", "BEST IS");
    WEIR_EACH (row, &comparison->rows)
        print_row(row);
    printf("%-23s", "geometric mean, of best");
    for (int who = 0; who < CONTENDERS; who++)
        printf(" %*.3f", who ? 8 : 12, results_geometric_mean(comparison, who));
    putchar('\n');
}
