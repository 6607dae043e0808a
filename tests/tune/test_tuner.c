/* The tuner on a simulated client, whose knobs have Lustre's side effects. */
#include "unit.h"

#include <errno.h>

#include "common/units.h"
#include "tune/simulated/cluster.h"

#define START                                                                                      \
    {                                                                                              \
        {                                                                                          \
            1024, 8, 32, 64, 64                                                                    \
        }                                                                                          \
    }

struct rig {
    struct model model;
    struct scenario scenario;
    struct regime regime;
    struct cluster *cluster;
    struct client *client;
    const int64_t *osc; /* its knobs */
    int notes, yields, samples, floors;
    int save_rc;
    bool meddles;
};

static void count_note(void *self, const struct target *target, const struct setting *from,
                       const struct decision *decision)
{
    struct rig *rig = self;

    (void)target, (void)from;
    rig->notes++;
    rig->yields += strcmp(decision->action, "yield") == 0;
    rig->floors += strcmp(decision->action, "floor") == 0;
}

static void count_sample(void *self, const struct sample *sample)
{
    ((struct rig *)self)->samples += sample->ratio > 0;
}

static void admin_sets(struct rig *rig, enum node_file knob, int64_t value)
{
    const struct node *node = &rig->client->node;

    assert_int_equal(
        node->ops->write(node->self, &rig->client->tuner.targets.at->claim.device, knob, value), 0);
}

static int save(void *self, const struct tuner *tuner)
{
    struct rig *rig = self;

    if (rig->meddles && tuner->changes.count > 0)
        admin_sets(rig, KNOB_DIRTY, 0);
    return rig->save_rc;
}

/* Small direct reads from far away, to which more in flight gives much. */
static int set_up(void **state)
{
    struct rig *rig = *state = weir_new(struct rig, 1);
    const struct workload reads = { WAY_READ, true, true, 64 * KIB, 100, false };

    rig->scenario =
        (struct scenario){ "test",
                           .server = { 100000, 100, 20, .mb_per_s = 1000 },
                           .osts = 1,
                           .osts_per_client = 1,
                           .defaults = START,
                           .jobs = { { 1, 1, .phases = { { reads, .bytes = 1024 * GIB } } } } };
    rig->regime = (struct regime){ config_default(),
                                   &rig->model,
                                   { rig, save, count_note, .sample = count_sample },
                                   START,
                                   &CALIBRATED_COSTS };
    return model_load(&rig->model, MODEL, NULL);
}

static int tear_down(void **state)
{
    struct rig *rig = *state;

    cluster_destroy(rig->cluster);
    model_release(&rig->model);
    free(rig);
    return 0;
}

static void run_for(struct rig *rig, int seconds)
{
    if (!rig->cluster)
        rig->cluster = cluster_create(&rig->scenario, &rig->regime);
    rig->client = rig->cluster->clients;
    rig->osc = rig->client->mount.oscs->setting.of;
    cluster_advance(rig->cluster, rig->cluster->events.now_ns + seconds * SECOND_NS);
}

static void stream(struct rig *rig, enum way way)
{
    rig->scenario.jobs->phases->workload = (struct workload){ way, false, false, MIB, 1, true };
}

static void assert_osc(const struct rig *rig, int64_t in_flight, int64_t dirty_mb)
{
    assert_int_equal(rig->osc[KNOB_IN_FLIGHT], in_flight);
    assert_int_equal(rig->osc[KNOB_DIRTY], dirty_mb);
}

static void restore(struct rig *rig)
{
    assert_int_equal(tuner_restore(&rig->client->tuner, ""), 0);
}

static void its_side_effects_are_taken_back_and_are_no_one_elses(void **state)
{
    struct rig *rig = *state;

    run_for(rig, 20);
    assert_osc(rig, 128, 32);
    assert_int_equal(rig->yields, 0);
    assert_true(rig->samples >= 2);
    restore(rig);
    assert_osc(rig, 8, 32);
}

static void dials_side_effects_are_restored(void **state)
{
    struct rig *rig = *state;

    rig->regime.config.policy = POLICY_DIAL;
    run_for(rig, 20);
    assert_true(rig->osc[KNOB_DIRTY] > 32);
    assert_int_equal(rig->yields, 0);
    restore(rig);
    assert_osc(rig, 8, 32);
}

static void a_yielded_cache_size_survives_tuning_and_restoring(void **state)
{
    struct rig *rig = *state;

    run_for(rig, 1);
    admin_sets(rig, KNOB_DIRTY, 10);
    run_for(rig, 20);
    assert_osc(rig, 128, 10);
    assert_int_equal(rig->yields, 1);
    restore(rig);
    assert_osc(rig, 8, 10);
}

static void a_yielded_knob_is_not_touched_again(void **state)
{
    struct rig *rig = *state;

    run_for(rig, 10);
    admin_sets(rig, KNOB_IN_FLIGHT, 4);
    run_for(rig, 30);
    restore(rig);
    assert_osc(rig, 4, 32);
}

static void the_side_effect_of_anothers_write_is_as_if_nothing_were_tuned(void **state)
{
    struct rig *rig = *state;

    run_for(rig, 20);
    admin_sets(rig, KNOB_PAGES, 512);
    assert_osc(rig, 128, 256);
    run_for(rig, 1);
    restore(rig);
    assert_osc(rig, 8, 32);
    assert_int_equal(rig->osc[KNOB_PAGES], 512);
}

static void a_write_just_before_ours_is_yielded_to(void **state)
{
    struct rig *rig = *state;

    rig->meddles = true;
    run_for(rig, 20);
    assert_osc(rig, 8, 0);
}

static void a_cache_that_is_switched_off_stays_off(void **state)
{
    struct rig *rig = *state;

    run_for(rig, 10);
    admin_sets(rig, KNOB_DIRTY, 0);
    restore(rig);
    assert_osc(rig, 8, 0);
    rig->notes = 0;
    run_for(rig, 20);
    assert_osc(rig, 8, 0);
    assert_int_equal(rig->notes, 0);
}

static void bounds_hold(void **state)
{
    struct rig *rig = *state;

    assert_int_equal(bounds_parse(&rig->regime.config.bounds, "max_rpcs_in_flight=:20", NULL), 0);
    run_for(rig, 20);
    assert_osc(rig, 20, 32);
}

static void the_budget_of_rpcs_is_shared(void **state)
{
    struct rig *rig = *state;

    rig->scenario.osts = rig->scenario.osts_per_client = 2;
    rig->regime.config.budget_rpcs = 20;
    for (int second = 0; second < 20; second++) {
        run_for(rig, 1);
        assert_true(
            rig->osc[KNOB_IN_FLIGHT] + rig->client->mount.oscs[1].setting.of[KNOB_IN_FLIGHT] <= 36);
    }
    assert_osc(rig, 18, 32);
}

/* 64 clients wait a second for each RPC. */
static int64_t fewest_in_a_crowd(struct rig *rig)
{
    int64_t fewest = INT64_MAX;

    rig->scenario.server = (struct server_model){ 1000, 2000, .mb_per_s = 1000 };
    rig->scenario.jobs->clients = 64;
    for (int second = 0; second < 60; second++) {
        run_for(rig, 1);
        fewest = min64(fewest, rig->osc[KNOB_IN_FLIGHT]);
    }
    return fewest;
}

static void by_default_a_client_keeps_its_share(void **state)
{
    assert_int_equal(fewest_in_a_crowd(*state), 8);
}

static void it_gives_way_if_all_clients_are_tuned(void **state)
{
    ((struct rig *)*state)->regime.config.tuned_clients = ALL_CLIENTS;
    assert_true(fewest_in_a_crowd(*state) < 8);
}

static void the_cache_grows_within_the_budget(void **state)
{
    struct rig *rig = *state;

    stream(rig, WAY_WRITE);
    rig->regime.config.budget_bytes = 40 * MIB;
    for (int second = 0; second < 30; second++) {
        run_for(rig, 1);
        assert_true(rig->osc[KNOB_DIRTY] <= 72);
    }
    assert_int_equal(rig->osc[KNOB_DIRTY], 72);
}

static void readahead_grows_within_the_budget_and_is_restored(void **state)
{
    struct rig *rig = *state;

    stream(rig, WAY_READ);
    rig->regime.config.budget_bytes = 40 * MIB;
    run_for(rig, 30);
    assert_int_equal(rig->client->mount.setting.of[KNOB_FILE_READ_AHEAD], 104);
    restore(rig);
    assert_true(setting_equal(&rig->client->mount.setting, &(struct setting)START));
}

static void nothing_changes_unless_the_originals_are_saved(void **state)
{
    struct rig *rig = *state;

    rig->save_rc = -ENOSPC;
    for (int second = 0; second < 20; second++) {
        run_for(rig, 1);
        assert_osc(rig, 8, 32);
    }
}

static void an_idle_osc_gets_its_settings_back_and_is_then_left_alone(void **state)
{
    struct rig *rig = *state;

    rig->scenario.jobs->rounds = 2;
    rig->scenario.jobs->phases->bytes = 512 * MIB;
    rig->scenario.jobs->phases->pause_seconds = 1000;
    run_for(rig, 30);
    assert_true(rig->osc[KNOB_IN_FLIGHT] > 8);
    rig->notes = 0;
    run_for(rig, 500);
    assert_osc(rig, 8, 32);
    assert_int_equal(rig->notes, 1);
}

static void sampling_under_jobs_does_not_stay_below_its_floor(void **state)
{
    struct rig *rig = *state;
    double bytes = 0, usual = 0;

    rig->regime.config.policy = POLICY_RANDOM;
    rig->regime.config.floor = &(struct sampler_floor){ .share = 0.7 };
    for (int second = 0, slow_seconds = 0; second < 200; second++) {
        run_for(rig, 1);
        double rate = (double)rig->client->mount.counters.bytes[WAY_READ] - bytes;

        bytes += rate;
        if (second % 17 == 16) /* someone clears the counters */
            rig->client->mount.oscs->counters.rpcs[WAY_READ] = 1;
        usual = second ? usual : rate;
        slow_seconds = rate < 0.6 * usual ? slow_seconds + 1 : 0;
        assert_true(slow_seconds <= 1);
        assert_in_range(rig->osc[KNOB_IN_FLIGHT], 2, 32);
    }
    assert_true(rig->floors > 0 && rig->samples > 20);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(its_side_effects_are_taken_back_and_are_no_one_elses),
        TEST(dials_side_effects_are_restored),
        TEST(a_yielded_cache_size_survives_tuning_and_restoring),
        TEST(a_yielded_knob_is_not_touched_again),
        TEST(a_cache_that_is_switched_off_stays_off),
        TEST(the_side_effect_of_anothers_write_is_as_if_nothing_were_tuned),
        TEST(a_write_just_before_ours_is_yielded_to),
        TEST(bounds_hold),
        TEST(the_budget_of_rpcs_is_shared),
        TEST(by_default_a_client_keeps_its_share),
        TEST(it_gives_way_if_all_clients_are_tuned),
        TEST(the_cache_grows_within_the_budget),
        TEST(readahead_grows_within_the_budget_and_is_restored),
        TEST(nothing_changes_unless_the_originals_are_saved),
        TEST(an_idle_osc_gets_its_settings_back_and_is_then_left_alone),
        TEST(sampling_under_jobs_does_not_stay_below_its_floor),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
