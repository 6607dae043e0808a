/* Usage: calibrate [--fit] SWEEP.CSV
 *
 * Sets the simulator against a sweep of real clients over the RPC knobs, such as queues.csv, and
 * prints the median relative error of the throughput as JSON. Every third workload is held out.
 * --fit searches for the client's costs on the others.
 */
#include "common/fail.h"
#include "common/load.h"
#include "common/units.h"
#include "document/document.h"
#include "tune/simulated/cluster.h"

#define WARM_UP_NS (6 * SECOND_NS)
#define WINDOW_NS (6 * SECOND_NS)

static const struct {
    const char *name;
    int clients;
    struct server_model model;
} SERVERS[] = {
    { "far", 1, { 20000, 100, 20, .mb_per_s = 100 } },
    { "disk", 1, { 1000, 3000, 500, .mb_per_s = 50 } },
    { "long", 1, { 500000, 100, 20, .mb_per_s = 100 } },
    { "crowded", 8, { 500, 100, 0, .mb_per_s = 50, .seek_us = 8000 } },
};

struct cell {
    struct scenario scenario;
    char name[80];
    int workload;
    double rate;
};

typedef WEIR_ARRAY(struct cell) cell_list;

static bool take_cell(char *line, struct cell *cell)
{
    enum {
        SERVER,
        PATTERN,
        REQUEST,
        DIRECT,
        THREADS,
        FILES,
        DIRTY,
        PAGES,
        IN_FLIGHT,
        WINDOW,
        RATE,
        FIELDS
    };
    char *fields[FIELDS];
    int64_t numbers[FIELDS] = { 0 };

    for (int i = 0; i < FIELDS; i++) {
        if (!(fields[i] = strsep(&line, ",")))
            return false;
        weir_size_parse(fields[i], &numbers[i]);
    }
    struct workload w = { strstr(fields[PATTERN], "write") ? WAY_WRITE : WAY_READ,
                          strstr(fields[PATTERN], "rand"),
                          numbers[DIRECT],
                          numbers[REQUEST],
                          (int)numbers[THREADS],
                          numbers[FILES] == 1 };

    cell->scenario = (struct scenario){
        "sweep", .osts = 1, .osts_per_client = 1,
        .defaults = { { numbers[PAGES], numbers[IN_FLIGHT], numbers[DIRTY], 256, 64 } },
        .jobs = { { 1, 1, .phases = { { w, .bytes = INT64_MAX / 2 } } } }
    };
    for (int i = 0; i < WEIR_COUNT_OF(SERVERS); i++)
        if (strcmp(fields[SERVER], SERVERS[i].name) == 0) {
            cell->scenario.server = SERVERS[i].model;
            cell->scenario.jobs->clients = SERVERS[i].clients;
        }
    snprintf(cell->name, sizeof(cell->name), "%.8s-%s", fields[SERVER], workload_name(&w).text);
    cell->rate = 1e6 * strtod(fields[RATE], NULL);
    return cell->scenario.server.mb_per_s > 0 && cell->rate > 0;
}

static cell_list take_cells(char *text)
{
    cell_list cells = { 0 };
    struct cell cell, last = { .workload = -1 };

    for (char *line; (line = strsep(&text, "\n"));)
        if (take_cell(line, &cell)) {
            cell.workload = last.workload + (strcmp(cell.name, last.name) != 0);
            *weir_push(&cells) = last = cell;
        }
    return cells;
}

static double error_of(const struct cell *cell, const struct client_costs *costs)
{
    struct regime regime = { .config.policy = POLICY_NONE,
                             .start = cell->scenario.defaults,
                             .costs = costs };
    struct cluster *cluster = cluster_create(&cell->scenario, &regime);
    double bytes[2];

    for (int i = 0; i < 2; i++) {
        cluster_advance(cluster, WARM_UP_NS + i * WINDOW_NS);
        struct traffic sum = cluster_traffic(cluster);

        bytes[i] = traffic_rate(&sum) * sum.seconds;
    }
    cluster_destroy(cluster);
    return fabs((bytes[1] - bytes[0]) * SECOND_NS / WINDOW_NS / cell->rate - 1);
}

static bool is_held_out(const struct cell *cell)
{
    return cell->workload % 3 == 2;
}

static double mean_error(const cell_list *cells, const struct client_costs *costs)
{
    double sum = 0, count = 0;

    WEIR_EACH (cell, cells)
        if (!is_held_out(cell)) {
            sum += error_of(cell, costs);
            count++;
        }
    return sum / fmax(count, 1);
}

static struct client_costs fit(const cell_list *cells)
{
    struct client_costs costs = { 16, 1, 128, 1 };
    double *const values[] = { &costs.call_us, &costs.call_ns_per_byte, &costs.rpc_us,
                               &costs.rpc_ns_per_byte };
    double least = mean_error(cells, &costs);

    for (int round = 0; round < 8; round++)
        for (int i = 0; i < 2 * WEIR_COUNT_OF(values); i++) {
            double step = round < 5 ? 2 : 1.25, old = *values[i / 2];

            *values[i / 2] = i % 2 ? old / step : old * step;
            double error = mean_error(cells, &costs);

            *values[i / 2] = error < least ? *values[i / 2] : old;
            least = fmin(least, error);
        }
    return costs;
}

enum part {
    FITTED,
    HELD_OUT,
    ALL
};

static json_t *summarise(const cell_list *cells, const struct client_costs *costs, enum part part)
{
    WEIR_ARRAY(double) errors = { 0 };
    json_t *worst = json_object(), *summary = json_object();

    WEIR_EACH (cell, cells)
        if (part == ALL || is_held_out(cell) == (part == HELD_OUT)) {
            double error = *weir_push(&errors) = error_of(cell, costs);

            if (error >= json_number_value(json_object_get(worst, cell->name)))
                json_object_set_new(worst, cell->name, json_real(error));
        }
    weir_sort(&errors, weir_compare_doubles);
    json_object_set_new(summary, "worst", worst);
    if (errors.at)
        json_object_update_new(summary,
                               json_pack("{sf sf}", "median", errors.at[errors.count / 2],
                                         "ninth_decile", errors.at[errors.count * 9 / 10]));
    free(errors.at);
    return summary;
}

int main(int argc, char **argv)
{
    bool fits = argc == 3 && strcmp(argv[1], "--fit") == 0;
    struct weir_error err = { "usage: calibrate [--fit] SWEEP.CSV" };
    char *text;

    if (argc != 2 + fits || weir_load_text(argv[argc - 1], MIB, &text, &err) < 0) {
        weir_warn("%s", err.text);
        return EXIT_FAILURE;
    }
    cell_list cells = take_cells(text);
    struct client_costs costs = fits ? fit(&cells) : CALIBRATED_COSTS;

    document_print(stdout, json_pack("{s[ffff] so so so}", "costs", costs.call_us,
                                     costs.call_ns_per_byte, costs.rpc_us, costs.rpc_ns_per_byte,
                                     "fitted", summarise(&cells, &costs, FITTED), "held_out",
                                     summarise(&cells, &costs, HELD_OUT), "all",
                                     summarise(&cells, &costs, ALL)));
    free(cells.at);
    free(text);
    return 0;
}
