/* The generator and the replay, without a pool. */
#include "unit.h"

#include "pool/engine/settings.h"
#include "pool/sim/source.h"

static const struct source_setup SETUP = { 100000, 100 * MIB, 7 };

static const struct workload ON_AND_OFF = {
    .closed_loop = true,
    .least_blocks = 1,
    .most_blocks = 1,
    .phases = { { .seconds = 1, .load = 0.1, .read_share = 1 }, { .seconds = 1, .load = 0.1 } },
};

static double bytes_per_s(const struct trace *trace)
{
    return (double)(trace->read_bytes + trace->write_bytes) * 1e9 / (double)trace->period_ns;
}

static void the_rate_follows_the_load_and_the_guarantee(void **state)
{
    struct workload w = { .least_blocks = 2,
                          .most_blocks = 16,
                          .doubling = 0.5,
                          .phases = { { 0.01, 0.4, .read_share = 0.75 }, { .seconds = 0.03 } } };

    (void)state;
    for (int64_t guarantee = 10 * MIB; guarantee <= GIB; guarantee *= 10) {
        struct trace *t = workload_trace(&w, &(struct source_setup){ 1000, guarantee, 1 }, 100000);

        assert_float_equal(bytes_per_s(t) / guarantee, 0.1, 0.003);
        assert_float_equal(t->reads / 1e5, 0.75, 0.01);
        WEIR_EACH (a, &t->accesses) {
            assert_in_range(a->bytes, 2 * BLOCK_BYTES, 16 * BLOCK_BYTES);
            assert_in_range(a->offset_bytes, 0, 1000 * BLOCK_BYTES - a->bytes);
        }
        trace_destroy(t);
    }
}

static void a_closed_loops_trace_keeps_within_its_guarantee(void **state)
{
    struct workload w = { true, 4, 64, 64, .phases = { { .seconds = 1, .load = 50 } } };
    struct trace *t = workload_trace(&w, &SETUP, 1000);

    (void)state;
    assert_float_equal(bytes_per_s(t) / SETUP.guaranteed_bytes_per_s, 1, 0.01);
    trace_destroy(t);
}

/* The share of requests that go to blocks which take 100 times their even share or more. */
static double hot_share(double skew)
{
    struct workload w = {
        .least_blocks = 1, .most_blocks = 1, .skew = skew, .phases = { { .seconds = 1, .load = 1 } }
    };
    struct trace *t = workload_trace(&w, &SETUP, SETUP.blocks);
    int *hits = weir_new(int, SETUP.blocks), hot = 0;

    WEIR_EACH (a, &t->accesses)
        hits[a->offset_bytes / BLOCK_BYTES]++;
    for (int i = 0; i < SETUP.blocks; i++)
        hot += hits[i] >= 100 ? hits[i] : 0;
    free(hits);
    trace_destroy(t);
    return hot / (double)SETUP.blocks;
}

static void skew_follows_zipfs_law(void **state)
{
    (void)state;
    assert_float_equal(hot_share(0), 0, 0);
    /* The sum of k^-0.99 over the 82 ranks that qualify, over the sum for all, is 0.40. */
    assert_float_equal(hot_share(0.99), 0.40, 0.04);
}

/* Storage that takes 1 ms for a write holds back the second phase, which asks for 2,560 a second.
 */
static double writes_per_read(bool fixed_work)
{
    struct tenant tenant = { .workload = ON_AND_OFF, .speed = 1, .fixed_work = fixed_work };
    struct source source;
    double counts[2] = { 0 };

    source_start(&source, &tenant, &SETUP, 0);
    for (int64_t free_ns = 0; free_ns < 200 * SECOND_NS;) {
        struct arrival a = source_next(&source);

        source_hold(&source, free_ns);
        free_ns = max64(free_ns, a.time_ns) + (a.write ? MILLISECOND_NS : 0);
        counts[a.write]++;
    }
    return counts[1] / counts[0];
}

static void slow_storage_thins_a_timed_phase_and_stretches_one_of_fixed_work(void **state)
{
    (void)state;
    assert_float_equal(writes_per_read(false), 0.38, 0.02);
    assert_float_equal(writes_per_read(true), 1, 0.03);
}

static void holding_a_source_back_leaves_its_addresses_alone(void **state)
{
    struct tenant tenant = { .workload = ON_AND_OFF, .speed = 1 };
    struct source free_running, held;

    (void)state;
    source_start(&free_running, &tenant, &SETUP, 0);
    source_start(&held, &tenant, &SETUP, 0);
    for (int i = 0; i < 10000; i++) {
        source_hold(&held, i * 10 * MILLISECOND_NS);
        assert_int_equal(source_next(&held).block, source_next(&free_running).block);
    }
}

static void a_trace_is_folded_and_loops_at_its_speed(void **state)
{
    static const char text[] = "0 0 409604608 4096 1\n3.5 0 409595904 8192 0\n4.5 0 0 512 1\n";
    struct tenant tenant = { .speed = 2 };
    struct source source;
    struct arrival a;

    (void)state;
    assert_int_equal(trace_parse("a.trace", 0, text, sizeof(text) - 1, &tenant.trace, NULL), 0);
    source_start(&source, &tenant, &SETUP, 0);
    while (!(a = source_next(&source)).write)
        ;
    int64_t first_ns = a.time_ns;

    assert_true(a.block == 99998 && a.blocks == 2); /* moved back from the end */
    a = source_next(&source);
    assert_true(a.block == 0 && a.blocks == 1 && a.time_ns == first_ns + 500000);
    a = source_next(&source);
    assert_true(a.block == 1 && a.blocks == 2); /* past the end, and astride two blocks */
    assert_int_equal(source_next(&source).time_ns, first_ns + 6750000 / 2);
    trace_destroy(tenant.trace);
}

static void a_trace_too_fast_for_its_guarantee_is_slowed(void **state)
{
    static const char text[] = "0 0 0 16384 1\n0.1 0 0 16384 1\n";
    struct tenant tenant = { .parts = CHANNEL_PARTS };

    (void)state;
    assert_int_equal(trace_parse("a.trace", 0, text, sizeof(text) - 1, &tenant.trace, NULL), 0);
    assert_float_equal(tenant_settled(&tenant, 163840000).speed, 0.2, 1e-6);
    assert_float_equal(tenant_settled(&tenant, 10 * GIB).speed, 1, 0);
    tenant.kind = TENANT_BANDWIDTH;
    assert_true(isinf(tenant_settled(&tenant, MIB).speed));
    trace_destroy(tenant.trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_follows_the_load_and_the_guarantee),
        cmocka_unit_test(a_closed_loops_trace_keeps_within_its_guarantee),
        cmocka_unit_test(skew_follows_zipfs_law),
        cmocka_unit_test(slow_storage_thins_a_timed_phase_and_stretches_one_of_fixed_work),
        cmocka_unit_test(holding_a_source_back_leaves_its_addresses_alone),
        cmocka_unit_test(a_trace_is_folded_and_loops_at_its_speed),
        cmocka_unit_test(a_trace_too_fast_for_its_guarantee_is_slowed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
