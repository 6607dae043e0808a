/* Snapshots, clones and changed blocks. The power-cut test has them under crashes. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "pool/engine/rig.h"

enum {
    SEGMENTS = 64,
    BLOCKS = 400
};

static struct volume_settings settings_of(struct rig *rig, const char *name, int parts, int copies)
{
    struct volume_settings settings = rig_settings(rig, name, parts);

    settings.size_bytes = BLOCKS * BLOCK_BYTES;
    settings.mirrored = copies == 2;
    return settings;
}

static struct rig *rig_with_a(int channels, int parts, int copies)
{
    struct rig *rig = rig_create(channels, SEGMENTS);
    struct volume_settings settings = settings_of(rig, "a", parts, copies);

    assert_int_equal(rig_add(rig, &settings), 0);
    return rig;
}

/* Blocks 0 to 99 in a@one; 10 to 19 anew and 50 to 59 trimmed in a@two; 15 to 54 anew since. */
static void write_history(struct rig *rig)
{
    assert_int_equal(rig_write(rig, "a", 0, 100, 1), 0);
    assert_int_equal(rig_snapshot(rig, "a", "one"), 0);
    assert_int_equal(rig_write(rig, "a", 10, 10, 2), 0);
    assert_int_equal(rig_trim(rig, "a", 50, 10), 0);
    assert_int_equal(rig_snapshot(rig, "a", "two"), 0);
    assert_int_equal(rig_write(rig, "a", 15, 40, 3), 0);
    assert_int_equal(rig_flush(rig, "a"), 0);
}

static void expect_state(struct rig *rig, const char *name, int state)
{
    for (int64_t block = 0; block < 120; block++)
        assert_int_equal(rig_read(rig, name, block), block >= 100                              ? 0
                                                     : state >= 3 && block >= 15 && block < 55 ? 3
                                                     : state >= 2 && block >= 50 && block < 60 ? 0
                                                     : state >= 2 && block >= 10 && block < 20 ? 2
                                                                                               : 1);
}

static void expect_history(struct rig *rig)
{
    expect_state(rig, "a@one", 1);
    expect_state(rig, "a@two", 2);
    expect_state(rig, "a", 3);
}

static int64_t used_blocks(struct rig *rig)
{
    return rig_status(rig, "a").used_bytes / BLOCK_BYTES;
}

static void test_removing_in_any_order_frees_what_only_it_had(void **state)
{
    (void)state;
    for (int first = 0; first < 2; first++) {
        struct rig *rig = rig_with_a(1, CHANNEL_PARTS, 1);

        write_history(rig);
        rig_reboot(rig);
        expect_history(rig);
        assert_int_equal(used_blocks(rig), 150);
        assert_int_equal(rig_write(rig, "a@one", 0, 1, 9), -EROFS);

        assert_int_equal(rig_remove_snapshot(rig, "a", first ? "two" : "one"), 0);
        rig_await_calm(rig, "a", 1);
        assert_int_equal(used_blocks(rig), first ? 145 : 130);
        rig_reboot(rig);
        expect_state(rig, first ? "a@one" : "a@two", first ? 1 : 2);

        assert_int_equal(rig_remove_snapshot(rig, "a", first ? "one" : "two"), 0);
        rig_await_calm(rig, "a", 1);
        assert_int_equal(used_blocks(rig), 95);
        rig_reboot(rig);
        expect_state(rig, "a", 3);
        rig_destroy(rig);
    }
}

static void note_done(void *waiter, int error)
{
    *(int *)waiter = error;
}

static void test_it_has_the_writes_before_it_and_none_after(void **state)
{
    (void)state;
    for (int copies = 1; copies <= 2; copies++) {
        struct rig *rig = rig_with_a(2, CHANNEL_PARTS, copies);
        struct volume *volume = rig_volume(rig, "a");
        struct parcel *before = parcel_create(volume, REQUEST_WRITE, 0, 60, 1);
        struct parcel *after = parcel_create(volume, REQUEST_WRITE, 60, 4, 2);
        int outcome = 1;

        engine_submit(volume, &before->request);
        assert_false(before->done);
        assert_int_equal(engine_snapshot(volume, "s", 0, note_done, &outcome, NULL), 0);
        engine_submit(volume, &after->request);
        while (outcome == 1)
            assert_true(events_step(&rig->events, INT64_MAX));
        assert_int_equal(outcome, 0);
        assert_true(before->done && after->done);
        rig->medium->failing = copies - 1;
        rig_reboot(rig);
        rig_expect(rig, "a@s", 0, 60, 1);
        rig_expect(rig, "a@s", 60, 4, 0);
        parcel_destroy(before);
        parcel_destroy(after);
        rig_destroy(rig);
    }
}

static void test_a_rollback_drops_all_that_came_later(void **state)
{
    struct rig *rig = rig_with_a(1, CHANNEL_PARTS, 1);

    (void)state;
    write_history(rig);
    assert_int_equal(rig_roll_back(rig, "a", "one"), 0);
    expect_state(rig, "a", 1);
    rig_await_calm(rig, "a", 1);
    assert_int_equal(used_blocks(rig), 100);
    rig_reboot(rig);
    expect_state(rig, "a", 1);
    assert_int_equal(rig_status(rig, "a").snapshot_count, 1);
    rig_destroy(rig);
}

/* Every other block costs the log most. */
static void test_writes_never_fail_however_many_snapshots_were_allowed(void **state)
{
    (void)state;
    for (int stride = 1; stride <= 16; stride *= 2) {
        struct rig *rig = rig_with_a(1, CHANNEL_PARTS, 1);
        int taken = 0, rc;
        char name[32];

        do {
            for (int64_t block = 0; block < BLOCKS; block += stride)
                assert_int_equal(rig_write(rig, "a", block, 1, taken + 1), 0);
            snprintf(name, sizeof(name), "s%d", taken);
        } while ((rc = rig_snapshot(rig, "a", name)) == 0 && ++taken);
        assert_int_equal(rc, -ENOSPC);
        assert_in_range(taken, 2, VOLUME_SNAPSHOTS);
        for (int i = 0; i < 20 * BLOCKS; i++) {
            assert_int_equal(rig_write(rig, "a", i < BLOCKS ? i : dice(0, BLOCKS - 1), 1, 99), 0);
            assert_int_equal(i % 7 ? 0 : rig_flush(rig, "a"), 0);
            assert_true(rig_status(rig, "a").log_blocks <= rig_status(rig, "a").most_log_blocks);
        }
        rig_reboot(rig);
        for (int i = 0; i < taken; i++) {
            snprintf(name, sizeof(name), "a@s%d", i);
            for (int64_t block = 0; block < BLOCKS; block++)
                assert_int_equal(rig_read(rig, name, block), block % stride ? 0 : i + 1);
        }
        rig_audit(rig);
        rig_destroy(rig);
    }
}

static void test_an_automatic_guarantee_grows_and_can_be_given_back(void **state)
{
    struct rig *rig = rig_with_a(2, 0, 1);
    int parts = rig_status(rig, "a").parts;
    struct volume_settings settings = rig_status(rig, "a").settings;

    (void)state;
    assert_int_equal(rig_write(rig, "a", 0, BLOCKS, 1), 0);
    assert_int_equal(rig_snapshot(rig, "a", "s"), 0);
    assert_true(rig_status(rig, "a").parts > parts);

    settings.parts = parts;
    assert_int_equal(rig_change(rig, "a", &settings), -ENOSPC);
    settings.parts = 0;
    settings.size_bytes /= 2;
    assert_int_equal(rig_change(rig, "a", &settings), -ENOTEMPTY);

    assert_int_equal(rig_remove_snapshot(rig, "a", "s"), 0);
    settings.size_bytes *= 2;
    settings.is_granted_anew = true;
    assert_int_equal(rig_change(rig, "a", &settings), 0);
    assert_int_equal(rig_status(rig, "a").parts, parts);
    rig_expect(rig, "a", 0, BLOCKS, 1);
    rig_destroy(rig);
}

static void expect_changes(struct rig *rig, const char *since, const char *until, const char *runs)
{
    const struct volume *volume = rig_volume(rig, "a");
    char found[128] = "";
    bool is_changed;

    for (int64_t block = 0, run; block < BLOCKS; block += run) {
        run =
            volume_changes(volume, volume_find_snapshot(volume, since),
                           volume_find_snapshot(volume, until), block, BLOCKS - block, &is_changed);
        if (is_changed)
            sprintf(strchr(found, 0), "%d-%d ", (int)block, (int)(block + run - 1));
    }
    assert_string_equal(found, runs);
}

static void test_changes_are_exact_also_across_a_removed_snapshot(void **state)
{
    struct rig *rig = rig_with_a(1, CHANNEL_PARTS, 1);

    (void)state;
    write_history(rig);
    expect_changes(rig, "one", "two", "10-19 50-59 ");
    expect_changes(rig, "two", "", "15-54 ");
    expect_changes(rig, "two", "two", "");
    assert_int_equal(rig_remove_snapshot(rig, "a", "two"), 0);
    expect_changes(rig, "one", "", "10-59 ");
    rig_await_calm(rig, "a", 1);
    expect_changes(rig, "one", "", "10-59 ");
    rig_destroy(rig);
}

static void test_a_new_copy_and_a_drain_keep_snapshots_in_the_same_space(void **state)
{
    struct rig *rig = rig_with_a(3, CHANNEL_PARTS, 1);
    struct volume_settings settings = settings_of(rig, "a", CHANNEL_PARTS, 2);

    (void)state;
    write_history(rig);
    assert_int_equal(rig_change(rig, "a", &settings), 0);
    rig_await_calm(rig, "a", 2);
    rig->medium->failing = 1;
    rig_reboot(rig);
    expect_history(rig);
    assert_int_equal(used_blocks(rig), 150);

    rig_await_calm(rig, "a", 2);
    assert_int_equal(rig_add_channel(rig, 1), 0);
    rig_run(rig, 10 * SECOND_NS);
    assert_int_equal(engine_layout(rig->engine)->channels[1].state, CHANNEL_REMOVED);
    rig->medium->failing |= 4;
    rig_reboot(rig);
    expect_history(rig);
    rig_destroy(rig);
}

static void test_a_mend_serves_every_view_of_the_block(void **state)
{
    struct rig *rig = rig_with_a(2, CHANNEL_PARTS, 2);

    (void)state;
    write_history(rig);
    *rig_locate(rig, "a", 5, 1) ^= 1;
    *rig_locate(rig, "a", 12, 1) ^= 1;
    rig_expect(rig, "a", 5, 1, 1);
    assert_int_equal(rig_status(rig, "a").mended_bytes, BLOCK_BYTES);
    assert_int_equal(rig_scrub(rig), 0);
    rig_await_calm(rig, "a", 2);
    assert_int_equal(rig_status(rig, "a").mended_bytes, BLOCK_BYTES);
    assert_int_equal(used_blocks(rig), 150);
    expect_changes(rig, "one", "two", "10-19 50-59 ");
    rig->medium->failing = 2;
    expect_history(rig);
    rig_destroy(rig);
}

static void test_a_copy_that_missed_snapshots_catches_up(void **state)
{
    (void)state;
    for (int dead = 0; dead < 2; dead++) {
        struct rig *rig = rig_with_a(2, 0, 2);

        assert_int_equal(rig_write(rig, "a", 0, 110, 7), 0);
        assert_int_equal(rig_snapshot(rig, "a", "gone"), 0);
        rig->medium->failing = UINT64_C(1) << dead;
        assert_int_equal(rig_trim(rig, "a", 100, 10), 0);
        assert_int_equal(rig_write(rig, "a", 200, 200, 7), 0);
        write_history(rig);
        assert_int_equal(rig_remove_snapshot(rig, "a", "gone"), 0);
        rig_await_calm(rig, "a", 1);
        rig->medium->failing = 0;
        rig_reboot(rig);
        rig_await_calm(rig, "a", 2);
        rig->medium->failing = UINT64_C(1) << !dead;
        rig_reboot(rig);
        expect_history(rig);
        rig_destroy(rig);
    }
}

static void test_a_returning_copy_is_kept_while_it_has_room(void **state)
{
    struct rig *rig = rig_with_a(2, 0, 2);

    (void)state;
    assert_int_equal(rig_write(rig, "a", 0, BLOCKS, 1), 0);
    assert_int_equal(rig_snapshot(rig, "a", "s"), 0);
    rig_run(rig, 10 * SECOND_NS);
    rig->medium->failing = 2;
    assert_int_equal(rig_write(rig, "a", 0, 1, 2), 0);
    assert_int_equal(rig_flush(rig, "a"), 0);
    rig->medium->failing = 0;
    rig_reboot(rig);
    *rig_locate(rig, "a", 300, 1) ^= 1;
    rig_await_calm(rig, "a", 2);
    rig_expect(rig, "a", 1, BLOCKS - 1, 1);
    rig_destroy(rig);
}

static void test_a_returning_copy_without_room_does_not_hold_up_the_tenant(void **state)
{
    struct rig *rig = rig_with_a(2, 0, 2);
    struct volume_settings rest =
        rig_settings(rig, "rest", CHANNEL_PARTS - rig_status(rig, "a").parts);

    (void)state;
    rig->medium->failing = 2;
    rig_reboot(rig);
    assert_int_equal(rig_write(rig, "a", 0, BLOCKS, 1), 0);
    assert_int_equal(rig_snapshot(rig, "a", "s"), 0);
    rig->medium->failing = 0;
    rig_reboot(rig);
    /* It takes the room that the copy would grow into. */
    assert_int_equal(rig_add(rig, &rest), 0);
    int64_t began_ns = rig->events.now_ns;

    assert_int_equal(rig_write(rig, "a", 0, BLOCKS, 2), 0);
    assert_true(rig->events.now_ns - began_ns < 5 * SECOND_NS);
    rig_run(rig, 10 * SECOND_NS);
    assert_int_equal(rig_status(rig, "a").sound_copies, 1);
    rig_remove(rig, "rest");
    rig_await_calm(rig, "a", 2);
    rig->medium->failing = 1;
    rig_expect(rig, "a@s", 0, BLOCKS, 1);
    rig_expect(rig, "a", 0, BLOCKS, 2);
    rig_destroy(rig);
}

static void test_a_clone_outlives_its_origin_and_keeps_lost_blocks_lost(void **state)
{
    struct rig *rig = rig_with_a(3, CHANNEL_PARTS, 1);
    struct volume_settings settings = settings_of(rig, "b", 0, 2);

    (void)state;
    write_history(rig);
    assert_int_equal(rig_clone(rig, "a", "two", &settings), 0);
    assert_int_equal(rig_remove_snapshot(rig, "a", "two"), -EBUSY);
    assert_int_equal(rig_roll_back(rig, "a", "one"), -EBUSY);
    rig_reboot(rig);
    rig_await_calm(rig, "b", 2);

    *rig_locate(rig, "a", 12, 2) ^= 1;
    settings = settings_of(rig, "c", 0, 1);
    assert_int_equal(rig_clone(rig, "a", "two", &settings), 0);
    rig_await_calm(rig, "c", 1);
    rig_remove(rig, "a");
    rig_reboot(rig);
    expect_state(rig, "b", 2);
    assert_int_equal(rig_read(rig, "c", 12), -EIO);
    assert_int_equal(rig_read(rig, "c", 13), 2);
    assert_int_equal(rig_status(rig, "c").lost_bytes, BLOCK_BYTES);
    rig_destroy(rig);
}

static void test_a_clone_waits_for_a_drive_that_dies_under_its_origin(void **state)
{
    struct rig *rig = rig_with_a(2, CHANNEL_PARTS, 1);
    struct volume_settings settings = settings_of(rig, "b", 0, 1);

    (void)state;
    assert_int_equal(rig_write(rig, "a", 0, BLOCKS, 1), 0);
    assert_int_equal(rig_snapshot(rig, "a", "s"), 0);
    rig_run(rig, 10 * SECOND_NS);
    assert_int_equal(rig_clone(rig, "a", "s", &settings), 0);
    rig->medium->failing = 1;
    rig_run(rig, 10 * SECOND_NS);
    assert_non_null(strstr(rig_status(rig, "b").remark, "origin cannot be read"));
    rig->medium->failing = 0;
    rig_reboot(rig);
    while (!isnan(rig_status(rig, "b").cloned_share))
        assert_true(events_step(&rig->events, INT64_MAX));

    /* Its own drive misses the news that it is whole. */
    rig->medium->failing = 2;
    assert_int_equal(rig_remove_snapshot(rig, "a", "s"), 0);
    rig->medium->failing = 0;
    rig_reboot(rig);
    rig_await_calm(rig, "b", 1);
    rig_expect(rig, "b", 0, BLOCKS, 1);
    rig_destroy(rig);
}

static void test_snapshots_keep_their_room_when_the_other_channels_were_served_apart(void **state)
{
    struct rig *rig = rig_with_a(2, 0, 1);
    struct volume_settings settings = rig_status(rig, "a").settings;

    (void)state;
    rig->medium->failing = 2;
    rig_reboot(rig);
    settings.size_bytes += 10 * BLOCK_BYTES;
    assert_int_equal(rig_change(rig, "a", &settings), 0);
    assert_int_equal(rig_write(rig, "a", 120, BLOCKS - 110, 1), 0);
    write_history(rig);
    rig_run(rig, 10 * SECOND_NS);
    rig->medium->failing = 1;
    for (int i = 0; i < 30; i++)
        rig_reboot(rig);
    rig->medium->failing = 0;
    rig_reboot(rig);
    rig_reboot(rig);
    expect_history(rig);
    assert_int_equal(rig_write(rig, "a", 0, BLOCKS + 10, 4), 0);
    rig_destroy(rig);
}

static void test_a_contiguous_snapshot_needs_only_the_room_of_its_data(void **state)
{
    struct rig *rig = rig_create(1, 512);
    struct volume_settings settings = rig_settings(rig, "a", CHANNEL_PARTS);
    int64_t tenth = settings.size_bytes / BLOCK_BYTES / 10;

    (void)state;
    settings.size_bytes = 6 * tenth * BLOCK_BYTES;
    assert_int_equal(rig_add(rig, &settings), 0);
    assert_int_equal(rig_write(rig, "a", 0, 4 * tenth, 1), 0);
    assert_int_equal(rig_snapshot(rig, "a", "s"), 0);
    rig_destroy(rig);
}

static void test_no_two_exports_get_the_same_name(void **state)
{
    static const char *const bad[] = { "", "x@y", "x:y", "x/y", "x..y", ".x", "x.", "x\n" };
    struct rig *rig = rig_with_a(2, 0, 1);
    struct volume_settings settings = settings_of(rig, "a@b", 0, 1);

    (void)state;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(rig_snapshot(rig, "a", bad[i]), -EINVAL);
    assert_int_equal(rig_add(rig, &settings), 0);
    assert_int_equal(rig_snapshot(rig, "a", "b"), -EEXIST);
    assert_int_equal(rig_snapshot(rig, "a", "c"), 0);
    assert_int_equal(rig_snapshot(rig, "a", "c"), -EEXIST);
    settings = settings_of(rig, "a@c..", 0, 1);
    assert_int_equal(rig_add(rig, &settings), -EEXIST);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_removing_in_any_order_frees_what_only_it_had),
        cmocka_unit_test(test_it_has_the_writes_before_it_and_none_after),
        cmocka_unit_test(test_a_rollback_drops_all_that_came_later),
        cmocka_unit_test(test_writes_never_fail_however_many_snapshots_were_allowed),
        cmocka_unit_test(test_an_automatic_guarantee_grows_and_can_be_given_back),
        cmocka_unit_test(test_changes_are_exact_also_across_a_removed_snapshot),
        cmocka_unit_test(test_a_new_copy_and_a_drain_keep_snapshots_in_the_same_space),
        cmocka_unit_test(test_a_mend_serves_every_view_of_the_block),
        cmocka_unit_test(test_a_copy_that_missed_snapshots_catches_up),
        cmocka_unit_test(test_a_returning_copy_is_kept_while_it_has_room),
        cmocka_unit_test(test_a_returning_copy_without_room_does_not_hold_up_the_tenant),
        cmocka_unit_test(test_a_clone_outlives_its_origin_and_keeps_lost_blocks_lost),
        cmocka_unit_test(test_a_clone_waits_for_a_drive_that_dies_under_its_origin),
        cmocka_unit_test(test_snapshots_keep_their_room_when_the_other_channels_were_served_apart),
        cmocka_unit_test(test_a_contiguous_snapshot_needs_only_the_room_of_its_data),
        cmocka_unit_test(test_no_two_exports_get_the_same_name),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
