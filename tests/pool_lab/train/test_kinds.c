/* From addresses to traits, and from traits to kinds. */
#include "unit.h"

#include "pool/engine/spread.h"
#include "pool/sim/simulation.h"
#include "pool_lab/train/curriculum.h"
#include "pool_lab/train/kinds.h"
#include "pool_lab/train/profile.h"

static struct clusters fitted;
static struct tenant nearest[CLUSTERS];

static const struct tenant TINY_WRITES = {
    .name = "tiny writes",
    .workload = { .least_blocks = 1, .most_blocks = 1, .phases = { { 1, 0.6, 0, 1 } } }
};

static int fit(void **state)
{
    (void)state;
    kinds_fit(&fitted, 1, NULL, 0, nearest);
    return 0;
}

static struct tenant preset(const char *name)
{
    struct weir_error err;
    struct tenant tenant;
    int copies;

    assert_int_equal(tenant_parse(name, &tenant, &copies, &err), 0);
    return tenant;
}

static struct traits window_of(const struct tenant *tenant, int channels, uint64_t seed)
{
    struct source_setup setup = profile_setup(channels * CHANNEL_PARTS, seed);
    struct traits window;

    profile_windows(tenant, &setup, 1, &window, 1);
    return window;
}

static int kind_of(const struct clusters *clusters, const struct tenant *tenant, int channels)
{
    struct traits window = window_of(tenant, channels, 7);

    return clusters_find(clusters, &window, NULL);
}

static double entropy_after(struct spread *spread, double skew, int64_t blocks, int requests)
{
    struct tenant tenant = TINY_WRITES;
    struct source source;

    tenant.speed = 1;
    tenant.workload.skew = skew;
    tenant.workload.phases[0].sequential_share = 0;
    source_start(&source, &tenant, &(struct source_setup){ blocks, GIB, 1 }, 0);
    for (int i = 0; i < requests; i++)
        spread_add(spread, source_next(&source).block);
    return spread_entropy(spread);
}

static void entropy_tells_zipf_from_even_at_any_size_and_count(void **state)
{
    (void)state;
    for (int64_t blocks = 1 << 14; blocks <= 1 << 28; blocks <<= 7) {
        for (int requests = 300; requests <= 30000; requests *= 10) {
            double even = entropy_after(&(struct spread){ 0 }, 0, blocks, requests);
            double zipf = entropy_after(&(struct spread){ 0 }, 0.99, blocks, requests);

            if (even < 0.96 || even > 1 || zipf < 0.6 || zipf > 0.88)
                fail_msg("%d requests on %g blocks: %g and %g", requests, (double)blocks, even,
                         zipf);
        }
    }
}

static void entropy_forgets_old_requests(void **state)
{
    struct spread spread = { 0 };

    (void)state;
    assert_true(spread_entropy(&spread) == 1);
    assert_true(entropy_after(&spread, 0, 1, 100000) == 0);
    assert_true(entropy_after(&spread, 0, 1 << 20, SPREAD_REQUESTS) > 0.99);
}

static void held_out_workloads_fall_in_their_families(void **state)
{
    enum {
        ALL = 300,
        FITTED = ALL * 7 / 10
    };
    struct random_stream stream = random_seeded(2, "held out");
    struct traits windows[ALL];
    struct clusters clusters;
    int right = 0;

    (void)state;
    for (int i = 0; i < ALL; i++) {
        struct tenant tenant = curriculum_tenant(i % FAMILIES, &stream);

        windows[i] = window_of(&tenant, 1 << i % 5, i);
    }
    clusters_fit(&clusters, windows, FITTED, &stream);
    for (int i = FITTED; i < ALL; i++)
        right += clusters_find(&clusters, &windows[i], NULL) == i % FAMILIES;
    print_message("%d of %d are right\n", right, ALL - FITTED);
    assert_true(right >= 0.95 * (ALL - FITTED));
}

static void presets_have_the_papers_kinds(void **state)
{
    static const char *const KINDS[][2] = {
        { "terasort", "bandwidth" }, { "mlprep", "bandwidth" }, { "pagerank", "bandwidth" },
        { "vdi", "latency" },        { "search", "latency" },   { "tpce", "latency" },
        { "ycsb", "local latency" },
    };

    (void)state;
    for (int i = 0; i < WEIR_COUNT_OF(KINDS); i++) {
        for (int channels = 1; channels <= 64; channels *= 8) {
            struct tenant tenant = preset(KINDS[i][0]);
            int kind = kind_of(&fitted, &tenant, channels);

            assert_string_equal(kind < 0 ? tenant.name : fitted.at[kind].name, KINDS[i][1]);
        }
    }
    for (int c = 0; c < CLUSTERS; c++)
        assert_int_equal(kind_of(&fitted, &nearest[c], 4), c);
}

static void a_strange_workload_is_new_until_it_is_fitted(void **state)
{
    struct tenant typical[CLUSTERS];
    struct clusters clusters;

    (void)state;
    assert_int_equal(kind_of(&fitted, &TINY_WRITES, 8), -1);
    kinds_fit(&clusters, 1, &TINY_WRITES, 1, typical);
    int kind = kind_of(&clusters, &TINY_WRITES, 8);

    assert_true(kind >= 0);
    assert_string_equal(typical[kind].name, TINY_WRITES.name);
}

/* Over TRAIT_REQUESTS, once the ageing's addresses are forgotten. */
static struct traits observe(const struct tenant *tenant, int channels)
{
    struct scenario scenario = scenario_default();
    struct simulation *simulation;
    struct observation row;
    struct weir_error err;
    double reads = 0, writes = 0, entropy = 0, requests = 0, guaranteed = 0;

    scenario.channels = channels;
    scenario.tenants[scenario.tenant_count++] = *tenant;
    assert_int_equal(simulation_create(&scenario, NULL, &simulation, &err), 0);
    assert_int_equal(simulation_window(simulation, 6 * SECOND_NS, &row, &err), 0);
    while (requests < TRAIT_REQUESTS) {
        assert_int_equal(simulation_window(simulation, SECOND_NS, &row, &err), 0);
        reads += (double)row.tally.read_bytes;
        writes += (double)row.tally.write_bytes;
        entropy += row.address_entropy * (double)row.tally.requests;
        requests += (double)row.tally.requests;
        guaranteed += (double)row.guaranteed_bytes_per_s;
    }
    simulation_destroy(simulation);
    return (struct traits){ reads / guaranteed, writes / guaranteed, entropy / requests,
                            (reads + writes) / requests };
}

static void the_engine_sees_what_a_profile_does(void **state)
{
    static const char *const NAMES[] = { "ycsb", "tpce", "vdi", "mlprep", "terasort" };

    (void)state;
    for (int i = 0; i < WEIR_COUNT_OF(NAMES); i++) {
        struct tenant tenant = preset(NAMES[i]);
        struct traits seen = observe(&tenant, 2), told = window_of(&tenant, 2, 1);

        assert_true(fabs(log(seen.read_use / told.read_use)) < 0.4);
        assert_true(fabs(log(seen.write_use / told.write_use)) < 0.4);
        assert_true(fabs(log(seen.request_bytes / told.request_bytes)) < 0.05);
        assert_true(fabs(seen.address_entropy - told.address_entropy) < 0.04);
        assert_int_equal(clusters_find(&fitted, &seen, NULL), clusters_find(&fitted, &told, NULL));
    }
}

static void json_keeps_clusters_and_refuses_nonsense(void **state)
{
    json_t *json = clusters_to_json(&fitted);
    json_t *kind = json_array_get(json_object_get(json, "kinds"), 2);
    struct clusters read;

    (void)state;
    assert_true(clusters_from_json(json, &read));
    assert_memory_equal(&read, &fitted, sizeof(read));
    json_object_set_new(kind, "alpha", json_real(2));
    assert_false(clusters_from_json(json, &read));
    json_object_set_new(kind, "alpha", json_real(0));
    json_array_remove(json_object_get(kind, "centre"), 0);
    assert_false(clusters_from_json(json, &read));
    assert_false(clusters_from_json(NULL, &read));
    json_decref(json);
}

static void unfitted_clusters_know_nothing(void **state)
{
    (void)state;
    assert_int_equal(kind_of(&(struct clusters){ 0 }, &nearest[0], 8), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entropy_tells_zipf_from_even_at_any_size_and_count),
        cmocka_unit_test(entropy_forgets_old_requests),
        cmocka_unit_test(held_out_workloads_fall_in_their_families),
        cmocka_unit_test(presets_have_the_papers_kinds),
        cmocka_unit_test(a_strange_workload_is_new_until_it_is_fitted),
        cmocka_unit_test(the_engine_sees_what_a_profile_does),
        cmocka_unit_test(json_keeps_clusters_and_refuses_nonsense),
        cmocka_unit_test(unfitted_clusters_know_nothing),
    };

    return cmocka_run_group_tests(tests, fit, NULL);
}
