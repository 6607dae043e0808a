/* Admission, reclaim and the SLO monitor. */
#include <errno.h>

#include "pool/engine/core/state.h"
#include "pool/engine/rig.h"

#define CHANNEL_BYTES_PER_S (4 * MIB)

static void ask(struct rig *rig, const char *name, int offer, int harvest)
{
    struct action action = { .offer_bytes_per_s = offer * CHANNEL_BYTES_PER_S,
                             .harvest_bytes_per_s = harvest * CHANNEL_BYTES_PER_S };

    engine_act(rig->engine, rig_status(rig, name).id, &action);
    rig_run(rig, 100 * MILLISECOND_NS);
}

static int borrowed(struct rig *rig, const char *name)
{
    return __builtin_popcountll(rig_status(rig, name).borrowed);
}

/* Volumes "a", "b", ... with so many channels each, up to a 0. */
static struct rig *rig_with(const int *widths)
{
    int channels = 0;

    for (const int *width = widths; *width; width++)
        channels += *width;

    struct rig *rig = rig_create(channels, 64);

    for (int i = 0; widths[i]; i++)
        rig_add_largest(rig, (char[]){ (char)('a' + i), 0 }, widths[i] * CHANNEL_PARTS);
    return rig;
}

static void test_a_harvest_takes_an_exact_fit_then_smaller_then_larger(void **state)
{
    static const struct {
        int wanted;
        uint64_t channels;
    } cases[] = { { 1, 0x02 }, { 2, 0xc0 }, { 3, 0xc2 }, { 4, 0x3c }, { 7, 0xfe }, { 8, 0xfe } };
    struct rig *rig = rig_with((const int[]){ 1, 1, 4, 2, 0 });

    (void)state;
    for (const char *name = "a\0b\0c\0d\0"; *name; name += 2)
        ask(rig, name, 4, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ask(rig, "a", 1, cases[i].wanted);
        assert_int_equal(rig_status(rig, "a").borrowed, cases[i].channels);
        ask(rig, "a", 1, 0);
    }
    ask(rig, "b", 0, 0);
    ask(rig, "d", 0, 0);
    ask(rig, "a", 0, 3);
    assert_int_equal(rig_status(rig, "c").lent, 0x1c);
    ask(rig, "c", 1, 0);
    assert_int_equal(borrowed(rig, "a"), 1);
    rig_destroy(rig);
}

static void test_admission_drops_what_is_not_permitted(void **state)
{
    (void)state;
    for (int permitted = 0; permitted < 4; permitted++) {
        struct rig *rig = rig_with((const int[]){ 1, 1, 0 });
        struct volume_settings a = rig_status(rig, "a").settings, b = rig_status(rig, "b").settings;

        a.borrow = permitted & 1;
        b.lend = permitted & 2;
        assert_int_equal(rig_change(rig, "a", &a), 0);
        assert_int_equal(rig_change(rig, "b", &b), 0);
        ask(rig, "b", 1, 0);
        ask(rig, "a", 0, 1);
        assert_int_equal(rig_write(rig, "a", 0, 200, 1), 0);
        assert_int_equal(rig_status(rig, "a").away_bytes > 0, permitted == 3);
        rig_destroy(rig);
    }
}

static void test_short_offers_are_shared_by_credit(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 1, 6, 0 });

    (void)state;
    ask(rig, "c", 6, 0);
    ask(rig, "a", 0, 8);
    ask(rig, "b", 0, 8);
    assert_int_equal(borrowed(rig, "a"), 6);
    rig_run(rig, 6 * SECOND_NS);
    assert_int_equal(borrowed(rig, "a"), 3);
    assert_int_equal(borrowed(rig, "b"), 3);
    engine_act(rig->engine, rig_status(rig, "b").id,
               &(struct action){ .harvest_bytes_per_s = GIB, .credit = 1 });
    rig_run(rig, 6 * SECOND_NS);
    assert_int_equal(borrowed(rig, "b"), 5);
    rig_destroy(rig);
}

static int64_t traffic_on(struct rig *rig, uint64_t channels)
{
    struct channel_status status;
    int64_t bytes = 0;

    for (; channels; channels &= channels - 1) {
        engine_channel_status(rig->engine, __builtin_ctzll(channels), &status);
        bytes += status.read_bytes + status.write_bytes;
    }
    return bytes;
}

/* Volume b writes so many blocks, and leaves to a the channels that it can spare. */
static void fill_and_vacate(struct rig *rig, int64_t blocks)
{
    assert_int_equal(rig_write(rig, "b", 0, blocks, 1), 0);
    engine_act(rig->engine, rig_status(rig, "b").id,
               &(struct action){ .offer_bytes_per_s = GIB, .vacate = POOL_CHANNELS });
    ask(rig, "a", 0, 4);
    rig_run(rig, 20 * SECOND_NS);
}

static void test_data_returns_to_channels_that_were_vacated(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 4, 0 });
    int64_t some = rig_status(rig, "b").settings.size_bytes / BLOCK_BYTES * 2 / 5;

    (void)state;
    fill_and_vacate(rig, some);
    assert_int_equal(rig_write(rig, "a", 0, 1000, 1), 0);

    uint64_t lent = rig_status(rig, "b").lent;

    ask(rig, "b", 0, 0);
    rig_run(rig, 60 * SECOND_NS);

    int64_t before = traffic_on(rig, lent);

    rig_expect(rig, "b", 0, some, 1);
    assert_in_range(100 * (traffic_on(rig, lent) - before) / (some * BLOCK_BYTES), 44, 55);
    rig_audit(rig);
    rig_destroy(rig);
}

static void test_data_is_not_moved_to_the_channel_that_may_be_vacated_next(void **state)
{
    (void)state;
    for (int goal = 1; goal <= 2; goal++) {
        struct rig *rig = rig_with((const int[]){ 1, 4, 0 });
        int64_t some = rig_status(rig, "b").settings.size_bytes / BLOCK_BYTES * 2 / 5;
        const struct lane *lanes = rig_volume(rig, "b")->lanes;

        assert_int_equal(rig_write(rig, "b", 0, some, 1), 0);

        int64_t before = lanes[3].live_blocks;

        engine_act(rig->engine, rig_status(rig, "b").id,
                   &(struct action){ .offer_bytes_per_s = GIB, .vacate = 1, .vacate_goal = goal });
        rig_run(rig, 20 * SECOND_NS);
        assert_int_equal(lanes[4].live_blocks, 0);
        assert_int_equal(lanes[3].live_blocks > before, goal == 1);
        rig_expect(rig, "b", 0, some, 1);
        rig_audit(rig);
        rig_destroy(rig);
    }
}

static void test_a_lender_that_vacates_leaves_what_it_can_spare(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 4, 0 });
    int64_t all = rig_status(rig, "b").settings.size_bytes / BLOCK_BYTES, some = all * 2 / 5;

    (void)state;
    fill_and_vacate(rig, some);
    assert_int_equal(borrowed(rig, "a"), 2);

    uint64_t lent = rig_status(rig, "b").lent;
    int64_t before = traffic_on(rig, lent);

    rig_expect(rig, "b", 0, some, 1);
    assert_int_equal(traffic_on(rig, lent), before);
    assert_int_equal(rig_write(rig, "b", 0, all, 2), 0);
    rig_run(rig, 100 * MILLISECOND_NS);
    assert_int_equal(borrowed(rig, "a"), 0);
    rig_expect(rig, "b", 0, all, 2);
    rig_audit(rig);
    rig_destroy(rig);
}

static void test_a_borrower_that_only_reads_gets_its_data_onto_vacated_channels(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 4, 0 });
    int64_t all = rig_status(rig, "a").settings.size_bytes / BLOCK_BYTES;

    (void)state;
    assert_int_equal(rig_write(rig, "a", 0, all, 1), 0);
    fill_and_vacate(rig, rig_status(rig, "b").settings.size_bytes / BLOCK_BYTES * 2 / 5);
    assert_int_equal(rig_status(rig, "a").away_bytes, 0);
    for (int pass = 1; pass <= 12; pass++) {
        rig_expect(rig, "a", 0, all, 1);
        rig_run(rig, SECOND_NS);
        assert_true(rig_status(rig, "a").away_bytes / BLOCK_BYTES <=
                    pass * all / 16 + RIG_SEGMENT_BLOCKS);
    }
    assert_in_range(100 * rig_status(rig, "a").away_bytes / (all * BLOCK_BYTES), 55, 72);
    rig_audit(rig);
    rig_destroy(rig);
}

static void trade(struct rig *rig, const char *name, int offer)
{
    engine_act(rig->engine, rig_status(rig, name).id,
               &(struct action){ .offer_bytes_per_s = offer * CHANNEL_BYTES_PER_S,
                                 .harvest_bytes_per_s = GIB,
                                 .priority = PRIORITY_PEER,
                                 .trade = true });
    rig_run(rig, 100 * MILLISECOND_NS);
}

static void test_a_trader_gives_only_as_many_lanes_as_it_gets(void **state)
{
    struct rig *rig = rig_with((const int[]){ 3, 2, 2, 1, 0 });

    (void)state;
    ask(rig, "d", 0, 8);
    trade(rig, "a", 3);
    assert_int_equal(rig_status(rig, "a").lent, 0);
    trade(rig, "b", 2);
    trade(rig, "c", 2);
    rig_run(rig, 6 * SECOND_NS);
    assert_int_equal(rig_status(rig, "b").borrowed, 0x03);
    assert_int_equal(rig_status(rig, "c").borrowed, 0x04);
    assert_int_equal(rig_status(rig, "a").borrowed, 0x38);
    assert_int_equal(borrowed(rig, "d"), 0);
    trade(rig, "a", 0);
    assert_int_equal(borrowed(rig, "a"), 0);
    assert_int_equal(rig_status(rig, "b").borrowed, 0x60);

    struct volume_settings settings = rig_status(rig, "c").settings;

    settings.borrow = false;
    assert_int_equal(rig_change(rig, "c", &settings), 0);
    trade(rig, "c", 2);
    assert_int_equal(borrowed(rig, "b") + borrowed(rig, "c") + borrowed(rig, "d"), 0);
    rig_audit(rig);
    rig_destroy(rig);
}

static void test_no_data_is_moved_to_a_borrowed_channel_that_has_died(void **state)
{
    struct rig *rig = rig_create(2, 64);

    (void)state;
    assert_int_equal(rig_write(rig, "a", 0, rig_add_largest(rig, "a", CHANNEL_PARTS), 1), 0);
    assert_int_equal(rig_flush(rig, "a"), 0);
    ask(rig, "a", 0, 1);
    assert_int_equal(rig_read(rig, "a", 0), 1);
    while (rig_volume(rig, "a")->collectors == 0)
        assert_true(events_step(&rig->events, 60 * SECOND_NS));
    channel_fail(rig->engine, &rig->engine->channels[1], -EIO, "the test ended it");
    rig_run(rig, SECOND_NS);
    assert_int_equal(rig_write(rig, "a", 0, 1, 2), 0);
    rig_destroy(rig);
}

enum {
    DEPTH = 64
};

/* Volumes a and b each write so many blocks from `first` on, side by side: in order, or else at
 * random below `first`. */
static void write_both(struct rig *rig, int64_t first, int64_t blocks, bool in_order)
{
    struct parcel *parcels[2 * DEPTH] = { 0 };
    int64_t begun[2] = { 0 }, ended = 0;
    unsigned seed = 1;

    while (ended < 2 * blocks) {
        for (int i = 0; i < 2 * DEPTH; i++) {
            struct volume *volume = rig_volume(rig, i % 2 ? "b" : "a");

            if (parcels[i] && parcels[i]->done) {
                assert_int_equal(parcels[i]->request.error, 0);
                parcel_destroy(parcels[i]);
                parcels[i] = NULL;
                ended++;
            }
            if (parcels[i] || begun[i % 2] == blocks)
                continue;
            int64_t block = in_order ? first + begun[i % 2] : rand_r(&seed) % first;

            begun[i % 2]++;
            parcels[i] = parcel_create(volume, REQUEST_WRITE, block, 1, 1);
            engine_submit(volume, &parcels[i]->request);
        }
        for (int step = 0; step < 8; step++)
            events_step(&rig->events, rig->events.now_ns + SECOND_NS);
    }
}

static void test_partners_that_fill_up_together_keep_working(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 1, 0 });
    int64_t all = rig_status(rig, "a").settings.size_bytes / BLOCK_BYTES;

    (void)state;
    trade(rig, "a", 1);
    trade(rig, "b", 1);
    write_both(rig, 0, all / 2, true);
    for (int pass = 0; pass < 40; pass++)
        rig_expect(rig, pass % 2 ? "b" : "a", 0, all / 2, 1);
    rig_run(rig, 10 * SECOND_NS);
    write_both(rig, all / 2, all / 2, false);
    assert_true(rig_status(rig, "a").away_bytes > 0 && rig_status(rig, "b").away_bytes > 0);
    write_both(rig, all / 2, all - all / 2, true);
    write_both(rig, all, all, false);
    rig_expect(rig, "a", 0, all, 1);
    rig_expect(rig, "b", 0, all, 1);
    rig_audit(rig);
    rig_destroy(rig);
}

static void test_reclaimed_data_is_home_by_the_deadline_at_the_borrowers_cost(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 1, 0 });

    (void)state;
    ask(rig, "b", 1, 0);
    ask(rig, "a", 0, 1);
    assert_int_equal(rig_write(rig, "a", 0, 800, 1), 0);

    int64_t away_bytes = rig_status(rig, "a").away_bytes;

    assert_true(away_bytes > 100 * BLOCK_BYTES);
    ask(rig, "b", 0, 0);
    assert_int_equal(rig_status(rig, "a").reclaimed, 2);
    rig_run(rig, rig->setup.reclaim_ns);

    struct volume_status a = rig_status(rig, "a"), b = rig_status(rig, "b");

    assert_int_equal(a.reclaimed | a.away_bytes, 0);
    assert_int_equal(a.total.written_blocks[CAUSE_HOMECOMING] * BLOCK_BYTES, away_bytes);
    assert_true(a.total.borrowed_erases > 0);
    assert_int_equal(b.total.lent_erases, a.total.borrowed_erases);
    assert_int_equal(b.total.erases, 0);
    rig_expect(rig, "a", 0, 800, 1);
    rig_destroy(rig);
}

static void test_late_data_is_remarked_on_until_it_is_home(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 1, 0 });
    int64_t block = 0;

    (void)state;
    ask(rig, "b", 1, 0);
    ask(rig, "a", 0, 1);
    for (; rig_status(rig, "a").away_bytes == 0; block++)
        assert_int_equal(rig_write(rig, "a", block, 1, 1), 0);
    rig->medium->unreadable = rig_locate(rig, "a", block - 1, 1);
    ask(rig, "b", 0, 0);
    rig_run(rig, 2 * rig->setup.reclaim_ns);
    assert_non_null(strstr(rig_status(rig, "a").remark, "late in coming home"));
    assert_int_equal(rig_trim(rig, "a", 0, block), 0);
    rig_run(rig, SECOND_NS);
    assert_null(strstr(rig_status(rig, "a").remark, "late in coming home"));
    rig_destroy(rig);
}

static void test_a_lender_that_fills_up_gets_its_room_back(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 1, 0 });
    int64_t blocks = rig_status(rig, "a").settings.size_bytes / BLOCK_BYTES;

    (void)state;
    ask(rig, "b", 1, 0);
    ask(rig, "a", 0, 1);
    for (int version = 1; version <= 2; version++) {
        assert_int_equal(rig_write(rig, "a", 0, blocks, version), 0);
        assert_int_equal(rig_write(rig, "b", 0, blocks, version), 0);
    }
    assert_true(rig_status(rig, "a").total.written_blocks[CAUSE_HOMECOMING] > 0);
    rig_expect(rig, "a", 0, blocks, 2);
    rig_expect(rig, "b", 0, blocks, 2);
    rig_destroy(rig);
}

static void test_an_unowned_channel_is_lent_until_a_volume_wants_it(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 1, 0 });

    (void)state;
    rig_remove(rig, "b");
    ask(rig, "a", 0, 1);
    assert_int_equal(rig_write(rig, "a", 0, 800, 1), 0);
    assert_true(rig_status(rig, "a").away_bytes > 0);
    assert_int_equal(rig_write(rig, "b", 0, rig_add_largest(rig, "b", CHANNEL_PARTS), 1), 0);
    assert_int_equal(rig_status(rig, "a").away_bytes, 0);
    rig_expect(rig, "a", 0, 800, 1);
    rig_destroy(rig);
}

/* An operation of these channels takes up to 2 ms, and one in 21 up to 60. */
static void test_the_guard_cuts_a_loan_and_says_why(void **state)
{
    static const struct {
        int64_t target_ns;
        bool guests_work, cut;
    } cases[] = { { MILLISECOND_NS, true, true },
                  { MILLISECOND_NS, false, false },
                  { 100 * MILLISECOND_NS, true, false } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = rig_with((const int[]){ 1, 1, 0 });
        struct volume_settings settings = rig_status(rig, "b").settings;

        settings.target_ns = cases[i].target_ns;
        assert_int_equal(rig_change(rig, "b", &settings), 0);
        ask(rig, "b", 1, 0);
        ask(rig, "a", 0, 1);
        assert_int_equal(rig_write(rig, "a", 0, 800, 1), 0);
        for (int round = 0; round < 100 && rig_status(rig, "b").total.cuts == 0; round++) {
            rig_expect(rig, "a", 8 * round, cases[i].guests_work, 1);
            assert_int_equal(rig_write(rig, "b", round, 1, 1), 0);
        }
        assert_int_equal(rig_status(rig, "b").total.cuts, cases[i].cut);
        assert_int_equal(borrowed(rig, "a"), !cases[i].cut);
        assert_int_equal(strstr(rig->notice, "requests took over 1 ms") != NULL, cases[i].cut);
        rig_run(rig, 2 * SECOND_NS);
        assert_int_equal(borrowed(rig, "a"), 1);
        rig_destroy(rig);
    }
}

static void test_priority_caps_a_borrowers_operations(void **state)
{
    static const struct {
        enum priority lender, borrower;
        int cap;
    } cases[] = { { PRIORITY_HIGH, PRIORITY_HIGH, 4 },
                  { PRIORITY_HIGH, PRIORITY_PEER, 4 },
                  { PRIORITY_MEDIUM, PRIORITY_HIGH, 8 },
                  { PRIORITY_LOW, PRIORITY_LOW, 4 },
                  { PRIORITY_LOW, PRIORITY_HIGH, 16 } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = rig_with((const int[]){ 1, 1, 0 });
        struct parcel *parcels[100];
        int64_t in_flight[2] = { 0 };

        engine_act(rig->engine, rig_status(rig, "a").id,
                   &(struct action){ .harvest_bytes_per_s = GIB, .priority = cases[i].borrower });
        engine_act(rig->engine, rig_status(rig, "b").id,
                   &(struct action){ .offer_bytes_per_s = GIB, .priority = cases[i].lender });
        rig_run(rig, SECOND_NS);
        for (size_t n = 0; n < COUNT_OF(parcels); n++) {
            parcels[n] = parcel_create(rig_volume(rig, "a"), REQUEST_WRITE, (int64_t)n, 1, 1);
            engine_submit(rig_volume(rig, "a"), &parcels[n]->request);
        }
        WEIR_EACH (flight, &rig->medium->flights)
            in_flight[(*flight)->operation->channel]++;
        assert_int_equal(in_flight[0], 64);
        assert_int_equal(in_flight[1], cases[i].cap);
        rig_destroy(rig);
        for (size_t n = 0; n < COUNT_OF(parcels); n++)
            parcel_destroy(parcels[n]);
    }
}

static void submit_again(struct request *request)
{
    engine_submit(request->owner, request);
}

static void test_a_busy_borrower_does_not_shut_out_an_earlier_one(void **state)
{
    struct rig *rig = rig_with((const int[]){ 1, 1, 1, 0 });
    struct parcel *parcels[200];

    (void)state;
    ask(rig, "c", 1, 0);
    ask(rig, "a", 0, 1);
    assert_int_equal(rig_write(rig, "a", 0, 100, 1), 0);
    ask(rig, "a", 0, 0);
    engine_act(rig->engine, rig_status(rig, "b").id,
               &(struct action){ .harvest_bytes_per_s = GIB, .priority = PRIORITY_HIGH });
    rig_run(rig, 100 * MILLISECOND_NS);
    assert_int_equal(rig_write(rig, "b", 0, 400, 1), 0);
    assert_true(rig_status(rig, "a").away_bytes > 0 && rig_status(rig, "b").away_bytes > 0);
    for (size_t n = 0; n < COUNT_OF(parcels); n++) {
        parcels[n] = parcel_create(rig_volume(rig, "b"), REQUEST_READ, 2 * (int64_t)n, 1, 0);
        parcels[n]->request.done = submit_again;
        parcels[n]->request.owner = rig_volume(rig, "b");
        submit_again(&parcels[n]->request);
    }

    int64_t began_ns = rig->events.now_ns;

    rig_expect(rig, "a", 0, 100, 1);
    assert_true(rig->events.now_ns - began_ns < 2 * SECOND_NS);
    rig_destroy(rig);
    for (size_t n = 0; n < COUNT_OF(parcels); n++)
        parcel_destroy(parcels[n]);
}

static void test_pace_spares_a_deserted_channel_and_the_limit_on_wear_does_not(void **state)
{
    static const struct {
        struct action action;
        bool slow;
    } cases[] = { { { .pace_bytes_per_s = 8 * KIB }, true },
                  { { .pace_bytes_per_s = 8 * KIB, .vacate = 1 }, false },
                  { { .wear_bytes_per_s = 8 * KIB, .vacate = 1 }, true } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = rig_with((const int[]){ 1, 3, 0 });
        struct action action = cases[i].action;

        action.offer_bytes_per_s = CHANNEL_BYTES_PER_S;
        engine_act(rig->engine, rig_status(rig, "b").id, &action);
        ask(rig, "a", 0, 1);
        assert_int_equal(rig_write(rig, "a", 0, 800, 1), 0);
        assert_int_equal(rig_status(rig, "a").away_bytes < 30 * BLOCK_BYTES, cases[i].slow);
        rig_destroy(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_harvest_takes_an_exact_fit_then_smaller_then_larger),
        cmocka_unit_test(test_admission_drops_what_is_not_permitted),
        cmocka_unit_test(test_short_offers_are_shared_by_credit),
        cmocka_unit_test(test_a_lender_that_vacates_leaves_what_it_can_spare),
        cmocka_unit_test(test_reclaimed_data_is_home_by_the_deadline_at_the_borrowers_cost),
        cmocka_unit_test(test_late_data_is_remarked_on_until_it_is_home),
        cmocka_unit_test(test_a_lender_that_fills_up_gets_its_room_back),
        cmocka_unit_test(test_an_unowned_channel_is_lent_until_a_volume_wants_it),
        cmocka_unit_test(test_the_guard_cuts_a_loan_and_says_why),
        cmocka_unit_test(test_pace_spares_a_deserted_channel_and_the_limit_on_wear_does_not),
        cmocka_unit_test(test_a_borrower_that_only_reads_gets_its_data_onto_vacated_channels),
        cmocka_unit_test(test_a_trader_gives_only_as_many_lanes_as_it_gets),
        cmocka_unit_test(test_no_data_is_moved_to_a_borrowed_channel_that_has_died),
        cmocka_unit_test(test_partners_that_fill_up_together_keep_working),
        cmocka_unit_test(test_data_is_not_moved_to_the_channel_that_may_be_vacated_next),
        cmocka_unit_test(test_data_returns_to_channels_that_were_vacated),
        cmocka_unit_test(test_priority_caps_a_borrowers_operations),
        cmocka_unit_test(test_a_busy_borrower_does_not_shut_out_an_earlier_one),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
