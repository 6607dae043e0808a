/* Corrupt blocks, damaged metadata and dead channels. */
#include <errno.h>

#include "pool/engine/core/format.h"
#include "pool/engine/rig.h"

/* Two volumes with a channel each, and 100 flushed blocks of version 1. */
static struct rig *rig_of_two(void)
{
    struct rig *rig = rig_create(2, 64);

    for (const char *const *name = (const char *const[]){ "a", "b", NULL }; *name; name++) {
        rig_add_largest(rig, *name, CHANNEL_PARTS);
        assert_int_equal(rig_write(rig, *name, 0, 100, 1), 0);
        assert_int_equal(rig_flush(rig, *name), 0);
    }
    return rig;
}

static void churn(struct rig *rig, const char *name, int64_t from)
{
    int64_t blocks = rig_status(rig, name).settings.size_bytes / BLOCK_BYTES;

    for (int i = 0; i < 6000; i++)
        assert_int_equal(rig_write(rig, name, dice(from, blocks - 1), 1, 2), 0);
}

static void test_a_corrupt_block_is_an_error_for_itself_even_when_moved(void **state)
{
    struct rig *rig = rig_of_two();

    (void)state;
    rig_locate(rig, "a", 7, 1)[4000] ^= 1;
    memcpy(rig_locate(rig, "a", 5, 1), rig_locate(rig, "b", 5, 1), BLOCK_BYTES);
    for (int round = 0; round < 2; round++) {
        for (int block = 0; block < 10; block++)
            assert_int_equal(rig_read(rig, "a", block), block == 5 || block == 7 ? -EIO : 1);
        churn(rig, "a", 10);
    }
    assert_int_equal(rig_write(rig, "a", 7, 1, 3), 0);
    assert_int_equal(rig_read(rig, "a", 7), 3);
    rig_destroy(rig);
}

static void test_an_unreadable_block_is_left_in_case_it_returns(void **state)
{
    struct rig *rig = rig_of_two();

    (void)state;
    rig->medium->unreadable = rig_locate(rig, "a", 7, 1);
    assert_int_equal(rig_read(rig, "a", 7), -EIO);
    churn(rig, "a", 10);
    assert_non_null(strstr(rig->notice, "set aside"));
    rig->medium->unreadable = NULL;
    rig_expect(rig, "a", 0, 10, 1);
    rig_destroy(rig);
}

/* Flips the lowest bit of a word in `copies` of the log block with this serial, and returns the
 * last such word. Volume a's log is on channel 0. */
static uint64_t *damage_log(struct rig *rig, uint64_t serial, int copies)
{
    uint64_t *word = NULL;
    uint64_t salt = engine_layout(rig->engine)->secret + rig_status(rig, "a").id;
    struct log_block *blocks = (struct log_block *)rig->medium->visible[0];

    for (int64_t i = 0; i < rig->medium->channel_blocks && copies > 0; i++) {
        if (blocks[i].serial == serial &&
            blocks[i].sum == format_sum_of_rest(salt, &blocks[i], BLOCK_BYTES)) {
            word = &blocks[i].words[LOG_WORDS - 1];
            *word ^= 1;
            copies--;
        }
    }
    assert_int_equal(copies, 0);
    return word;
}

static void test_one_copy_of_the_log_mends_the_other(void **state)
{
    struct rig *rig = rig_of_two();

    (void)state;
    damage_log(rig, 1, 1);
    for (int repaired = 1; repaired >= 0; repaired--) {
        rig_reboot(rig);
        assert_int_equal(rig_status(rig, "a").repaired_log_blocks, repaired);
        rig_expect(rig, "a", 0, 100, 1);
    }
    rig_destroy(rig);
}

static void test_a_damaged_log_is_never_taken_for_a_short_one(void **state)
{
    (void)state;
    for (int clean = 0; clean <= 1; clean++) {
        struct rig *rig = rig_of_two();

        for (int version = 2; version <= 3; version++) {
            assert_int_equal(rig_write(rig, "a", 0, 1, version), 0);
            assert_int_equal(rig_flush(rig, "a"), 0);
        }
        if (clean)
            assert_int_equal(rig_stop(rig), 0);
        damage_log(rig, clean ? 3 : 2, 2);
        rig_reboot(rig);
        assert_int_equal(rig_status(rig, "a").health, VOLUME_LOST);
        assert_non_null(strstr(rig->notice, "of its log"));
        assert_int_equal(rig_read(rig, "a", 0), -EIO);
        rig_expect(rig, "b", 0, 100, 1);
        rig_remove(rig, "a");
        rig_add_largest(rig, "a", CHANNEL_PARTS);
        rig_destroy(rig);
    }
}

/* Most log blocks end in zeros, so part of a later one can be just what a torn one lacks. */
static void test_a_torn_log_block_is_not_completed_by_the_next_cut(void **state)
{
    struct rig *rig = rig_of_two();

    (void)state;
    assert_int_equal(rig_write(rig, "a", 0, 1, 2), 0);
    assert_int_equal(rig_flush(rig, "a"), 0);

    uint64_t *last_word = damage_log(rig, rig_status(rig, "a").log_blocks, 2);

    for (int cut = 0; cut < 2; cut++) {
        rig_reboot(rig);
        assert_int_equal(rig_read(rig, "a", 0), 1);
        *last_word = 0;
    }
    rig_destroy(rig);
}

/* A checkpoint's image passes over a trimmed block, and the cut takes the record of the trim. */
static void test_what_recovery_finds_outlasts_the_checkpoint(void **state)
{
    struct rig *rig = rig_of_two();

    (void)state;
    assert_int_equal(rig_write(rig, "a", 0, 1200, 1), 0);
    while (rig_status(rig, "a").log_blocks < format_data_blocks(RIG_SEGMENT_BLOCKS)) {
        assert_int_equal(rig_write(rig, "a", 1200, 1, 1), 0);
        assert_int_equal(rig_flush(rig, "a"), 0);
    }
    for (int block = 0; block < 400; block += 2)
        assert_int_equal(rig_trim(rig, "a", block, 1), 0);
    assert_int_equal(rig_flush(rig, "a"), 0);
    damage_log(rig, rig_status(rig, "a").log_blocks, 2);
    rig_reboot(rig);

    int64_t found = rig_read(rig, "a", 0);

    assert_in_range(found, 0, 1);
    for (int commit = 0; commit < 5; commit++) {
        assert_int_equal(rig_write(rig, "a", 1200, 1, 1), 0);
        assert_int_equal(rig_flush(rig, "a"), 0);
    }
    rig_reboot(rig);
    assert_int_equal(rig_read(rig, "a", 0), found);
    rig_destroy(rig);
}

static void test_a_dead_channel_leaves_other_volumes_serving(void **state)
{
    struct rig *rig = rig_of_two();

    (void)state;
    assert_int_equal(rig_write(rig, "a", 0, 1, 2), 0);
    rig->medium->failing = 1;
    assert_int_equal(rig_flush(rig, "a"), -EIO);
    /* A second sync might succeed without the data. */
    rig->medium->failing = 0;
    assert_int_equal(rig_flush(rig, "a"), -EIO);
    assert_int_equal(rig_write(rig, "a", 0, 1, 3), -EROFS);
    rig->medium->failing = 1;
    churn(rig, "b", 100);
    assert_int_equal(rig_stop(rig), -EIO);

    rig_reboot(rig);
    assert_int_equal(rig_status(rig, "a").health, VOLUME_LOST);
    churn(rig, "b", 100);
    rig->medium->failing = 0;
    rig_reboot(rig);
    rig_expect(rig, "a", 0, 100, 1);
    rig_expect(rig, "b", 0, 100, 1);
    rig_destroy(rig);
}

static void test_a_read_only_volume_goes_on_saying_why(void **state)
{
    (void)state;
    for (int round = 0; round < 20; round++) {
        struct rig *rig = rig_of_two();
        int64_t blocks = rig_status(rig, "a").settings.size_bytes / BLOCK_BYTES;

        /* The channel dies under the collector, whose reads fail too. */
        for (int64_t i = 0; rig_write(rig, "a", dice(0, blocks - 1), 1, 2) == 0; i++)
            rig->medium->failing = i > 2 * blocks;
        rig_run(rig, SECOND_NS);
        assert_non_null(strstr(rig_status(rig, "a").remark, "channel 0 is dead"));
        rig_destroy(rig);
    }
}

/* Volume a gets version 2 of its first 200 blocks, of which some lie on b's channel. */
static struct rig *rig_with_loan(void)
{
    struct rig *rig = rig_of_two();

    engine_act(rig->engine, rig_status(rig, "a").id,
               &(struct action){ .harvest_bytes_per_s = GIB });
    engine_act(rig->engine, rig_status(rig, "b").id, &(struct action){ .offer_bytes_per_s = GIB });
    rig_run(rig, SECOND_NS);
    assert_int_equal(rig_write(rig, "a", 0, 200, 2), 0);
    assert_int_equal(rig_flush(rig, "a"), 0);
    assert_true(rig_status(rig, "a").away_bytes > 0);
    return rig;
}

static void test_a_borrower_loses_only_what_lay_with_a_dead_lender(void **state)
{
    struct rig *rig = rig_with_loan();
    int64_t away = rig_status(rig, "a").away_bytes / BLOCK_BYTES, lost = 0;

    (void)state;
    rig->medium->failing = 2;
    rig_reboot(rig);
    assert_non_null(strstr(rig->notice, "which it borrowed"));
    assert_non_null(strstr(rig_status(rig, "a").remark, "dead channels that it borrowed"));
    churn(rig, "a", 200);
    for (int block = 0; block < 200; block++)
        lost += rig_read(rig, "a", block) == -EIO;
    assert_int_equal(lost, away);
    assert_int_equal(rig_status(rig, "a").unreadable_bytes, away * BLOCK_BYTES);
    rig->medium->failing = 0;
    rig_reboot(rig);
    rig_expect(rig, "a", 0, 200, 2);
    rig_destroy(rig);
}

static void test_a_lender_keeps_the_data_of_a_borrower_whose_log_is_away(void **state)
{
    struct rig *rig = rig_with_loan();

    (void)state;
    rig->medium->failing = 1;
    rig_reboot(rig);
    for (int round = 0; round < 30; round++)
        assert_int_equal(rig_write(rig, "b", 0, 400, 2), 0);
    rig->medium->failing = 0;
    rig_reboot(rig);
    rig_expect(rig, "a", 0, 200, 2);
    rig_destroy(rig);
}

static void test_a_dead_borrower_keeps_no_segment_that_it_gave_back(void **state)
{
    struct rig *rig = rig_with_loan();
    int64_t blocks = rig_status(rig, "b").settings.size_bytes / BLOCK_BYTES;

    (void)state;
    rig->medium->ignores_erases = true;
    for (int round = 0; round < 40; round++)
        assert_int_equal(rig_write(rig, "a", 0, 200, 2), 0);
    engine_act(rig->engine, rig_status(rig, "a").id, &(struct action){ 0 });
    rig_run(rig, 2 * rig->setup.reclaim_ns);
    assert_int_equal(rig_stop(rig), 0);
    rig->medium->failing = 1;
    rig_reboot(rig);
    assert_int_equal(rig_write(rig, "b", 0, blocks, 2), 0);
    rig_destroy(rig);
}

static void test_any_one_copy_of_the_catalog_will_do(void **state)
{
    struct rig *rig = rig_of_two();

    (void)state;
    for (int copy = 0; copy < 2; copy++) {
        rig->medium->visible[0][copy * CATALOG_BLOCKS * BLOCK_BYTES + 100] ^= 1;
        rig_reboot(rig);
        rig_expect(rig, "a", 0, 100, 1);
    }
    rig_destroy(rig);
}

static void test_strangers_and_newer_formats_are_refused(void **state)
{
    struct rig *rig = rig_of_two();

    (void)state;
    rig_crash(rig, true);
    rig->setup.pool_id++;
    assert_int_equal(engine_open(&rig->setup, &rig->engine, &rig->err), -EIO);
    assert_non_null(strstr(rig->err.text, "another pool's"));
    rig->setup.pool_id--;
    for (int copy = 0; copy < 2; copy++)
        ((struct stored_catalog *)(rig->medium->visible[1] + copy * CATALOG_BLOCKS * BLOCK_BYTES))
            ->version = 3;
    assert_int_equal(engine_open(&rig->setup, &rig->engine, &rig->err), -ENOTSUP);
    assert_non_null(strstr(rig->err.text, "format version 3"));
    rig_destroy(rig);
}

static void test_a_pool_that_is_open_for_reading_is_not_written(void **state)
{
    struct rig *rig = rig_with_loan();

    (void)state;
    damage_log(rig, 1, 1);
    rig_crash(rig, true);
    rig->setup.read_only = true;
    rig->medium->fuse = 0;
    assert_int_equal(engine_open(&rig->setup, &rig->engine, NULL), 0);
    rig_run(rig, 60 * SECOND_NS);
    rig_expect(rig, "a", 0, 200, 2);
    assert_int_equal(rig_write(rig, "a", 0, 1, 3), -EROFS);
    assert_int_equal(rig_stop(rig), 0);
    assert_false(rig->medium->off);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_corrupt_block_is_an_error_for_itself_even_when_moved),
        cmocka_unit_test(test_an_unreadable_block_is_left_in_case_it_returns),
        cmocka_unit_test(test_one_copy_of_the_log_mends_the_other),
        cmocka_unit_test(test_a_damaged_log_is_never_taken_for_a_short_one),
        cmocka_unit_test(test_a_torn_log_block_is_not_completed_by_the_next_cut),
        cmocka_unit_test(test_what_recovery_finds_outlasts_the_checkpoint),
        cmocka_unit_test(test_a_dead_channel_leaves_other_volumes_serving),
        cmocka_unit_test(test_a_read_only_volume_goes_on_saying_why),
        cmocka_unit_test(test_a_borrower_loses_only_what_lay_with_a_dead_lender),
        cmocka_unit_test(test_a_lender_keeps_the_data_of_a_borrower_whose_log_is_away),
        cmocka_unit_test(test_a_dead_borrower_keeps_no_segment_that_it_gave_back),
        cmocka_unit_test(test_any_one_copy_of_the_catalog_will_do),
        cmocka_unit_test(test_strangers_and_newer_formats_are_refused),
        cmocka_unit_test(test_a_pool_that_is_open_for_reading_is_not_written),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
