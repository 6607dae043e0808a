/* The parts that the evidence rests on: its statistics, its rivals and its misbehaving tenants. */
#include <errno.h>

#include "pool_lab/evidence/rivals.h"
#include "pool_lab/evidence/scenario_builder.h"
#include "unit.h"

static void test_a_summary_leaves_out_seeds_without_a_figure(void **state)
{
    struct summary odd = series_summary(&(struct series){ 4, { 7, NAN, 1, 2 } });
    struct summary even = series_summary(&(struct series){ 4, { 7, 4, 1, 2 } });

    (void)state;
    assert_true(odd.median == 2 && odd.least == 1 && odd.most == 7 && odd.count == 3);
    assert_true(even.median == 3);
    assert_true(isnan(series_summary(&(struct series){ 1, { NAN } }).median));
}

static void test_interpolation_takes_the_best_line_and_never_guesses(void **state)
{
    /* The second seed's curve doubles back. */
    const struct series xs[] = { { 3, { 1, 1, 1 } }, { 3, { 2, 3, 2 } }, { 3, { 4, 1, 4 } } };
    const struct series ys[] = { { 3, { 0, 0, 0 } }, { 3, { 4, 4, 4 } }, { 3, { 8, 8, 8 } } };
    struct series y = series_interpolate(xs, ys, 3, &(struct series){ 3, { 2.5, 2, 5 } });
    struct series below = series_interpolate(xs, ys, 3, &(struct series){ 1, { 0.5 } });

    (void)state;
    assert_true(y.at[0] == 5 && y.at[1] == 8 && y.at[2] == 8);
    assert_true(isnan(below.at[0]));
}

static void test_a_verdict_is_on_the_median(void **state)
{
    struct evidence evidence = { 0 };
    struct sheet *sheet = evidence_add(&evidence, (struct sheet){ 0 });

    (void)state;
    for (int least = 2; least <= 3; least++) {
        sheet_put(sheet, "Gain", UNIT_FACTOR, &(struct series){ 3, { 1, 2, 9 } });
        sheet_judge(sheet, least, INFINITY);
    }
    assert_string_equal(sheet->entries.at[0].verdict, "met");
    assert_string_equal(sheet->entries.at[1].verdict, "missed");
    evidence_release(&evidence);
}

static void test_an_unknown_folder_of_models_is_an_error(void **state)
{
    struct study study = { 0 };

    (void)state;
    assert_null(study_model(&study, MODEL_WEIR));
    assert_string_equal(study.err.text, "cannot find the shipped models; give --models DIR");
}

static void test_aimd_climbs_slowly_and_falls_fast(void **state)
{
    struct observation row = { .id = 1,
                               .target_ns = 1000,
                               .tally.requests = 1000,
                               .guaranteed_bytes_per_s = MIB,
                               .channel_bytes_per_s = MIB };
    struct action action = { 0 };
    struct policy *aimd;
    int up = 0, down = 0;

    (void)state;
    assert_int_equal(rival_create("aimd", NULL, &aimd, NULL), 0);
    do
        aimd->decide(aimd, &row, 1, &action);
    while (++up < 1000 && action.priority != PRIORITY_LOW);
    row.tally.violations = 100;
    while (++down < 1000 && action.pace_bytes_per_s == 0)
        aimd->decide(aimd, &row, 1, &action);
    assert_in_range(up, 30, 999);
    assert_in_range(down, 2, up / 3);
    assert_int_equal(action.offer_bytes_per_s, MIB);
    policy_destroy(aimd);
}

/* A lender, and then a writer that never pauses. */
static struct scenario short_pair(void)
{
    static const struct workload writer = { .closed_loop = true,
                                            .depth = 8,
                                            .least_blocks = 16,
                                            .most_blocks = 16,
                                            .phases = { { 1, .load = 100 } } };
    struct scenario s = scenario_builder_pool(2);

    s.segments = 64;
    s.fill = 0.25;
    s.warm_up_ns = 0;
    s.duration_ns = 16 * SECOND_NS;
    scenario_builder_add(&(struct study){ 0 }, &s, "vdi,target=1s");
    scenario_builder_add_workload(&s, "writer", writer);
    return s;
}

static struct tally writers_tally(const struct scenario *s, enum mischief mischief)
{
    struct policy *policy;
    struct record record;

    assert_int_equal(rival_create("plain-4", NULL, &policy, NULL), 0);
    assert_int_equal(trial_run(s, mischief, "plain-4", policy, &record, NULL), 0);

    struct tally tally = record.outcome->tenants[1].tally;

    free(record.outcome);
    policy_destroy(policy);
    return tally;
}

static void test_mischief_overrides_the_policy(void **state)
{
    struct scenario s = short_pair();
    int64_t steady_bytes = writers_tally(&s, MISCHIEF_NONE).borrowed_bytes;

    (void)state;
    assert_in_range(writers_tally(&s, MISCHIEF_FLAPPING).borrowed_bytes, 1, steady_bytes * 3 / 4);
    assert_int_equal(writers_tally(&s, MISCHIEF_GREED).borrowed_bytes, 0);
}

static void test_a_flush_storm_writes_the_log_far_more_often(void **state)
{
    struct scenario s = short_pair();
    int64_t calm_blocks = writers_tally(&s, MISCHIEF_NONE).written_blocks[CAUSE_METADATA];

    (void)state;
    s.tenants[1].workload.flushes = true;
    assert_true(writers_tally(&s, MISCHIEF_NONE).written_blocks[CAUSE_METADATA] > 2 * calm_blocks);
}

static void test_a_policy_that_fell_back_is_no_evidence(void **state)
{
    struct scenario s = short_pair();
    struct weir_error err;
    struct policy *policy;
    struct record record;

    (void)state;
    assert_int_equal(policy_create("weir", &(struct policy_setup){ 0 }, &policy, NULL), 0);
    assert_int_equal(trial_run(&s, MISCHIEF_NONE, "weir", policy, &record, &err), -ERANGE);
    assert_string_equal(err.text, "weir fell back to rule");
    policy_destroy(policy);
}

static void test_lessons_change_only_their_own_copy_of_a_model(void **state)
{
    static const struct contender before[] = { { .policy = "fleetio" },
                                               { "fleetio", "taught", .lessons = 1 },
                                               { 0 } };
    static const struct contender after[] = { { "fleetio", .label = "again" }, { 0 } };
    struct study study = { .model_folder = MODELS, .seeds = 2, .threads = 2 };
    struct scenario s = short_pair();
    struct scenes scenes = { 0 };

    (void)state;
    s.duration_ns = 60 * SECOND_NS;
    study_stage(&study, &scenes, "pair", &s, MISCHIEF_NONE);
    study_run(&study, &scenes, before);
    study_run(&study, &scenes, after);
    assert_int_equal(study.rc, 0);

    struct series taught = study_ratio(&study, &scenes, "taught", "fleetio", FIGURE_GAIN);
    struct series again = study_ratio(&study, &scenes, "again", "fleetio", FIGURE_GAIN);

    assert_true(taught.count == 2 && (taught.at[0] != 1 || taught.at[1] != 1));
    assert_true(again.at[0] == 1 && again.at[1] == 1);
    study_release(&study);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_summary_leaves_out_seeds_without_a_figure),
        cmocka_unit_test(test_interpolation_takes_the_best_line_and_never_guesses),
        cmocka_unit_test(test_a_verdict_is_on_the_median),
        cmocka_unit_test(test_an_unknown_folder_of_models_is_an_error),
        cmocka_unit_test(test_aimd_climbs_slowly_and_falls_fast),
        cmocka_unit_test(test_mischief_overrides_the_policy),
        cmocka_unit_test(test_a_flush_storm_writes_the_log_far_more_often),
        cmocka_unit_test(test_a_policy_that_fell_back_is_no_evidence),
        cmocka_unit_test(test_lessons_change_only_their_own_copy_of_a_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
