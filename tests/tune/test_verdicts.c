/* The trial and DIAL's rule, on traffic that is spelt out. */
#include "unit.h"

#include "common/units.h"
#include "tune/policy/dial.h"
#include "tune/policy/trial.h"

static const struct site_bounds NO_BOUNDS;

struct bench {
    struct trial trial;
    struct situation s;
    struct traffic now;
    int64_t pending_bytes, other_rpcs;
    const char *last_action;
    struct decision last;
};

/* Half a second of reads or writes of 64 KiB. */
static void pass(struct bench *b, int intervals, enum way way, int64_t rpcs, int64_t in_flight)
{
    for (int i = 0; i < intervals; i++) {
        struct decision decision = { 0 };
        int64_t slots = b->s.current.of[KNOB_IN_FLIGHT] + 1;

        b->now = (struct traffic){ 0.5,
                                   .probes = 1,
                                   .full_slot_probes = in_flight >= slots,
                                   .most_in_flight = in_flight,
                                   .slots = slots,
                                   .in_flight = in_flight,
                                   .rpc_limit_bytes = b->s.current.of[KNOB_PAGES] * 4 * KIB };
        b->now.rpcs[way] = rpcs;
        b->now.bytes[way] = rpcs * 64 * KIB;
        b->now.rpcs[!way] = b->other_rpcs;
        b->now.bytes[!way] = b->other_rpcs * 64 * KIB;
        b->now.rpc_us[way] = in_flight * 500000;
        b->now.pending_bytes[way] = b->pending_bytes;
        b->s.tick++;
        trial_advance(&b->trial, &b->s, &decision);
        b->last_action = decision.action ? decision.action : b->last_action;
        b->last = decision.action ? decision : b->last;
        b->s.current = decision.action ? decision.setting : b->s.current;
    }
}

/* From so many RPCs an interval, with all 9 slots taken. */
static void begin_from(struct bench *b, int64_t rpcs, enum move move, enum node_file knob,
                       int64_t value)
{
    struct setting tried = { { 1024, 8, 64 } };

    b->s = (struct situation){ .now = &b->now,
                               .current = tried,
                               .original = tried,
                               .bounds =
                                   bounds_of_device(&NO_BOUNDS, DEVICE_OSC,
                                                    &(struct reading){ .setting = tried }, 4 * KIB),
                               .interval_seconds = 0.5,
                               .latency_limit_seconds = 1 };
    b->last_action = "";
    pass(b, 4, WAY_WRITE, rpcs, 9);
    tried.of[knob] = value;
    trial_begin(&b->trial, &b->s, move, &tried);
    b->s.current = tried;
}

static void begin(struct bench *b, enum move move, enum node_file knob, int64_t value)
{
    begin_from(b, 1000, move, knob, value);
}

static void a_raise_is_kept_only_for_its_own_gain(void **state)
{
    static const struct {
        enum way way;
        int64_t rpcs, in_flight, kept;
    } cases[] = {
        { WAY_WRITE, 3000, 33, 32 },
        { WAY_WRITE, 1000, 33, 8 }, /* only latency */
        { WAY_WRITE, 600, 33, 8 },
        { WAY_WRITE, 3000, 8, 8 }, /* faster, but without the new slots */
        { WAY_READ, 3000, 33, 8 }, /* another phase */
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bench b = { 0 };

        begin(&b, MOVE_MORE_RPCS, KNOB_IN_FLIGHT, 32);
        pass(&b, 3, cases[i].way, cases[i].rpcs, cases[i].in_flight);
        assert_string_equal(b.last_action, cases[i].kept == 32 ? "keep" : "undo");
        assert_int_equal(b.s.current.of[KNOB_IN_FLIGHT], cases[i].kept);
    }
}

static void a_move_is_blamed_only_if_the_undo_helps(void **state)
{
    (void)state;
    for (int recovers = 0; recovers < 2; recovers++) {
        struct bench b = { 0 };

        begin(&b, MOVE_RESIZE, KNOB_PAGES, 256);
        pass(&b, 3, WAY_WRITE, 400, 3);
        pass(&b, 3, WAY_WRITE, recovers ? 1000 : 400, recovers ? 9 : 3);
        assert_int_equal(b.s.current.of[KNOB_PAGES], 1024);
        assert_string_equal(b.last_action, recovers ? "undo" : "acquit");
        assert_int_equal(b.trial.rests[MOVE_RESIZE].failures, recovers);
    }
}

static void a_gain_that_outlasts_the_undo_is_not_the_moves(void **state)
{
    (void)state;
    for (int outlasts = 0; outlasts < 2; outlasts++) {
        struct bench b = { 0 };

        begin(&b, MOVE_RESIZE, KNOB_PAGES, 256);
        pass(&b, 3, WAY_WRITE, 1500, 9);
        pass(&b, 3, WAY_WRITE, outlasts ? 1500 : 1000, 9);
        assert_int_equal(b.s.current.of[KNOB_PAGES], outlasts ? 1024 : 256);
    }
}

static void smaller_rpcs_are_judged_after_the_old_data_has_drained(void **state)
{
    struct bench b = { .pending_bytes = 640 * KIB * 1500 };

    (void)state;
    begin(&b, MOVE_RESIZE, KNOB_PAGES, 256);
    pass(&b, 11, WAY_WRITE, 1500, 9);
    assert_string_equal(b.last_action, "");
    pass(&b, 2, WAY_WRITE, 900, 9);
    pass(&b, 3, WAY_WRITE, 1000, 9);
    assert_int_equal(b.s.current.of[KNOB_PAGES], 1024);
}

static void reads_and_writes_together_are_one_phase(void **state)
{
    struct bench b = { .other_rpcs = 900 };

    (void)state;
    begin(&b, MOVE_MORE_RPCS, KNOB_IN_FLIGHT, 32);
    b.other_rpcs = 2700;
    pass(&b, 3, WAY_READ, 3000, 33);
    assert_string_equal(b.last_action, "keep");
}

static void plain_harm_is_undone_at_once(void **state)
{
    struct bench b = { 0 };

    (void)state;
    begin(&b, MOVE_FEWER_RPCS, KNOB_IN_FLIGHT, 4);
    pass(&b, 1, WAY_WRITE, 550, 5);
    assert_int_equal(b.s.current.of[KNOB_IN_FLIGHT], 8);
}

/* The server has just become 16 times slower, and then serves as many with fewer in flight. */
static void a_verdicts_figures_are_those_of_the_change(void **state)
{
    static const enum move moves[] = { MOVE_BACK_OFF, MOVE_FEWER_RPCS };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        struct bench b = { 0 };
        struct setting tried;

        begin(&b, MOVE_MORE_RPCS, KNOB_IN_FLIGHT, 35);
        pass(&b, 3, WAY_WRITE, 4000, 36);
        pass(&b, 1, WAY_WRITE, 250, 36);
        tried = b.s.current;
        tried.of[KNOB_IN_FLIGHT] = 8;
        trial_begin(&b.trial, &b.s, moves[i], &tried);
        b.s.current = tried;
        pass(&b, 3, WAY_WRITE, 250, 9);
        assert_string_equal(b.last.reason, "throughput +0%, latency -75%");
    }
}

/* 9 in flight and 2 finished in an interval: each takes 2.25 s. */
static void backing_off_stays_only_if_the_latency_falls(void **state)
{
    (void)state;
    for (int falls = 0; falls < 2; falls++) {
        struct bench b = { 0 };

        begin_from(&b, 2, MOVE_BACK_OFF, KNOB_IN_FLIGHT, 4);
        pass(&b, 5, WAY_WRITE, 2, 5);
        pass(&b, 30, WAY_WRITE, falls ? 2 : 1, 5);
        assert_int_equal(b.s.current.of[KNOB_IN_FLIGHT], falls ? 4 : 8);
    }
}

static void dial_takes_the_larger_of_the_likely(void **state)
{
    struct candidates list = {
        { { { { 256, 8 } }, 0.99 }, { { { 1024, 32 } }, 0.81 }, { { { 1024, 256 } }, 0.80 } }, 3
    };

    (void)state;
    for (int way = 0; way < WAYS; way++)
        assert_ptr_equal(dial_choose(&list, way), &list.at[1]);
    list.at[0].probability = list.at[1].probability = 0.8;
    assert_null(dial_choose(&list, WAY_READ));
}

static void candidates_fit_the_page_and_the_servers_blocks(void **state)
{
    static const struct {
        int64_t page_bytes, block_bytes, write_kib, least, most;
    } cases[] = {
        { 4 * KIB, 4 * KIB, 4096, 16, 1024 },
        { 4 * KIB, MIB, 4096, 256, 1024 },
        { 64 * KIB, UNKNOWN, 4096, 1, 64 },
        { 4 * KIB, 4 * KIB, 1024, 50, 50 }, /* a split setting is left alone */
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct reading r = { .max_rpc_bytes = 4 * MIB,
                             .block_bytes = cases[i].block_bytes,
                             .rpc_limit_kib = { 4096, cases[i].write_kib } };
        struct situation s = { .current = { { 50, 8 } },
                               .bounds = bounds_of_device(&NO_BOUNDS, DEVICE_OSC, &r,
                                                          cases[i].page_bytes) };
        struct candidates list;

        dial_list(&s, &list);
        assert_int_equal(list.at[0].setting.of[KNOB_PAGES], cases[i].least);
        assert_int_equal(list.at[list.count - 1].setting.of[KNOB_PAGES], cases[i].most);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_raise_is_kept_only_for_its_own_gain),
        cmocka_unit_test(a_move_is_blamed_only_if_the_undo_helps),
        cmocka_unit_test(a_gain_that_outlasts_the_undo_is_not_the_moves),
        cmocka_unit_test(smaller_rpcs_are_judged_after_the_old_data_has_drained),
        cmocka_unit_test(reads_and_writes_together_are_one_phase),
        cmocka_unit_test(plain_harm_is_undone_at_once),
        cmocka_unit_test(a_verdicts_figures_are_those_of_the_change),
        cmocka_unit_test(backing_off_stays_only_if_the_latency_falls),
        cmocka_unit_test(dial_takes_the_larger_of_the_likely),
        cmocka_unit_test(candidates_fit_the_page_and_the_servers_blocks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
