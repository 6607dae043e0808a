/* What each policy is for, in simulation. Virtual time makes the figures repeat exactly. */
#include <errno.h>

#include "common/units.h"
#include "pool/policy/partnership.h"
#include "pool/policy/vacancy.h"
#include "pool/policy/volume_table.h"
#include "pool/sim/simulation.h"
#include "unit.h"

static struct scenario pair_of(const char *borrower, const char *lender)
{
    struct scenario scenario = scenario_default();
    int copies;

    scenario.channels = 4;
    scenario.duration_ns = scenario.warm_up_ns = 36 * SECOND_NS;
    scenario.tenant_count = 2;
    assert_int_equal(tenant_parse(borrower, &scenario.tenants[0], &copies, NULL), 0);
    assert_int_equal(tenant_parse(lender, &scenario.tenants[1], &copies, NULL), 0);
    return scenario;
}

static struct outcome *run(const struct scenario *scenario, const char *name)
{
    struct policy *policy;
    struct outcome *outcome;

    assert_int_equal(policy_create(name, &(struct policy_setup){ 0 }, &policy, NULL), 0);
    assert_int_equal(scenario_run(scenario, policy, NULL, NULL, &outcome, NULL), 0);
    policy_destroy(policy);
    return outcome;
}

static void test_each_policy_strikes_its_own_bargain(void **state)
{
    static const struct {
        const char *policy, *lender;
        int least_use, most_use, least_p99, most_p99; /* percent of hardware's */
    } cases[] = {
        { "software", "vdi", 125, 200, 150, 1000 },
        { "adaptive", "vdi", 115, 200, 150, 1000 },
        { "rule", "vdi", 115, 200, 100, 128 },
        { "rule", "search", 98, 115, 100, 128 },
        { "rule", "vdi,target=10ms", 130, 200, 130, 1000 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scenario scenario = pair_of("terasort", cases[i].lender);
        struct outcome *isolated = run(&scenario, "hardware");

        scenario_set_targets(&scenario, isolated);

        struct outcome *shared = run(&scenario, cases[i].policy);

        assert_int_equal(isolated->tenants[0].tally.borrowed_bytes, 0);
        assert_in_range(100 * shared->utilization / isolated->utilization, cases[i].least_use,
                        cases[i].most_use);
        assert_in_range(100 * outcome_worst_p99_ratio(shared, isolated), cases[i].least_p99,
                        cases[i].most_p99);
        free(isolated);
        free(shared);
    }
}

static void test_two_bursty_tenants_both_gain_by_trading(void **state)
{
    struct scenario scenario = pair_of("terasort", "pagerank");
    struct outcome *isolated = run(&scenario, "hardware"), *shared = run(&scenario, "rule");

    (void)state;
    for (int i = 0; i < 2; i++)
        assert_in_range(100 * shared->tenants[i].tally.read_bytes /
                            isolated->tenants[i].tally.read_bytes,
                        108, 200);
    free(isolated);
    free(shared);
}

static void test_a_trade_ends_if_it_costs_a_busy_volume_its_guarantee(void **state)
{
    static const struct {
        double busy_share;
        int64_t borrowed_bytes, lent_bytes, offer_bytes_per_s;
    } cases[] = { { 1, 40, 40, 100 }, { 0.2, 0, 90, 100 }, { 1, 20, 40, 0 } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct partnership partnership = { 0 };
        struct action action = { 0 };
        const struct observation row = { .window_ns = SECOND_NS,
                                         .tally = { .borrowed_bytes = cases[i].borrowed_bytes,
                                                    .lent_bytes = cases[i].lent_bytes },
                                         .guaranteed_bytes_per_s = 100,
                                         .traded_channels = 1,
                                         .busy_share = cases[i].busy_share };

        for (int second = 0; second < 20; second++)
            partnership_decide(&partnership, &row, &action);
        assert_int_equal(action.offer_bytes_per_s, cases[i].offer_bytes_per_s);
    }
}

static void test_a_lender_vacates_only_on_evidence_and_what_it_can(void **state)
{
    static const struct {
        int64_t requests, violations; /* in each second */
        int64_t mishaps;              /* late requests in the first, beyond those */
        int vacatable, channels;
    } cases[] = { { 1000, 0, 0, 6, 6 }, { 1000, 0, 0, 2, 2 }, { 1000, 0, 0, 0, 0 },
                  { 1000, 5, 0, 6, 0 }, { 0, 0, 0, 6, 0 },    { 1000, 0, 8, 6, 6 },
                  { 1000, 0, 40, 6, 0 } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct vacancy vacancy = { 0 };
        struct observation row = { .window_ns = SECOND_NS,
                                   .tally = { .requests = cases[i].requests },
                                   .guaranteed_bytes_per_s = GIB,
                                   .home_channels = 8,
                                   .lent_channels = 8,
                                   .vacatable_channels = cases[i].vacatable,
                                   .free_share = 1 };

        for (int second = 0; second < 200; second++) {
            row.tally.violations = cases[i].violations + (second == 0 ? cases[i].mishaps : 0);
            row.deserted_channels = vacancy.channels;
            vacancy_update(&vacancy, &row, 0.01, 0);
        }
        assert_int_equal(vacancy.channels, cases[i].channels);
        assert_int_equal(vacancy.goal, cases[i].channels);
        assert_false(vacancy.climbing);
    }
}

static void test_an_unknown_name_gets_the_nearest(void **state)
{
    struct weir_error err;
    struct policy *policy;

    (void)state;
    assert_int_equal(policy_create("hardwear", &(struct policy_setup){ 0 }, &policy, &err),
                     -EINVAL);
    assert_non_null(strstr(err.text, "did you mean hardware"));
}

static void test_records_follow_their_volumes(void **state)
{
    const struct observation before[] = { { .id = 1 }, { .id = 2 } },
                             after[] = { { .id = 2 }, { .id = 3 } };
    struct volume_table volume_table = { 0 };
    int *records = volume_table_align(&volume_table, before, 2, sizeof(int));

    (void)state;
    records[0] = 10;
    records[1] = 20;
    records = volume_table_align(&volume_table, after, 2, sizeof(int));
    assert_int_equal(records[0], 20);
    assert_int_equal(records[1], 0);
    free(volume_table.records);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_policy_strikes_its_own_bargain),
        cmocka_unit_test(test_two_bursty_tenants_both_gain_by_trading),
        cmocka_unit_test(test_a_trade_ends_if_it_costs_a_busy_volume_its_guarantee),
        cmocka_unit_test(test_a_lender_vacates_only_on_evidence_and_what_it_can),
        cmocka_unit_test(test_an_unknown_name_gets_the_nearest),
        cmocka_unit_test(test_records_follow_their_volumes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
