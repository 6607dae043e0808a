/* Experiments on a simulated cluster, through the daemon's own tuner and the report's statistics.
 */
#include "unit.h"

#include "common/units.h"
#include "tune/report/gain.h"
#include "tune/simulated/cluster.h"
#include "tune/simulated/drawn.h"

enum {
    CLIENTS = 3,
    PAIRS = 12,
    TRIALS = 20
};

#define PERIOD_NS (10 * SECOND_NS)

struct client_log {
    struct experiment *experiment;
    int number;
};

static void take_period(void *self, const char *filesystem, const struct period *period)
{
    const struct client_log *log = self;

    experiment_add(log->experiment,
                   &(struct period_source){ "node", "", filesystem, .pid = log->number }, period);
}

/* Bursts of small reads and of large writes, on a far server that others load. */
static gain_list run_experiment(const struct model *model, int seed, bool dry_run)
{
    const struct workload reads = { WAY_READ, true, true, 64 * KIB, 64, false };
    const struct workload writes = { WAY_WRITE, false, true, 4 * MIB, 2, false };
    const struct scenario scenario = {
        "test",
        .server = { 150000, 100, 20, 200, .jitter = 0.5, .load = 0.4 },
        .osts = 1,
        .osts_per_client = 1,
        .defaults = USUAL_DEFAULTS,
        .jobs = { { CLIENTS - 1, 1000,
                    .phases = { { reads, (200 + 10 * seed) * MIB, .pause_seconds = 3 } } },
                  { 1, 1000, .phases = { { writes, 300 * MIB, .pause_seconds = 1 + seed } } } }
    };
    struct regime regime = { config_default(), model, .start = USUAL_DEFAULTS,
                             .costs = &CALIBRATED_COSTS };
    struct experiment experiment = { 0 };
    struct client_log logs[CLIENTS];

    regime.config.period_ns = PERIOD_NS;
    regime.config.dry_run = dry_run;
    regime.config.seed = seed;
    struct cluster *cluster = cluster_create(&scenario, &regime);

    for (int i = 0; i < CLIENTS; i++) {
        logs[i] = (struct client_log){ &experiment, i };
        cluster->clients[i].tuner.hooks = (struct tuner_hooks){ &logs[i], .period = take_period };
    }
    cluster_advance(cluster, PERIOD_NS * 2 * PAIRS);
    experiment_finish(&experiment);
    gain_list gains = gain_estimate(&experiment);

    experiment_release(&experiment);
    cluster_destroy(cluster);
    return gains;
}

static void a_tuner_that_changes_nothing_shows_no_gain(void **state)
{
    int clean = 0;

    for (int seed = 1; seed <= TRIALS; seed++) {
        gain_list gains = run_experiment(*state, seed, true);
        bool gained = false;

        assert_int_not_equal(gains.at->verdict, VERDICT_TOO_FEW);
        WEIR_EACH (gain, &gains)
            gained |= gain->verdict == VERDICT_GAIN;
        clean += !gained;
        free(gains.at);
    }
    assert_in_range(clean, TRIALS - 1, TRIALS);
}

static void a_real_gain_is_laid_to_its_kind_of_work(void **state)
{
    gain_list gains = run_experiment(*state, 1, false);

    assert_int_equal(gains.count, 3);
    assert_int_equal(gains.at[1].kind, WORK_SMALL_READS);
    assert_true(gains.at[1].low > 1.5);
    assert_int_equal(gains.at[2].kind, WORK_LARGE_WRITES);
    assert_int_not_equal(gains.at[2].verdict, VERDICT_GAIN);
    free(gains.at);
}

/* Heavy tails and uneven weights, under which Student's interval would be too narrow. */
static void the_interval_holds_as_often_as_it_says(void **state)
{
    struct random_stream random = random_seeded(1, "coverage");
    int misses = 0;

    (void)state;
    for (int trial = 0; trial < 2000; trial++) {
        struct experiment e = { 0 };

        weir_push(&e.series);
        for (int i = 0; i < 8; i++) {
            double weight = random_between(&random, 1, 1000);
            double error = 0.01 * tan(M_PI * (random_uniform(&random) - 0.5));

            weir_push(&e.pairs)->of[0] =
                (struct contrast){ weight, .log_rate = weight * (log(1.2) + error) };
        }
        gain_list gains = gain_estimate(&e);

        misses += !(gains.at->low <= 1.2 && 1.2 <= gains.at->high);
        free(gains.at);
        experiment_release(&e);
    }
    assert_in_range(misses, 60, 125);
}

static void each_pair_has_one_tuned_period_in_either_place(void **state)
{
    int64_t first = 0;

    (void)state;
    for (int64_t number = 6000000; number < 6002000; number += 2) {
        assert_int_not_equal(period_is_tuned(number), period_is_tuned(number + 1));
        first += period_is_tuned(number);
    }
    assert_in_range(first, 450, 550);
}

static double seconds_for(const struct scenario *scenario, const struct model *model, int policy)
{
    struct regime regime = { config_default(), model, .start = scenario->defaults,
                             .costs = &CALIBRATED_COSTS };

    regime.config.policy = policy;
    regime.config.seed = 3;
    struct cluster *cluster = cluster_create(scenario, &regime);

    assert_false(cluster_advance(cluster, 1000 * SECOND_NS));
    double seconds = cluster_traffic(cluster).seconds;

    cluster_destroy(cluster);
    return seconds;
}

/* Sixteen writers share a cache of 32 MiB, and a first trial raises it. */
static void an_undone_trial_leaves_no_broken_rpcs(void **state)
{
    const struct scenario scenario = drawn_scenario(3, 11);

    assert_non_null(strstr(scenario.summary, "randwrite-16m-buffered"));
    assert_true(0.97 * seconds_for(&scenario, *state, POLICY_WEIR) <
                seconds_for(&scenario, *state, POLICY_NONE));
}

int main(void)
{
    struct model model = { 0 };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_tuner_that_changes_nothing_shows_no_gain, &model),
        cmocka_unit_test_prestate(a_real_gain_is_laid_to_its_kind_of_work, &model),
        cmocka_unit_test_prestate(an_undone_trial_leaves_no_broken_rpcs, &model),
        cmocka_unit_test(the_interval_holds_as_often_as_it_says),
        cmocka_unit_test(each_pair_has_one_tuned_period_in_either_place),
    };
    int failures = model_load(&model, MODEL, NULL) < 0 || cmocka_run_group_tests(tests, NULL, NULL);

    model_release(&model);
    return failures;
}
