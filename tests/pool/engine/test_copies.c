/* Volumes with two copies: dead drives, corrupt blocks, rebuilding and scrubbing. */
#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/crc64.h>
#include <math.h>

#include "pool/engine/rig.h"

enum {
    SEGMENTS = 48
};

static int64_t add_mirrored(struct rig *rig, const char *name)
{
    struct volume_settings settings = rig_settings(rig, name, CHANNEL_PARTS);

    settings.mirrored = true;
    assert_int_equal(rig_add(rig, &settings), 0);
    return settings.size_bytes / BLOCK_BYTES;
}

static int64_t fill(struct rig *rig, int64_t blocks)
{
    assert_int_equal(rig_write(rig, "a", 0, blocks, 1), 0);
    assert_int_equal(rig_flush(rig, "a"), 0);
    return blocks;
}

static void test_either_drive_may_die_and_then_the_other(void **state)
{
    (void)state;
    for (int first = 0; first < 2; first++) {
        struct rig *rig = rig_create(2, SEGMENTS);
        int64_t blocks = fill(rig, add_mirrored(rig, "a"));

        rig->medium->failing = UINT64_C(1) << first;
        rig_expect(rig, "a", 0, blocks, 1);
        assert_int_equal(rig_write(rig, "a", 0, 20, 2), 0);
        assert_int_equal(rig_flush(rig, "a"), 0);
        assert_int_equal(rig_status(rig, "a").health, VOLUME_WELL);
        assert_int_equal(rig_status(rig, "a").sound_copies, 1);

        assert_int_equal(rig_add_channel(rig, first), 0);
        rig_await_calm(rig, "a", 2);
        rig->medium->failing |= UINT64_C(1) << !first;
        rig_reboot(rig);
        assert_int_equal(engine_layout(rig->engine)->channels[first].state, CHANNEL_REMOVED);
        rig_expect(rig, "a", 0, 20, 2);
        rig_expect(rig, "a", 20, blocks - 20, 1);
        rig_destroy(rig);
    }
}

static void test_a_drive_that_comes_back_never_gives_old_data(void **state)
{
    (void)state;
    for (int first = 0; first < 2; first++) {
        struct rig *rig = rig_create(2, SEGMENTS);

        add_mirrored(rig, "a");
        fill(rig, 40);
        rig->medium->failing = UINT64_C(1) << first;
        assert_int_equal(rig_write(rig, "a", 0, 20, 2), 0);
        assert_int_equal(rig_flush(rig, "a"), 0);
        rig_crash(rig, true);
        rig->medium->failing = UINT64_C(1) << !first;
        assert_int_equal(engine_open(&rig->setup, &rig->engine, &rig->err), -ESTALE);
        rig->medium->failing = 0;
        rig_reboot(rig);
        rig_expect(rig, "a", 0, 20, 2);
        rig_await_calm(rig, "a", 2);
        rig->medium->failing = UINT64_C(1) << !first;
        rig_reboot(rig);
        rig_expect(rig, "a", 0, 20, 2);
        rig_expect(rig, "a", 20, 20, 1);
        rig_destroy(rig);
    }
}

static void test_a_scrub_mends_one_bad_copy_and_counts_two(void **state)
{
    struct rig *rig = rig_create(2, SEGMENTS);

    (void)state;
    add_mirrored(rig, "a");
    fill(rig, 100);
    /* Once its stamp is spoilt, the search finds the other copy. */
    rig_locate(rig, "a", 7, 1)[0] ^= 1;
    for (int copy = 0; copy < 2; copy++)
        rig_locate(rig, "a", 50, 1)[0] ^= 1;
    assert_int_equal(rig_scrub(rig), 0);
    rig_await_calm(rig, "a", 2);
    assert_int_equal(rig_status(rig, "a").mended_bytes, BLOCK_BYTES);
    assert_int_equal(rig_status(rig, "a").lost_bytes, BLOCK_BYTES);
    rig->medium->failing = 2;
    rig_expect(rig, "a", 0, 50, 1);
    assert_int_equal(rig_read(rig, "a", 50), -EIO);
    rig_destroy(rig);
}

static void test_a_read_mends_a_corrupt_block(void **state)
{
    struct rig *rig = rig_create(2, SEGMENTS);

    (void)state;
    add_mirrored(rig, "a");
    fill(rig, 10);
    rig_locate(rig, "a", 7, 1)[0] ^= 1;
    rig_expect(rig, "a", 0, 10, 1);
    assert_int_equal(rig_status(rig, "a").mended_bytes, BLOCK_BYTES);
    rig_destroy(rig);
}

static void test_a_copy_is_added_and_dropped_later(void **state)
{
    struct rig *rig = rig_create(2, SEGMENTS);
    int64_t blocks = fill(rig, rig_add_largest(rig, "a", CHANNEL_PARTS));
    struct volume_settings settings = rig_status(rig, "a").settings;
    uint64_t home = rig_status(rig, "a").home;

    (void)state;
    for (int round = 0; round < 3; round++) {
        settings.mirrored = round != 1;
        assert_int_equal(rig_change(rig, "a", &settings), 0);
        rig_reboot(rig);
        rig_await_calm(rig, "a", 1 + settings.mirrored);
    }
    rig->medium->failing = home;
    rig_expect(rig, "a", 0, blocks, 1);
    rig_destroy(rig);
}

static void test_two_copies_need_two_drives(void **state)
{
    struct rig *rig = rig_create(1, 2 * SEGMENTS);
    struct volume_settings settings = rig_settings(rig, "a", CHANNEL_PARTS / 2);

    (void)state;
    settings.mirrored = true;
    assert_int_equal(rig_add(rig, &settings), -ENOSPC);
    assert_non_null(strstr(rig->err.text, "for a second copy"));
    assert_int_equal(engine_volume_count(rig->engine), 0);
    rig_destroy(rig);
}

static void test_the_engine_stops_during_a_rebuild(void **state)
{
    (void)state;
    for (int round = 0; round < 10; round++) {
        struct rig *rig = rig_create(2, SEGMENTS);
        int64_t blocks = fill(rig, add_mirrored(rig, "a"));

        /* The copy that comes back is full, and must collect to take the new blocks. */
        rig->medium->failing = 1;
        for (int64_t block = 0; block < blocks; block += 2)
            assert_int_equal(rig_write(rig, "a", block, 1, 2), 0);
        assert_int_equal(rig_flush(rig, "a"), 0);
        rig->medium->failing = 0;
        rig_reboot(rig);
        rig_run(rig, dice(0, 3 * SECOND_NS));
        assert_int_equal(rig_stop(rig), 0);
        rig_destroy(rig);
    }
}

static void test_a_target_that_is_always_missed_only_slows_a_rebuild(void **state)
{
    struct rig *rig = rig_create(2, SEGMENTS);
    int64_t blocks = fill(rig, rig_add_largest(rig, "a", CHANNEL_PARTS));
    struct volume_settings settings = rig_status(rig, "a").settings;

    (void)state;
    settings.target_ns = 1;
    assert_int_equal(rig_change(rig, "a", &settings), 0);
    rig_expect(rig, "a", 0, 100, 1);
    settings.mirrored = true;
    assert_int_equal(rig_change(rig, "a", &settings), 0);

    int64_t began_ns = rig->events.now_ns;

    while (rig_status(rig, "a").sound_copies < 2) {
        assert_int_equal(rig_read(rig, "a", dice(0, blocks - 1)), 1);
        assert_true(rig->events.now_ns - began_ns < 60 * SECOND_NS);
    }
    assert_true(rig->events.now_ns - began_ns > 3 * SECOND_NS);
    rig_destroy(rig);
}

/* The block ends in its own CRC: that of ext4, or the pool's, which then cannot tell its versions
 * apart. Returns the pool's checksum. */
static uint64_t write_with_own_crc(struct rig *rig, int64_t version, bool is_the_pools)
{
    struct volume *volume = rig_volume(rig, "a");
    struct parcel *parcel = parcel_create(volume, REQUEST_WRITE, 5, 1, version);
    unsigned char *bytes = (unsigned char *)parcel->request.bytes;
    uint64_t crc = is_the_pools ? __builtin_bswap64(crc64_jones_norm(0, bytes, BLOCK_BYTES - 8))
                                : crc32_iscsi(bytes, BLOCK_BYTES - 8, 7);

    memcpy(bytes + BLOCK_BYTES - 8, &crc, 8);
    request_seal(&parcel->request, volume_id(volume));
    engine_submit(volume, &parcel->request);
    while (!parcel->done)
        assert_true(events_step(&rig->events, INT64_MAX));
    uint64_t sum = parcel->sums[0];

    parcel_destroy(parcel);
    assert_int_equal(rig_flush(rig, "a"), 0);
    return sum;
}

static void test_equal_checksums_do_not_pass_for_equal_data(void **state)
{
    (void)state;
    for (int returns = 0; returns < 2; returns++) {
        struct rig *rig = rig_create(2, SEGMENTS);
        struct volume_settings settings = rig_settings(rig, "a", CHANNEL_PARTS);

        settings.size_bytes = 64 * BLOCK_BYTES;
        settings.mirrored = returns;
        assert_int_equal(rig_add(rig, &settings), 0);
        assert_int_not_equal(write_with_own_crc(rig, 1, false), write_with_own_crc(rig, 2, false));
        uint64_t sum = write_with_own_crc(rig, 3, true);

        if (returns)
            rig->medium->failing = 2;
        else
            assert_int_equal(rig_snapshot(rig, "a", "s"), 0);
        assert_int_equal(write_with_own_crc(rig, 4, true), sum);
        rig->medium->failing = 0;
        rig_reboot(rig);
        settings.mirrored = true;
        assert_int_equal(rig_change(rig, "a", &settings), 0);
        rig_await_calm(rig, "a", 2);
        rig->medium->failing = 1;
        rig_reboot(rig);
        rig_expect(rig, "a", 5, 1, 4);
        rig_destroy(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_either_drive_may_die_and_then_the_other),
        cmocka_unit_test(test_a_drive_that_comes_back_never_gives_old_data),
        cmocka_unit_test(test_a_scrub_mends_one_bad_copy_and_counts_two),
        cmocka_unit_test(test_a_read_mends_a_corrupt_block),
        cmocka_unit_test(test_a_copy_is_added_and_dropped_later),
        cmocka_unit_test(test_equal_checksums_do_not_pass_for_equal_data),
        cmocka_unit_test(test_two_copies_need_two_drives),
        cmocka_unit_test(test_a_target_that_is_always_missed_only_slows_a_rebuild),
        cmocka_unit_test(test_the_engine_stops_during_a_rebuild),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
