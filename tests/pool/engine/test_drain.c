/* Adding, draining and removing channels. */
#include <errno.h>

#include "pool/engine/rig.h"

enum {
    SEGMENTS = 48
};

static struct channel_status channel(struct rig *rig, int index)
{
    struct channel_status status;

    engine_channel_status(rig->engine, index, &status);
    return status;
}

static void test_a_full_volume_moves_through_more_drives_than_it_began_with(void **state)
{
    struct rig *rig = rig_create(1, SEGMENTS);
    int64_t blocks = rig_add_largest(rig, "a", CHANNEL_PARTS);

    (void)state;
    for (int round = 1; round <= 6; round++) {
        int old = !(round % 2);

        assert_int_equal(rig_write(rig, "a", 0, blocks, round), 0);
        assert_int_equal(rig_flush(rig, "a"), 0);
        assert_int_equal(rig_add_channel(rig, old), 0);
        rig_run(rig, dice(0, SECOND_NS));
        rig_reboot(rig);
        rig_run(rig, 20 * SECOND_NS);
        assert_int_equal(engine_layout(rig->engine)->channels[old].state, CHANNEL_REMOVED);
        rig->medium->failing = UINT64_C(1) << old;
        rig_reboot(rig);
        rig_audit(rig);
        rig_expect(rig, "a", 0, blocks, round);
    }
    rig_destroy(rig);
}

static void test_a_drain_needs_room_and_can_be_called_off(void **state)
{
    struct rig *rig = rig_create(2, SEGMENTS);
    int64_t blocks = rig_add_largest(rig, "a", CHANNEL_PARTS);
    int home = __builtin_ctzll(rig_status(rig, "a").home);

    (void)state;
    rig_add_largest(rig, "b", CHANNEL_PARTS);
    assert_int_equal(rig_write(rig, "a", 0, blocks, 1), 0);
    assert_int_equal(rig_set_channel(rig, home, CHANNEL_DRAINING), -ENOSPC);
    assert_non_null(strstr(rig->err.text, "volume a has nowhere to go"));
    assert_int_equal(rig_set_channel(rig, 5, CHANNEL_DRAINING), -ENOENT);

    assert_int_equal(rig_add_channel(rig, -1), 0);
    assert_int_equal(rig_set_channel(rig, home, CHANNEL_DRAINING), 0);
    rig_run(rig, 20 * SECOND_NS);
    assert_true(channel(rig, home).is_empty);
    assert_int_equal(channel(rig, home).free_parts, 0);
    assert_int_equal(channel(rig, 2).used_bytes, blocks * BLOCK_BYTES);
    rig_expect(rig, "a", 0, blocks, 1);

    assert_int_equal(rig_set_channel(rig, home, CHANNEL_IN_USE), 0);
    rig_add_largest(rig, "c", CHANNEL_PARTS);
    rig_audit(rig);
    rig_destroy(rig);
}

static void test_a_dead_drive_leaves_once_its_volume_is_removed(void **state)
{
    struct rig *rig = rig_create(2, SEGMENTS);

    (void)state;
    rig_add_largest(rig, "a", CHANNEL_PARTS);
    int home = __builtin_ctzll(rig_status(rig, "a").home);

    assert_int_equal(rig_write(rig, "a", 0, 10, 1), 0);
    rig->medium->failing = UINT64_C(1) << home;
    rig_reboot(rig);
    assert_int_equal(rig_set_channel(rig, home, CHANNEL_LEAVING), -EIO);
    assert_non_null(strstr(rig->err.text, "volume a is damaged"));
    rig_remove(rig, "a");
    assert_int_equal(rig_set_channel(rig, home, CHANNEL_LEAVING), 0);
    rig_run(rig, SECOND_NS);
    rig_reboot(rig);
    assert_false(channel(rig, home).dead);
    assert_int_equal(rig_set_channel(rig, !home, CHANNEL_LEAVING), -ENOSPC);
    rig_destroy(rig);
}

static void test_a_missing_drive_stays_while_a_lost_volume_may_have_borrowed_it(void **state)
{
    struct rig *rig = rig_create(3, SEGMENTS);

    (void)state;
    rig_add_largest(rig, "a", CHANNEL_PARTS);
    int home = __builtin_ctzll(rig_status(rig, "a").home), other = (home + 1) % 3;

    rig->medium->failing = UINT64_C(1) << home | UINT64_C(1) << other;
    rig_reboot(rig);
    assert_int_equal(rig_set_channel(rig, other, CHANNEL_LEAVING), -EIO);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_full_volume_moves_through_more_drives_than_it_began_with),
        cmocka_unit_test(test_a_drain_needs_room_and_can_be_called_off),
        cmocka_unit_test(test_a_dead_drive_leaves_once_its_volume_is_removed),
        cmocka_unit_test(test_a_missing_drive_stays_while_a_lost_volume_may_have_borrowed_it),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
