#include "tune/simulated/compare.h"

#include "common/units.h"
#include "sim/parallel_for.h"
#include "tune/simulated/mount.h"

/* A search goes on along a knob until a step is this much worse than the best so far. */
#define HOPELESS 1.1

const char *const contender_names[CONTENDERS] = { "default", "fixed_32", "best_static", "dial",
                                                  "weir" };

static struct moment moment_of(const struct cluster *c, double rate)
{
    struct moment sum = { 0 };
    double busy = 0;

    for (const struct client *client = c->clients; client < c->clients + c->client_count; client++)
        for (int i = 0; i < client->mount.osc_count; i++) {
            const struct osc *osc = &client->mount.oscs[i];

            if (osc->in_flight[WAY_READ] + osc->in_flight[WAY_WRITE] == 0)
                continue;
            busy++;
            sum.in_flight += (double)osc->setting.of[KNOB_IN_FLIGHT];
            sum.rpc_bytes += (double)(osc->setting.of[KNOB_PAGES] * SIM_PAGE_BYTES);
            sum.cache_bytes +=
                (double)(MIB * (osc->in_flight[WAY_WRITE]
                                    ? osc->setting.of[KNOB_DIRTY]
                                    : client->mount.setting.of[KNOB_FILE_READ_AHEAD]));
        }
    busy = busy ? busy : NAN;
    return (struct moment){ rate, sum.in_flight / busy, sum.rpc_bytes / busy,
                            sum.cache_bytes / busy };
}

/* One that is not done after `most_seconds` of I/O is given up, with a rate of 0. */
static struct outcome simulate(const struct comparison *comparison,
                               const struct comparison_row *row, int policy, struct setting start,
                               double most_seconds)
{
    struct regime regime = { comparison->config, comparison->model, .start = start,
                             .costs = &CALIBRATED_COSTS };

    regime.config.policy = policy;
    for (const struct job *job = row->scenario.jobs; job < row->scenario.jobs + MOST_JOBS; job++)
        if (job->untuned) /* its site would not say otherwise */
            regime.config.tuned_clients = SOME_CLIENTS;
    struct cluster *cluster = cluster_create(&row->scenario, &regime);
    struct outcome outcome = { 0 };
    struct traffic sum = { 0 };
    bool running = true;

    while (running && sum.seconds < most_seconds) {
        int64_t bytes = -sum.bytes[WAY_READ] - sum.bytes[WAY_WRITE];

        running = cluster_advance(cluster, (outcome.moments.count + 1) * SECOND_NS);
        sum = cluster_traffic(cluster);
        bytes += sum.bytes[WAY_READ] + sum.bytes[WAY_WRITE];
        *weir_push(&outcome.moments) = moment_of(cluster, (double)bytes);
    }
    outcome.rate = running ? 0 : traffic_rate(&sum);
    outcome.latency_seconds = traffic_latency(&sum);
    outcome.fairness = cluster->fairness;
    outcome.io_seconds = sum.seconds;
    cluster_destroy(cluster);
    return outcome;
}

/* As if written to the client, with what that does to max_dirty_mb. */
static struct setting with_knob(struct setting setting, enum node_file knob, int64_t value)
{
    int64_t *of = setting.of;

    of[knob] = value;
    mount_follow_write(&setting, knob);
    of[KNOB_READ_AHEAD] = max64(of[KNOB_READ_AHEAD], of[KNOB_FILE_READ_AHEAD]);
    return setting;
}

struct search {
    const struct comparison *comparison;
    struct comparison_row *row;
    WEIR_ARRAY(struct attempt {
        struct setting setting;
        double rate;
    })
    attempts;
};

static double rate_under(struct search *search, struct setting setting)
{
    struct outcome *best = &search->row->outcomes[CONTENDER_BEST_STATIC];

    WEIR_EACH (attempt, &search->attempts)
        if (setting_equal(&attempt->setting, &setting))
            return attempt->rate;
    struct outcome outcome = simulate(search->comparison, search->row, POLICY_NONE, setting,
                                      best->rate > 0 ? HOPELESS * best->io_seconds : INFINITY);
    bool wins = outcome.rate > best->rate;

    *weir_push(&search->attempts) = (struct attempt){ setting, outcome.rate };
    free(wins ? best->moments.at : outcome.moments.at);
    if (wins) {
        *best = outcome;
        search->row->best = setting;
    }
    return outcome.rate;
}

/* Halves and doubles one knob. Where two steps up change nothing, further ones will not. */
static void search_along(struct search *search, enum node_file knob)
{
    const struct setting from = search->row->best;
    int64_t lowest = knob == KNOB_PAGES       ? SIM_FEWEST_PAGES
                     : knob == KNOB_IN_FLIGHT ? 1
                                              : search->row->scenario.defaults.of[knob];
    int64_t highest = knob == KNOB_PAGES
                          ? SIM_MOST_PAGES
                          : knobs[knob <= KNOB_DIRTY ? DEVICE_OSC : DEVICE_MOUNT][knob].highest;

    for (int down = 0; down < 2; down++) {
        double rate = rate_under(search, from);
        int64_t value = from.of[knob];

        for (int flat = 0; rate > 0 && (flat < 2 || down);) {
            double last = rate;

            value = down ? value / 2 : value * 2;
            if (value < lowest || value > highest)
                break;
            rate = rate_under(search, with_knob(from, knob, value));
            flat = rate == last ? flat + 1 : 0;
        }
    }
}

static struct setting fixed_32(const struct comparison_row *row)
{
    return with_knob(row->scenario.defaults, KNOB_IN_FLIGHT, 32);
}

/* One knob at a time, until none has anything to give. It runs the two fixed contenders for
 * itself: theirs are other threads' tasks, and are never given up as hopeless. */
static void search_best(const struct comparison *comparison, struct comparison_row *row)
{
    static const enum node_file order[] = { KNOB_IN_FLIGHT, KNOB_DIRTY, KNOB_FILE_READ_AHEAD,
                                            KNOB_PAGES };
    struct search search = { comparison, .row = row };
    struct setting before;

    rate_under(&search, row->scenario.defaults);
    rate_under(&search, fixed_32(row));
    do {
        before = row->best;
        for (int i = 0; i < WEIR_COUNT_OF(order); i++)
            search_along(&search, order[i]);
    } while (!setting_equal(&before, &row->best));
    free(search.attempts.at);
}

static void run_contender(const struct comparison *comparison, struct comparison_row *row,
                          enum contender who)
{
    struct setting start = who == CONTENDER_FIXED_32 ? fixed_32(row) : row->scenario.defaults;

    if (who == CONTENDER_BEST_STATIC) {
        search_best(comparison, row);
        return;
    }
    row->outcomes[who] = simulate(comparison, row,
                                  who == CONTENDER_WEIR   ? POLICY_WEIR
                                  : who == CONTENDER_DIAL ? POLICY_DIAL
                                                          : POLICY_NONE,
                                  start, INFINITY);
}

static int run_task(void *context, int64_t index, struct weir_error *err)
{
    struct comparison *comparison = context;

    (void)err;
    run_contender(comparison, &comparison->rows.at[index / CONTENDERS], index % CONTENDERS);
    return 0;
}

void compare_run(struct comparison *comparison, int threads)
{
    parallel_for(threads, "runs", run_task, comparison, comparison->rows.count * CONTENDERS, NULL);
}

void compare_release(struct comparison *comparison)
{
    WEIR_EACH (row, &comparison->rows)
        for (int who = 0; who < CONTENDERS; who++)
            free(row->outcomes[who].moments.at);
    free(comparison->rows.at);
}
