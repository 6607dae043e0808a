/* Volumes on a healthy pool: administration, space, the log's length and wear. */
#include <errno.h>

#include "pool/engine/rig.h"

static void overwrite_at_random(struct rig *rig, const char *name, int64_t *versions,
                                int64_t blocks, int64_t times)
{
    for (int64_t i = 0; i < times; i++) {
        int64_t block = dice(0, blocks - 1);

        assert_int_equal(rig_write(rig, name, block, 1, ++versions[block]), 0);
    }
}

static void expect_versions(struct rig *rig, const char *name, const int64_t *versions,
                            int64_t blocks)
{
    for (int64_t block = 0; block < blocks; block++)
        assert_int_equal(rig_read(rig, name, block), versions[block]);
}

static int64_t *fill(struct rig *rig, const char *name, int64_t blocks)
{
    int64_t *versions = weir_new(int64_t, blocks);

    assert_int_equal(rig_write(rig, name, 0, blocks, 1), 0);
    for (int64_t block = 0; block < blocks; block++)
        versions[block] = 1;
    return versions;
}

static void test_volumes_that_are_all_full_keep_working(void **state)
{
    static const struct {
        const char *name;
        int parts;
    } volumes[] = { { "two", 2 * CHANNEL_PARTS },
                    { "third", CHANNEL_PARTS / 3 },
                    { "rest", CHANNEL_PARTS * 2 / 3 } };
    struct rig *rig = rig_create(3, 96);
    int64_t blocks[COUNT_OF(volumes)], *versions[COUNT_OF(volumes)];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(volumes); i++) {
        blocks[i] = rig_add_largest(rig, volumes[i].name, volumes[i].parts);
        versions[i] = fill(rig, volumes[i].name, blocks[i]);
    }
    assert_int_equal(engine_largest_bytes(rig->engine, 1), 0);
    for (size_t i = 0; i < COUNT_OF(volumes); i++) {
        overwrite_at_random(rig, volumes[i].name, versions[i], blocks[i], 3 * blocks[i]);
        assert_true(rig_status(rig, volumes[i].name).total.written_blocks[CAUSE_COLLECTION] >
                    blocks[i]);
    }
    assert_int_equal(rig_stop(rig), 0);
    rig_reboot(rig);
    for (size_t i = 0; i < COUNT_OF(volumes); i++) {
        expect_versions(rig, volumes[i].name, versions[i], blocks[i]);
        free(versions[i]);
    }
    rig_destroy(rig);
}

static void test_refusals_name_their_cause(void **state)
{
    static const struct {
        struct volume_settings settings;
        int error;
        const char *cause;
    } cases[] = {
        { { .name = "taken", .size_bytes = MIB }, -EEXIST, "already has" },
        { { .name = "", .size_bytes = MIB }, -EINVAL, "cannot name" },
        { { .name = "a/b", .size_bytes = MIB }, -EINVAL, "cannot name" },
        { { .name = "a\033[2J", .size_bytes = MIB }, -EINVAL, "'a?[2J'" },
        { { .name = "v", .size_bytes = 1000 }, -EINVAL, "multiple of 512" },
        { { .name = "v", .size_bytes = GIB }, -ENOSPC, "no room" },
        { { .name = "v", .size_bytes = MIB, .parts = 3 * CHANNEL_PARTS }, -ENOSPC, "left is 2" },
        { { .name = "v", .size_bytes = MIB, .parts = CHANNEL_PARTS + 1 },
          -EINVAL,
          "fraction of one" },
        { { .name = "v", .size_bytes = 8 * MIB, .parts = CHANNEL_PARTS }, -ENOSPC, "can hold" },
    };
    struct rig *rig = rig_create(3, 64);

    (void)state;
    rig_add_largest(rig, "taken", CHANNEL_PARTS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(rig_add(rig, &cases[i].settings), cases[i].error);
        assert_non_null(strstr(rig->err.text, cases[i].cause));
    }
    assert_int_equal(engine_volume_count(rig->engine), 1);
    rig_destroy(rig);
}

static void test_a_volume_grows_shrinks_and_moves_with_its_data(void **state)
{
    static const int guarantees[] = { CHANNEL_PARTS,     3 * CHANNEL_PARTS, CHANNEL_PARTS / 2,
                                      2 * CHANNEL_PARTS, CHANNEL_PARTS,     CHANNEL_PARTS / 2 };
    struct rig *rig = rig_create(3, 96);
    int64_t blocks = rig_add_largest(rig, "v", CHANNEL_PARTS / 2),
            *versions = fill(rig, "v", blocks);
    struct volume_settings settings = rig_status(rig, "v").settings;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(guarantees); i++) {
        settings.parts = guarantees[i];
        assert_int_equal(rig_change(rig, "v", &settings), 0);
        assert_int_equal(rig_status(rig, "v").parts, guarantees[i]);
        overwrite_at_random(rig, "v", versions, blocks, 2 * blocks);
        rig_audit(rig);
    }
    /* Others can have all that it gave up. */
    int64_t wide = rig_add_largest(rig, "wide", 2 * CHANNEL_PARTS);
    int64_t half = rig_add_largest(rig, "half", CHANNEL_PARTS / 2);

    free(fill(rig, "wide", wide));
    free(fill(rig, "half", half));
    assert_int_equal(rig_status(rig, "v").away_bytes, 0);
    expect_versions(rig, "v", versions, blocks);
    free(versions);
    rig_destroy(rig);
}

static void test_a_volume_goes_to_a_channel_that_is_large_enough(void **state)
{
    struct rig *rig = rig_create(2, 512);
    struct layout layout = *engine_layout(rig->engine);
    struct volume_settings settings = { .name = "v", .size_bytes = 12 * MIB };

    (void)state;
    layout.channels[0].blocks /= 16;
    rig_crash(rig, true);
    assert_int_equal(engine_format(rig->setup.medium, &layout, NULL), 0);
    rig_reboot(rig);
    assert_int_equal(rig_add(rig, &settings), 0);
    assert_int_equal(rig_status(rig, "v").home, 2);
    assert_true(rig_status(rig, "v").parts < CHANNEL_PARTS / 3);
    rig_destroy(rig);
}

static void count_down(struct request *request)
{
    --*(int *)request->owner;
}

static void test_a_busy_volume_can_give_up_nearly_all_its_channels(void **state)
{
    enum {
        WRITES = 28000,
        BLOCKS = 512
    };
    struct rig *rig = rig_create(POOL_CHANNELS, 256);
    struct volume_settings settings = { .name = "v",
                                        .size_bytes = BLOCKS * BLOCK_BYTES,
                                        .parts = POOL_CHANNELS * CHANNEL_PARTS };
    struct request *requests = weir_new(struct request, WRITES);
    int left = WRITES;

    (void)state;
    assert_int_equal(rig_add(rig, &settings), 0);
    rig_run(rig, SECOND_NS);
    assert_int_equal(rig_write(rig, "v", 0, 1, 1), 0);
    assert_int_equal(rig_flush(rig, "v"), 0);

    /* Their records are more than the log of a small guarantee can take. */
    struct parcel *model = parcel_create(rig_volume(rig, "v"), REQUEST_WRITE, 0, 1, 1);

    for (struct request *request = requests; request < requests + WRITES; request++) {
        *request = model->request;
        request->block = dice(0, BLOCKS - 1);
        request->done = count_down;
        request->owner = &left;
        engine_submit(rig_volume(rig, "v"), request);
    }
    while (left > 0)
        assert_true(events_step(&rig->events, 10 * SECOND_NS));
    settings.parts = CHANNEL_PARTS / 4;
    assert_int_equal(rig_change(rig, "v", &settings), 0);
    assert_int_equal(rig_write(rig, "v", 0, BLOCKS, 2), 0);
    assert_int_equal(rig_flush(rig, "v"), 0);
    rig_reboot(rig);
    rig_expect(rig, "v", 0, BLOCKS, 2);
    rig_destroy(rig);
    parcel_destroy(model);
    free(requests);
}

static void test_resizing_loses_nothing_and_shows_no_old_data(void **state)
{
    struct rig *rig = rig_create(2, 128);
    struct volume_settings settings = { .name = "v", .size_bytes = 200 * BLOCK_BYTES };

    (void)state;
    assert_int_equal(rig_add(rig, &settings), 0);
    assert_true(rig_status(rig, "v").parts < CHANNEL_PARTS / 4);
    assert_int_equal(rig_write(rig, "v", 0, 200, 1), 0);
    assert_int_equal(rig_write(rig, "v", 200, 1, 1), -EINVAL);
    assert_int_equal(rig_flush(rig, "v"), 0);
    settings.size_bytes = 100 * BLOCK_BYTES;
    assert_int_equal(rig_change(rig, "v", &settings), -ENOTEMPTY);
    assert_int_equal(rig_trim(rig, "v", 100, 100), 0);
    assert_int_equal(rig_change(rig, "v", &settings), 0);
    rig_reboot(rig);
    settings.size_bytes = 5000 * BLOCK_BYTES;
    assert_int_equal(rig_change(rig, "v", &settings), 0);
    assert_int_equal(rig_status(rig, "v").parts, 2 * CHANNEL_PARTS);
    rig_expect(rig, "v", 0, 100, 1);
    rig_expect(rig, "v", 100, 4900, 0);
    rig_destroy(rig);
}

static void test_a_removed_volume_is_erased_and_its_successor_sees_zeros(void **state)
{
    struct rig *rig = rig_create(1, 64);
    int64_t blocks = rig_add_largest(rig, "v", CHANNEL_PARTS);
    uint32_t id = rig_status(rig, "v").id;
    struct channel_status channel;

    (void)state;
    free(fill(rig, "v", blocks));

    const char *first = rig_locate(rig, "v", 0, 1);

    rig_remove(rig, "v");
    engine_channel_status(rig->engine, 0, &channel);
    assert_int_equal(channel.free_segments, channel.segments);
    assert_int_equal(first[0], 0);
    rig_reboot(rig);
    assert_int_equal(rig_add_largest(rig, "v", CHANNEL_PARTS), blocks);
    assert_true(rig_status(rig, "v").id > id);
    rig_expect(rig, "v", 0, blocks, 0);
    rig_destroy(rig);
}

static void test_extents_follow_writes_and_trims(void **state)
{
    static const struct {
        int64_t block, blocks, run;
        bool data;
    } cases[] = { { 0, 900, 500, false },  { 500, 400, 10, true }, { 505, 2, 2, true },
                  { 510, 390, 10, false }, { 520, 380, 80, true }, { 600, 300, 300, false } };
    struct rig *rig = rig_create(1, 64);
    bool data;

    (void)state;
    rig_add_largest(rig, "v", CHANNEL_PARTS);
    assert_int_equal(rig_write(rig, "v", 500, 100, 1), 0);
    assert_int_equal(rig_trim(rig, "v", 510, 10), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(volume_extent(rig_volume(rig, "v"), VIEW_CURRENT, cases[i].block,
                                       cases[i].blocks, &data),
                         cases[i].run);
        assert_int_equal(data, cases[i].data);
    }
    assert_int_equal(rig_status(rig, "v").used_bytes, 90 * BLOCK_BYTES);
    rig_destroy(rig);
}

static void test_the_log_stays_within_its_bound(void **state)
{
    struct rig *rig = rig_create(2, 512);
    int64_t blocks = rig_add_largest(rig, "v", 2 * CHANNEL_PARTS),
            *versions = fill(rig, "v", blocks);
    int64_t longest = 0;

    (void)state;
    for (int round = 0; round < 1500; round++) {
        overwrite_at_random(rig, "v", versions, blocks, round % 100 ? 1 : 1000);
        assert_int_equal(rig_flush(rig, "v"), 0);
        longest = max64(longest, rig_status(rig, "v").log_blocks);
        if (round % 37 == 0)
            rig_reboot(rig);
    }
    assert_in_range(longest, blocks / 505, rig_status(rig, "v").most_log_blocks);
    expect_versions(rig, "v", versions, blocks);
    free(versions);
    rig_destroy(rig);
}

static void test_wear_is_levelled_and_remembered(void **state)
{
    struct rig *rig = rig_create(1, 48);
    int64_t blocks = rig_add_largest(rig, "v", CHANNEL_PARTS);
    struct channel_status before, after;

    (void)state;
    assert_int_equal(rig_write(rig, "v", 0, blocks, 1), 0);
    for (int round = 0; round < 2000; round++)
        assert_int_equal(rig_write(rig, "v", 0, 56, 2), 0);
    assert_int_equal(rig_stop(rig), 0);
    engine_channel_status(rig->engine, 0, &before);
    assert_true(before.least_erases > 50);
    assert_true(before.most_erases < before.least_erases + 40);
    rig_reboot(rig);
    engine_channel_status(rig->engine, 0, &after);
    assert_int_equal(after.erases, before.erases);
    assert_int_equal(after.least_erases, before.least_erases);
    assert_int_equal(after.most_erases, before.most_erases);
    assert_int_equal(rig_status(rig, "v").lifetime_erases, before.erases);
    rig_expect(rig, "v", 56, blocks - 56, 1);
    rig_destroy(rig);
}

static void test_a_ceiling_holds(void **state)
{
    struct rig *rig = rig_create(1, 64);
    struct volume_settings settings = rig_settings(rig, "v", CHANNEL_PARTS);

    (void)state;
    settings.ceiling_bytes_per_s = 100 * BLOCK_BYTES;
    assert_int_equal(rig_add(rig, &settings), 0);

    int64_t began_ns = rig->events.now_ns;

    assert_int_equal(rig_write(rig, "v", 0, 500, 1), 0);
    rig_expect(rig, "v", 0, 500, 1);
    assert_in_range((rig->events.now_ns - began_ns) / MILLISECOND_NS, 9900, 10300);
    rig_destroy(rig);
}

static void test_reads_and_writes_have_limits_of_their_own(void **state)
{
    struct rig *rig = rig_create(1, 64);
    struct volume_settings settings = rig_settings(rig, "v", CHANNEL_PARTS);

    (void)state;
    settings.read_ops_per_s = 50;
    settings.write_ops_per_s = 10;
    assert_int_equal(rig_add(rig, &settings), 0);
    rig_reboot(rig);

    int64_t began_ns = rig->events.now_ns;

    for (int i = 0; i < 50; i++) {
        assert_int_equal(rig_write(rig, "v", 0, 8, 1), 0);
        assert_int_equal(rig_trim(rig, "v", 4, 4), 0);
        rig_expect(rig, "v", 0, 2, 1);
    }
    assert_in_range((rig->events.now_ns - began_ns) / MILLISECOND_NS, 9800, 10300);
    began_ns = rig->events.now_ns;
    rig_expect(rig, "v", 4, 500, 0);
    assert_in_range((rig->events.now_ns - began_ns) / MILLISECOND_NS, 9800, 10300);
    rig_destroy(rig);
}

static void test_a_raised_ceiling_counts_at_once(void **state)
{
    struct rig *rig = rig_create(1, 64);
    struct volume_settings settings = rig_settings(rig, "v", CHANNEL_PARTS);

    (void)state;
    settings.ceiling_bytes_per_s = BLOCK_BYTES;
    assert_int_equal(rig_add(rig, &settings), 0);
    assert_int_equal(rig_write(rig, "v", 0, 8, 1), 0);
    settings.ceiling_bytes_per_s = GIB;
    assert_int_equal(rig_change(rig, "v", &settings), 0);
    assert_int_equal(rig_write(rig, "v", 0, 8, 2), 0);
    assert_true(rig->events.now_ns < 2 * SECOND_NS);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_volumes_that_are_all_full_keep_working),
        cmocka_unit_test(test_refusals_name_their_cause),
        cmocka_unit_test(test_a_volume_grows_shrinks_and_moves_with_its_data),
        cmocka_unit_test(test_a_volume_goes_to_a_channel_that_is_large_enough),
        cmocka_unit_test(test_a_busy_volume_can_give_up_nearly_all_its_channels),
        cmocka_unit_test(test_resizing_loses_nothing_and_shows_no_old_data),
        cmocka_unit_test(test_a_removed_volume_is_erased_and_its_successor_sees_zeros),
        cmocka_unit_test(test_extents_follow_writes_and_trims),
        cmocka_unit_test(test_the_log_stays_within_its_bound),
        cmocka_unit_test(test_wear_is_levelled_and_remembered),
        cmocka_unit_test(test_a_ceiling_holds),
        cmocka_unit_test(test_reads_and_writes_have_limits_of_their_own),
        cmocka_unit_test(test_a_raised_ceiling_counts_at_once),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
