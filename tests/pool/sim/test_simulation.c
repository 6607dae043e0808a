/* The library, over the real engine, on small pools. */
#include "unit.h"

#include <pthread.h>
#include <stdio.h>

#include "pool/engine/engine.h"
#include "pool/sim/simulation.h"

#define SUCCEED(call)                                                                              \
    do {                                                                                           \
        struct weir_error err;                                                                     \
        if ((call) < 0)                                                                            \
            fail_msg("%s", err.text);                                                              \
    } while (0)

static struct tenant tenant_of(const char *text)
{
    struct tenant tenant;
    int copies;

    SUCCEED(tenant_parse(text, &tenant, &copies, &err));
    return tenant;
}

static struct scenario pair(const char *first, const char *second)
{
    struct scenario s = scenario_default();

    s.channels = 4;
    s.segments = 64;
    s.warm_up_ns = 1500 * MILLISECOND_NS;
    s.duration_ns = 11 * SECOND_NS;
    s.tenants[s.tenant_count++] = tenant_of(first);
    s.tenants[s.tenant_count++] = tenant_of(second);
    return s;
}

static struct outcome *run(const struct scenario *scenario, const char *policy_name)
{
    struct outcome *outcome = NULL;
    struct policy *policy;

    SUCCEED(policy_create(policy_name, &(struct policy_setup){ 0 }, &policy, &err));
    SUCCEED(scenario_run(scenario, policy, NULL, NULL, &outcome, &err));
    policy_destroy(policy);
    return outcome;
}

static void *run_rule(void *scenario)
{
    return run(scenario, "rule");
}

static void a_seed_repeats_on_two_threads_and_another_differs(void **state)
{
    struct scenario s = pair("terasort", "vdi,target=2ms");
    struct outcome *here, *there, *other;
    pthread_t thread;

    (void)state;
    assert_int_equal(pthread_create(&thread, NULL, run_rule, &s), 0);
    here = run_rule(&s);
    pthread_join(thread, (void **)&there);
    s.seed++;
    other = run_rule(&s);
    for (int i = 0; i < 2; i++) {
        assert_memory_equal(&here->tenants[i].tally, &there->tenants[i].tally,
                            sizeof(struct tally));
        assert_int_not_equal(here->tenants[i].tally.latency_ns, other->tenants[i].tally.latency_ns);
    }
    free(here);
    free(there);
    free(other);
}

static void policies_meet_the_same_arrivals_and_the_counts_agree(void **state)
{
    struct scenario s = pair("terasort", "ycsb");
    struct outcome *isolated = run(&s, "hardware");
    const struct tenant_outcome *ycsb = &isolated->tenants[1];

    (void)state;
    scenario_set_targets(&s, isolated);
    assert_int_equal(s.tenants[0].target_ns, 0);
    assert_float_equal((double)s.tenants[1].target_ns / ycsb->p99_ns, s.slack, 0.001);
    assert_in_range(ycsb->violations, 1, ycsb->latency.count / 100);
    struct outcome *shared = run(&s, "software");

    ycsb = &shared->tenants[1];
    assert_false(shared->guarded);
    assert_float_equal(shared->seconds, 11, 0);
    assert_float_equal(ycsb->latency.count, isolated->tenants[1].latency.count, 20);
    assert_int_equal(ycsb->latency.count, ycsb->tally.requests);
    assert_float_equal((double)ycsb->violations / ycsb->tally.violations, 1, 0.05);
    assert_true(outcome_worst_p99_ratio(shared, isolated) > 1.2);
    free(isolated);
    free(shared);
}

static double amplification_of_next(struct simulation *sim, int64_t window_ns)
{
    struct observation rows[2];

    SUCCEED(simulation_window(sim, window_ns, rows, &err));
    return outcome_amplification(&rows[0].tally);
}

static void ageing_leaves_collection_steady(void **state)
{
    struct scenario s = pair("terasort", "ycsb");
    struct simulation *sim;

    (void)state;
    s.fill = 0.9;
    s.tenants[0].workload =
        (struct workload){ true, 4, 16, 16, .phases = { { .seconds = 1, .load = 9 } } };
    SUCCEED(simulation_create(&s, NULL, &sim, &err));
    double early = amplification_of_next(sim, 5 * SECOND_NS);

    amplification_of_next(sim, 15 * SECOND_NS);
    assert_true(early > 1.2);
    assert_float_equal(early / amplification_of_next(sim, 10 * SECOND_NS), 1, 0.1);
    SUCCEED(engine_audit(simulation_engine(sim), &err));
    simulation_destroy(sim);
}

static void an_overloaded_open_loop_counts_from_arrival(void **state)
{
    struct scenario s = pair("ycsb,speed=1000,depth=8", "ycsb");

    (void)state;
    s.duration_ns = 2 * SECOND_NS;
    struct outcome *o = run(&s, "hardware");
    const struct tenant_outcome *swamped = &o->tenants[0];

    assert_in_range(swamped->backlog_ns, 3 * SECOND_NS, 3500 * MILLISECOND_NS);
    assert_in_range(swamped->p99_ns, 3 * SECOND_NS, 3600 * MILLISECOND_NS);
    assert_true(swamped->tally.latency_ns / swamped->tally.requests < 5 * MILLISECOND_NS);
    assert_int_equal(o->tenants[1].backlog_ns, 0);
    free(o);
}

static void rows_actions_and_swaps_go_by_the_tenants_order(void **state)
{
    struct scenario s = pair("pagerank,channels=3", "ycsb");
    struct tenant search = tenant_of("search,target=3ms");
    struct observation rows[2];
    struct simulation *sim;

    (void)state;
    SUCCEED(simulation_create(&s, NULL, &sim, &err));
    simulation_act(sim, (struct action[]){ { .priority = PRIORITY_HIGH }, { .credit = 0.5 } });
    SUCCEED(simulation_window(sim, 7 * SECOND_NS, rows, &err));
    assert_true(rows[0].home_channels == 3 && rows[0].action.priority == PRIORITY_HIGH);
    assert_true(rows[1].home_channels == 1 && rows[1].action.credit == 0.5);
    assert_true(rows[0].tally.write_bytes > 10 * MIB);
    SUCCEED(simulation_swap(sim, 0, &search, &err));
    SUCCEED(simulation_window(sim, SECOND_NS, rows, &err));
    SUCCEED(simulation_window(sim, 2 * SECOND_NS, rows, &err));
    assert_true(rows[0].tally.write_bytes < MIB && rows[0].tally.read_bytes > 10 * MIB);
    assert_int_equal(rows[0].target_ns, 3 * MILLISECOND_NS);
    simulation_destroy(sim);
}

static void latency_tenants_share_channels_with_each_other(void **state)
{
    struct scenario s = pair("terasort", "ycsb");
    uint64_t homes[2] = { 0 };
    struct simulation *sim;

    (void)state;
    s.channels = 2;
    s.segments = 0;
    s.tenants[s.tenant_count++] = s.tenants[0];
    s.tenants[s.tenant_count++] = s.tenants[1];
    SUCCEED(simulation_create(&s, NULL, &sim, &err));
    for (int i = 0; i < 4; i++) {
        struct volume_status status;
        char name[16];

        snprintf(name, sizeof(name), "tenant %d", i + 1);
        volume_status(engine_find(simulation_engine(sim), name), &status);
        assert_int_equal(status.parts, CHANNEL_PARTS / 2);
        homes[i % 2] |= status.home;
    }
    assert_int_equal(homes[0] & homes[1], 0);
    simulation_destroy(sim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_repeats_on_two_threads_and_another_differs),
        cmocka_unit_test(policies_meet_the_same_arrivals_and_the_counts_agree),
        cmocka_unit_test(ageing_leaves_collection_steady),
        cmocka_unit_test(an_overloaded_open_loop_counts_from_arrival),
        cmocka_unit_test(rows_actions_and_swaps_go_by_the_tenants_order),
        cmocka_unit_test(latency_tenants_share_channels_with_each_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
