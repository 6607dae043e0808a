/* The planner's decisions, with the rows of real file systems. The rows get tuned, so each case is
 * one that a sensible row decides by a wide margin. */
#include "unit.h"

#include <math.h>

#include "access/fs/filesystem.h"
#include "access/plan/buffer_plan.h"
#include "access/plan/collective_plan.h"

#define CEPH "fuse.ceph-fuse"
#define OTHER_FUSE "fuse.glusterfs"

static const char *const TYPES[] = { CEPH, "ext4", "lustre", "nfs4", OTHER_FUSE };
static const int RANKS[] = { 2, 8, 64, 1000, 100000 };

/* Names the row of the table along with the condition. */
#define expect(label, condition) expect_at(label, condition, #condition, __LINE__)

struct label {
    const char *type;
    enum direction direction;
    int ranks;
    int64_t extent_bytes;
};

static void expect_at(const struct label *label, bool holds, const char *condition, int line)
{
    if (!holds)
        fail_msg("line %d: %s, %s, %d ranks, extents of %lld bytes: %s", line, label->type,
                 direction_name(label->direction), label->ranks, (long long)label->extent_bytes,
                 condition);
}

static struct storage storage_of(const char *type, int nodes)
{
    struct filesystem row = filesystem_of_mount(type, "rw,flock");
    bool local = row.local && nodes == 1;

    return (struct storage){
        .costs = row.costs,
        .local = local,
        .reserves = row.reserves,
        .no_map = local && row.maps ? NULL : "no mapping",
        .no_rmw = row.locks && !row.writes_unlocked ? NULL : "no locks",
    };
}

static struct weir_layout *extents(int64_t count, int64_t size, int64_t stride)
{
    return layout_loop(count, stride, layout_block(0, size));
}

/* Consumes the layout. */
static struct method_plan plan_alone(const struct storage *storage, enum direction direction,
                                     struct method_hints hints, struct weir_layout *layout)
{
    struct circumstances how = { direction, hints, .ranks = 1 };
    struct selection in_file = selection_whole(layout, 0);
    struct method_plan plan = plan_method(storage, &how, &in_file);

    weir_layout_destroy(layout);
    return plan;
}

static const struct method_hints NO_HINTS = { .method = WEIR_METHOD_AUTO };

static void methods_follow_the_pattern_and_the_storage(void **state)
{
    static const struct {
        const char *type;
        enum direction direction;
        enum weir_method method;
        int64_t size, stride;
        int least_depth;
    } cases[] = {
        { CEPH, DIRECTION_WRITE, WEIR_METHOD_SIEVE, 64, 512, 1 },
        { CEPH, DIRECTION_READ, WEIR_METHOD_SIEVE, 64, 512, 1 },
        { "nfs4", DIRECTION_WRITE, WEIR_METHOD_SIEVE, 64, 512, 2 },
        { OTHER_FUSE, DIRECTION_WRITE, WEIR_METHOD_PLAIN, 64, 512, 2 },
        { OTHER_FUSE, DIRECTION_READ, WEIR_METHOD_SIEVE, 64, 512, 2 },
        { "ext4", DIRECTION_WRITE, WEIR_METHOD_MAP, 64, 512, 1 },
        { CEPH, DIRECTION_WRITE, WEIR_METHOD_PLAIN, 4 * KIB, 64 * MIB, 1 },
        { CEPH, DIRECTION_READ, WEIR_METHOD_PLAIN, 4 * KIB, 64 * MIB, 2 },
        { "nfs4", DIRECTION_WRITE, WEIR_METHOD_PLAIN, 4 * KIB, 64 * MIB, 2 },
        { "lustre", DIRECTION_WRITE, WEIR_METHOD_PLAIN, MIB, 64 * MIB, 1 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct label label = { cases[i].type, cases[i].direction, 1, cases[i].size };
        struct storage storage = storage_of(label.type, 1);
        struct method_plan plan = plan_alone(&storage, label.direction, NO_HINTS,
                                             extents(32768, cases[i].size, cases[i].stride));

        expect(&label, plan.method == cases[i].method);
        expect(&label, plan.depth >= cases[i].least_depth);
    }
}

static void hints_are_obeyed_where_that_is_safe(void **state)
{
    static const struct {
        const char *type;
        struct method_hints hints;
        enum weir_method method;
    } cases[] = {
        { CEPH, { .no_sieving = true }, WEIR_METHOD_PLAIN },
        { CEPH, { .method = WEIR_METHOD_PLAIN }, WEIR_METHOD_PLAIN },
        { CEPH, { .method = WEIR_METHOD_MAP }, WEIR_METHOD_PLAIN },
        { CEPH, { .window_limit_bytes = 64 * KIB }, WEIR_METHOD_SIEVE },
        { "ext4", { .method = WEIR_METHOD_SIEVE }, WEIR_METHOD_SIEVE },
        { OTHER_FUSE, { .method = WEIR_METHOD_SIEVE }, WEIR_METHOD_PLAIN },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct label label = { cases[i].type, DIRECTION_WRITE, 1, 64 };
        struct storage storage = storage_of(label.type, 1);
        struct method_plan plan =
            plan_alone(&storage, DIRECTION_WRITE, cases[i].hints, extents(32768, 64, 512));
        int64_t limit = cases[i].hints.window_limit_bytes;

        expect(&label, plan.method == cases[i].method);
        expect(&label, limit == 0 || plan.window_bytes <= limit);
    }
}

static void dense_parts_of_records_are_judged_by_themselves(void **state)
{
    enum {
        RECORDS = 8,
        EXTENTS = 4096
    };
    struct weir_layout *layout = layout_loop(RECORDS, 16 * MIB, extents(EXTENTS, 64, 128));
    struct selection all = selection_whole(layout, 0);
    struct storage ceph = storage_of(CEPH, 2), ext4 = storage_of("ext4", 1);

    (void)state;
    for (enum direction direction = DIRECTION_READ; direction <= DIRECTION_WRITE; direction++) {
        struct circumstances how = { direction, .ranks = 1 };
        struct method_plan plan = plan_method(&ceph, &how, &all);

        assert_int_equal(plan_stretch(&ceph, direction, &all), all.size);
        assert_int_equal(plan.method, WEIR_METHOD_SIEVE);
        assert_in_range(plan.gap_bytes, 64, 15 * MIB);
        assert_true(10 * plan.predicted_ns < plan.exact_ns);
        for (int64_t position = 0; position < all.size; position += EXTENTS * 64) {
            struct selection rest = selection_slice(&all, position, all.size - position);
            struct selection record = selection_slice(&rest, 0, EXTENTS * 64);

            assert_int_equal(plan_stretch(&ext4, direction, &rest), record.size);
            assert_int_not_equal(plan_method(&ext4, &how, &record).method, WEIR_METHOD_PLAIN);
        }
    }
    weir_layout_destroy(layout);
}

static int64_t random_scale(int most_bits)
{
    return dice(1, INT64_C(1) << dice(0, most_bits));
}

static void every_method_plan_is_safe_and_within_its_buffer(void **state)
{
    (void)state;
    for (int trial = 0; trial < 20000; trial++) {
        struct label label = { TYPES[dice(0, COUNT_OF(TYPES) - 1)], (enum direction)dice(0, 1),
                               RANKS[dice(0, COUNT_OF(RANKS) - 1)], random_scale(26) };
        struct storage storage = storage_of(label.type, (int)dice(1, 2));
        struct circumstances how = { label.direction, .ranks = label.ranks, .tiled = dice(0, 1),
                                     .residency = (enum residency)dice(0, RESIDENCY_COLD) };
        struct weir_layout *layout = extents(random_scale(20), label.extent_bytes,
                                             label.extent_bytes + random_scale(26) - 1);
        struct selection in_file = selection_whole(layout, random_scale(30));
        struct method_plan plan = plan_method(&storage, &how, &in_file);
        bool rewrites = label.direction == DIRECTION_WRITE &&
                        (plan.method == WEIR_METHOD_SIEVE || plan.prefills);

        expect(&label, plan.depth >= 1 && plan.window_bytes > 0 && plan.batch_bytes > 0);
        expect(&label, plan.depth * plan.window_bytes <= PLAN_BUFFER_BYTES);
        expect(&label, plan.predicted_ns > 0 && isfinite(plan.predicted_ns) && plan.why);
        expect(&label, !(rewrites && storage.no_rmw));
        expect(&label, !(plan.method == WEIR_METHOD_MAP && storage.no_map && !plan.prefetches));
        weir_layout_destroy(layout);
    }
}

static struct request_summary summary_for(const struct storage *storage, enum direction direction,
                                          int ranks, struct selection in_file)
{
    struct circumstances how = { direction, .ranks = ranks };
    struct transfer transfer = { direction, in_file, selection_contiguous(0, in_file.size) };
    struct request_summary summary = summary_of(storage, &how, &transfer);

    summary.open_elsewhere = true;
    return summary;
}

/* The ranks take turns, `count` times, each with an extent and then a hole. */
struct workload {
    struct label label;
    int nodes;
    int64_t count, hole_bytes;
};

/* Not aligned to any storage's block. */
#define HEADER_BYTES (12 * KIB)

static struct request_summary summarise(const struct workload *w)
{
    const struct label *label = &w->label;
    struct storage storage = storage_of(label->type, w->nodes);
    int64_t step = label->extent_bytes + w->hole_bytes;
    struct weir_layout *layout = extents(w->count, label->extent_bytes, step * label->ranks);
    struct request_summary all =
        summary_for(&storage, label->direction, label->ranks, selection_contiguous(0, 0));

    for (int rank = 0; rank < label->ranks; rank++) {
        struct request_summary one =
            summary_for(&storage, label->direction, label->ranks,
                        selection_whole(layout, HEADER_BYTES + rank * step));

        summary_merge(&all, &one);
    }
    weir_layout_destroy(layout);
    return all;
}

static struct collective_setting setting_for(const struct workload *w)
{
    return (struct collective_setting){
        .direction = w->label.direction,
        .ranks = w->label.ranks,
        .nodes = w->nodes,
        .largest_node = (int)divide_up(w->label.ranks, w->nodes),
        .stripe_count = filesystem_of_mount(w->label.type, "rw").lustre ? 4 : -1,
        .chunk_limit_bytes = 16 * MIB,
    };
}

static int cluster_nodes(int ranks)
{
    return (int)max64(2, divide_up(ranks, 32));
}

/* Checks what holds for every plan. */
static struct collective_plan plan_together(const struct label *label,
                                            const struct collective_setting *setting,
                                            const struct request_summary *summary)
{
    struct collective_plan plan = plan_collective(setting, summary);
    const struct domains *domains = &plan.domains;
    int64_t block = summary->costs.block_bytes;

    expect(label, plan.predicted_ns > 0 && isfinite(plan.predicted_ns) && plan.why);
    if (!plan.aggregates)
        return plan;
    expect(label, domains->count >= 1 && domains->count <= min64(label->ranks, MOST_AGGREGATORS));
    expect(label, domains->low == summary->low && domains->high == summary->high);
    expect(label, domains->base % block == 0 && domains->unit_bytes % block == 0);
    expect(label, domains->chunk_bytes > 0 && domains->chunk_bytes <= setting->chunk_limit_bytes);
    expect(label, plan.slot_bytes > 0 && plan.slot_bytes <= LARGEST_SLOT_BYTES);
    /* An aggregator maps its node's slots, and has two chunks if it overlaps. */
    expect(label,
           plan.slot_bytes * setting->largest_node + (1 + plan.overlaps) * domains->chunk_bytes <=
               64 * MIB);
    expect(label, !(summary->no_rmw && plan.filled_hole_bytes > 0));
    return plan;
}

static void collective_calls_aggregate_where_that_pays(void **state)
{
    static const struct {
        const char *type;
        enum direction direction;
        bool aggregates;
        int64_t size, count, hole_bytes;
    } cases[] = {
        { CEPH, DIRECTION_READ, true, 4 * KIB, 8192, 0 },
        { CEPH, DIRECTION_WRITE, true, 4 * KIB, 2048, 0 },
        { CEPH, DIRECTION_WRITE, true, 64, 32768, 16 },
        { "lustre", DIRECTION_WRITE, true, 1000, 2048, 0 },
        { "nfs4", DIRECTION_WRITE, true, 256, 8192, 0 },
        { OTHER_FUSE, DIRECTION_WRITE, true, 256, 8192, 0 },
        { CEPH, DIRECTION_READ, false, 256 * MIB, 1, 0 },
        { CEPH, DIRECTION_WRITE, false, 256 * MIB, 1, 0 },
        { "lustre", DIRECTION_READ, false, 256 * MIB, 1, 0 },
        { "nfs4", DIRECTION_READ, false, 256 * MIB, 1, 0 },
        { "nfs4", DIRECTION_WRITE, false, 256 * MIB, 1, 0 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t r = 0; r < COUNT_OF(RANKS); r++) {
            struct workload w = { { cases[i].type, cases[i].direction, RANKS[r], cases[i].size },
                                  cluster_nodes(RANKS[r]),
                                  cases[i].count,
                                  cases[i].hole_bytes };
            struct collective_setting setting = setting_for(&w);
            struct request_summary summary = summarise(&w);
            struct collective_plan plan = plan_together(&w.label, &setting, &summary);

            expect(&w.label, plan.aggregates == cases[i].aggregates);
            expect(&w.label, !plan.aggregates || plan.holes == (w.hole_bytes > 0));
        }
}

static void a_small_read_behind_read_ahead_has_one_aggregator(void **state)
{
    struct workload w = { { CEPH, DIRECTION_READ, 8, 4 * KIB }, 4, 512, 0 };
    struct collective_setting setting = setting_for(&w);
    struct request_summary summary = summarise(&w);
    struct collective_plan plan = plan_together(&w.label, &setting, &summary);

    (void)state;
    expect(&w.label, plan.aggregates && plan.domains.count == 1);
}

static void a_sole_writer_serves_few_nodes_on_cephfs(void **state)
{
    static const struct {
        const char *type;
        int nodes;
        bool open_elsewhere, is_sole;
    } cases[] = { { CEPH, 2, false, true },
                  { CEPH, 2, true, false },
                  { CEPH, 16, false, false },
                  { "nfs4", 2, false, false } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct workload w = {
            { cases[i].type, DIRECTION_WRITE, 64, 512 }, cases[i].nodes, 8192, 0
        };
        struct collective_setting setting = setting_for(&w);
        struct request_summary summary = summarise(&w);

        summary.open_elsewhere = cases[i].open_elsewhere;
        expect(&w.label, (plan_together(&w.label, &setting, &summary).domains.count == 1) ==
                             cases[i].is_sole);
    }
}

static void one_node_aggregates_only_small_writes(void **state)
{
    static const struct {
        struct workload workload;
        bool aggregates;
    } cases[] = {
        { { { "ext4", DIRECTION_WRITE, 64, 128 }, 1, 8, 0 }, true },
        { { { "ext4", DIRECTION_WRITE, 64, 8 }, 1, 128, 0 }, true },
        { { { CEPH, DIRECTION_WRITE, 64, 128 }, 1, 8, 0 }, true },
        { { { "ext4", DIRECTION_WRITE, 2, 256 * MIB }, 1, 1, 0 }, false },
        { { { "ext4", DIRECTION_WRITE, 64, 256 * MIB }, 1, 1, 0 }, false },
        { { { "ext4", DIRECTION_READ, 8, 256 * MIB }, 1, 1, 0 }, false },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct workload *w = &cases[i].workload;
        struct collective_setting setting = setting_for(w);
        struct request_summary summary = summarise(w);

        expect(&w->label,
               plan_together(&w->label, &setting, &summary).aggregates == cases[i].aggregates);
    }
}

static void aggregation_that_is_asked_for_uses_many_nodes(void **state)
{
    (void)state;
    for (size_t t = 0; t < COUNT_OF(TYPES); t++)
        for (size_t r = 0; r < COUNT_OF(RANKS); r++) {
            struct workload w = { { TYPES[t], DIRECTION_WRITE, RANKS[r], 8 * MIB },
                                  cluster_nodes(RANKS[r]),
                                  .count = 1 };
            struct collective_setting setting = setting_for(&w);
            struct request_summary summary = summarise(&w);

            setting.asked_for = true;
            struct collective_plan plan = plan_together(&w.label, &setting, &summary);

            expect(&w.label, plan.aggregates && !plan.holes);
            /* A few stripes have no use for many. */
            int64_t useful = setting.stripe_count > 0 ? 4 * setting.stripe_count : MOST_AGGREGATORS;

            expect(&w.label, 2 * plan.domains.count > min64(w.nodes, useful));
            setting.aggregators = 2;
            setting.chunk_limit_bytes = MIB;
            expect(&w.label, plan_together(&w.label, &setting, &summary).domains.count == 2);
        }
}

static void without_lockahead_an_object_has_one_writer_however_slow_the_clients(void **state)
{
    struct workload w = { { "lustre", DIRECTION_WRITE, 64, KIB }, 16, 4096, 0 };
    struct collective_setting setting = setting_for(&w);
    struct request_summary summary = summarise(&w);

    (void)state;
    summary.costs.byte_ns[DIRECTION_WRITE] *= 100;
    struct collective_plan plan = plan_together(&w.label, &setting, &summary);

    expect(&w.label, plan.locks_ahead && plan.domains.count > setting.stripe_count);
    setting.no_lockahead = setting.asked_for = true;
    plan = plan_together(&w.label, &setting, &summary);
    expect(&w.label, !plan.locks_ahead && plan.domains.count == setting.stripe_count);
}

static void some_calls_cannot_be_aggregated(void **state)
{
    struct workload w = { { CEPH, DIRECTION_WRITE, 8, 64 }, 2, 4096, 0 };
    struct collective_setting setting = setting_for(&w);
    struct storage storage = storage_of(CEPH, 2);
    struct weir_layout *backwards = extents(100, 8, -16);
    struct request_summary all = summarise(&w);
    struct request_summary none =
        summary_for(&storage, DIRECTION_WRITE, 8, selection_contiguous(0, 0));
    struct request_summary unordered =
        summary_for(&storage, DIRECTION_WRITE, 8, selection_whole(backwards, MIB));

    (void)state;
    setting.asked_for = true;
    assert_false(plan_collective(&setting, &none).aggregates);
    summary_merge(&all, &none);
    assert_true(plan_collective(&setting, &all).aggregates);
    summary_merge(&all, &unordered);
    assert_false(plan_collective(&setting, &all).aggregates);
    weir_layout_destroy(backwards);
}

static void summaries_merge_alike_in_any_order(void **state)
{
    enum {
        COUNT = 64
    };
    struct request_summary each[COUNT];
    int64_t size = 0;

    (void)state;
    for (int rank = 0; rank < COUNT; rank++) {
        struct storage storage = storage_of(CEPH, 2);
        struct weir_layout *layout = extents(random_scale(10), 100, 100 + random_scale(20));

        storage.costs.call_ns[DIRECTION_WRITE] += rank;
        each[rank] =
            summary_for(&storage, DIRECTION_WRITE, COUNT, selection_whole(layout, 7 + rank));
        size += layout->size;
        weir_layout_destroy(layout);
    }
    struct request_summary chain = each[COUNT - 1];
    double slowest_ns = chain.costs.call_ns[DIRECTION_WRITE];

    for (int rank = COUNT - 2; rank >= 0; rank--)
        summary_merge(&chain, &each[rank]);
    for (int step = 1; step < COUNT; step *= 2)
        for (int rank = 0; rank < COUNT; rank += 2 * step)
            summary_merge(&each[rank], &each[rank + step]);
    assert_memory_equal(&chain, &each[0], offsetof(struct request_summary, costs));
    assert_int_equal(chain.ranks, COUNT);
    assert_int_equal(chain.size, size);
    assert_int_equal(chain.low, 7);
    assert_true(chain.costs.call_ns[DIRECTION_WRITE] == slowest_ns);
    assert_true(each[0].costs.call_ns[DIRECTION_WRITE] == slowest_ns);
}

/* Small and large reads in turn, from a server with these costs. */
static void observe_reads(struct costs *costs, const struct costs *row, double call_ns,
                          double byte_ns)
{
    for (int i = 0; i < 1000; i++) {
        int64_t bytes = i % 2 ? 4 * MIB : 4 * KIB;

        costs_observe(costs, row, DIRECTION_READ, bytes, 1,
                      (int64_t)(call_ns + (double)bytes * byte_ns));
    }
}

static void costs_follow_the_calls(void **state)
{
    static const double factors[][2] = {
        { 1, 1 }, { 20, 1 }, { 10, 10 }, { 0.5, 0.5 }, { 8, 0.5 }
    };
    const struct costs row = storage_of("nfs4", 2).costs;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        double call_ns = factors[i][0] * row.call_ns[DIRECTION_READ];
        double byte_ns = factors[i][1] * row.byte_ns[DIRECTION_READ];
        struct costs costs = row;

        observe_reads(&costs, &row, call_ns, byte_ns);
        assert_in_range((int)(100 * costs.call_ns[DIRECTION_READ] / call_ns), 90, 110);
        assert_in_range((int)(100 * costs.byte_ns[DIRECTION_READ] / byte_ns), 90, 110);
        assert_true(costs.call_ns[DIRECTION_WRITE] == row.call_ns[DIRECTION_WRITE]);
    }
}

static void slow_bytes_do_not_narrow_the_gaps_worth_sieving(void **state)
{
    struct storage storage = storage_of("nfs4", 2);
    const struct costs row = storage.costs;
    int64_t gap = plan_cluster_gap(&storage, DIRECTION_READ);

    (void)state;
    observe_reads(&storage.costs, &row, row.call_ns[DIRECTION_READ],
                  10 * row.byte_ns[DIRECTION_READ]);
    assert_true(storage.costs.byte_ns[DIRECTION_READ] > 4 * row.byte_ns[DIRECTION_READ]);
    assert_in_range(plan_cluster_gap(&storage, DIRECTION_READ), gap - 1, 2 * gap);
}

static void stalls_and_cache_hits_move_the_costs_little(void **state)
{
    const struct costs row = storage_of(CEPH, 2).costs;
    struct costs costs = row;

    (void)state;
    costs_observe(&costs, &row, DIRECTION_READ, 4 * KIB, 1, 60 * SECOND_NS);
    assert_true(costs.call_ns[DIRECTION_READ] < 4 * row.call_ns[DIRECTION_READ]);
    observe_reads(&costs, &row, 0, 0);
    assert_true(costs.call_ns[DIRECTION_READ] > row.call_ns[DIRECTION_READ] / 20);
    assert_true(costs.byte_ns[DIRECTION_READ] > row.byte_ns[DIRECTION_READ] / 20);
}

static void a_slow_server_makes_wider_gaps_worth_sieving(void **state)
{
    struct storage storage = storage_of("nfs4", 2);
    const struct costs row = storage.costs;
    int64_t stride = 8 * plan_cluster_gap(&storage, DIRECTION_READ);

    (void)state;
    assert_int_equal(
        plan_alone(&storage, DIRECTION_READ, NO_HINTS, extents(4096, 64, stride)).method,
        WEIR_METHOD_PLAIN);
    observe_reads(&storage.costs, &row, 50 * row.call_ns[DIRECTION_READ],
                  row.byte_ns[DIRECTION_READ]);
    assert_int_equal(
        plan_alone(&storage, DIRECTION_READ, NO_HINTS, extents(4096, 64, stride)).method,
        WEIR_METHOD_SIEVE);
}

static int64_t records_in_a_log(const struct storage *storage, int64_t gap_bytes)
{
    double each_ns = plan_held_extent_ns(storage, 64, gap_bytes);
    int64_t count = 1;

    while (!plan_log_is_full(&storage->costs, 64 * count, each_ns * (double)count))
        count++;
    return count;
}

static void a_log_ends_before_its_flush_would_take_half_a_second(void **state)
{
    static const int64_t gaps[] = { 64, 4 * KIB, 64 * KIB, MIB };

    (void)state;
    for (size_t t = 0; t < sizeof(TYPES) / sizeof(*TYPES); t++)
        for (size_t g = 0; g < sizeof(gaps) / sizeof(*gaps); g++) {
            struct storage storage = storage_of(TYPES[t], 2);
            struct label label = { TYPES[t], DIRECTION_WRITE, 1, gaps[g] };
            int64_t count = records_in_a_log(&storage, gaps[g]);
            struct method_plan plan =
                plan_alone(&storage, DIRECTION_WRITE, NO_HINTS, extents(count, 64, 64 + gaps[g]));

            expect(&label, count > 100 && plan.predicted_ns < 0.5 * SECOND_NS);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(methods_follow_the_pattern_and_the_storage),
        cmocka_unit_test(hints_are_obeyed_where_that_is_safe),
        cmocka_unit_test(dense_parts_of_records_are_judged_by_themselves),
        cmocka_unit_test(every_method_plan_is_safe_and_within_its_buffer),
        cmocka_unit_test(collective_calls_aggregate_where_that_pays),
        cmocka_unit_test(a_small_read_behind_read_ahead_has_one_aggregator),
        cmocka_unit_test(a_sole_writer_serves_few_nodes_on_cephfs),
        cmocka_unit_test(one_node_aggregates_only_small_writes),
        cmocka_unit_test(aggregation_that_is_asked_for_uses_many_nodes),
        cmocka_unit_test(without_lockahead_an_object_has_one_writer_however_slow_the_clients),
        cmocka_unit_test(some_calls_cannot_be_aggregated),
        cmocka_unit_test(summaries_merge_alike_in_any_order),
        cmocka_unit_test(a_log_ends_before_its_flush_would_take_half_a_second),
        cmocka_unit_test(costs_follow_the_calls),
        cmocka_unit_test(slow_bytes_do_not_narrow_the_gaps_worth_sieving),
        cmocka_unit_test(stalls_and_cache_hits_move_the_costs_little),
        cmocka_unit_test(a_slow_server_makes_wider_gaps_worth_sieving),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
