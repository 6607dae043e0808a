/* Corrupt blocks, and channels that are gone or fail. */
#include "site.h"

#include <fcntl.h>
#include <unistd.h>

#include "pool/live/blank.h"
#include "pool/live/device.h"

/* Alters the last byte of the block in the file that starts with `block`'s bytes. */
static void corrupt(const char *path, const char *block)
{
    int fd = open(path, O_RDONLY);
    char found[BLOCK_BYTES];
    int64_t offset = 0;

    for (; pread(fd, found, BLOCK_BYTES, offset) == BLOCK_BYTES; offset += BLOCK_BYTES)
        if (memcmp(found, block, BLOCK_BYTES) == 0)
            break;
    close(fd);
    assert_true(offset < CHANNEL_BYTES);
    found[BLOCK_BYTES - 1] ^= 1;
    site_put(path, found, BLOCK_BYTES, offset);
}

static void a_corrupt_block_fails_alone_and_shows_nothing(void **state)
{
    struct site *site = *state;
    char *bytes = random_bytes(3 * BLOCK_BYTES), found[3 * BLOCK_BYTES];

    site->recipe.channel_count = 1;
    site->setup.cached = true; /* the channel then reads into the caller's own buffer */
    site_create(site);
    site_open(site);
    struct disk *disk = site_add(site, "a", MIB, 1);

    assert_int_equal(disk_write(disk, bytes, sizeof(found), MIB / 2) | disk_flush(disk), 0);
    corrupt("0", bytes + BLOCK_BYTES);
    assert_int_equal(disk_read(disk, found, sizeof(found), MIB / 2), -EIO);
    assert_true(blank_bytes(found, sizeof(found)));
    assert_int_equal(disk_read(disk, found, 100, MIB / 2 + BLOCK_BYTES), -EIO);
    assert_true(blank_bytes(found, sizeof(found)));
    /* A merge would give the rest of the block a good checksum. */
    assert_int_equal(disk_write(disk, bytes, 100, MIB / 2 + BLOCK_BYTES), -EIO);
    assert_holds(disk, bytes, BLOCK_BYTES, MIB / 2);
    assert_holds(disk, bytes + 2 * BLOCK_BYTES, BLOCK_BYTES, MIB / 2 + 2 * BLOCK_BYTES);

    struct live_status *status = live_status(site->live);

    assert_int_equal(status->corrupt_reads[0], 3);
    assert_says(site->notices, "a: the block at byte 528384 is corrupt");
    assert_null(strstr(strstr(site->notices, "corrupt") + 1, "corrupt"));
    assert_int_equal(disk_write(disk, bytes + BLOCK_BYTES, BLOCK_BYTES, MIB / 2 + BLOCK_BYTES), 0);
    assert_holds(disk, bytes, sizeof(found), MIB / 2);
    free(status);
    free(bytes);
}

/* Leaves the pool closed, with `bytes` in two volumes. Returns the file that holds "victim". */
static const char *populate(struct site *site, const char *bytes)
{
    struct volume_status status;

    site_create(site);
    site_open(site);
    struct disk *victim = site_add(site, "victim", 2 * MIB, 1);

    assert_int_equal(disk_write(victim, bytes, MIB, 0), 0);
    assert_int_equal(disk_write(site_add(site, "other", 2 * MIB, 1), bytes, MIB, 0), 0);
    disk_status(victim, &status);
    site_close(site);
    return site->recipe.channels[__builtin_ctzll(status.home)].path;
}

static void assert_only_victim_suffers(struct site *site, const char *path, char *bytes)
{
    struct disk *other = site_attach(site, "other");

    assert_holds(other, bytes, MIB, 0);
    assert_int_equal(disk_write(other, bytes, MIB, MIB) | disk_flush(other), 0);
    assert_int_equal(disk_read(site_attach(site, "victim"), bytes, MIB, 0), -EIO);
    struct live_status *status = live_status(site->live);

    for (int channel = 0; channel < 4; channel++)
        assert_int_equal(status->channels[channel].dead, channel == path[0] - '0');
    free(status);
    free(bytes);
}

static void a_missing_channel_is_dead(void **state)
{
    struct site *site = *state;
    char *bytes = random_bytes(MIB);
    const char *path = populate(site, bytes);

    assert_int_equal(unlink(path), 0);
    site_open(site);
    assert_says(site->notices, "No such file");
    assert_only_victim_suffers(site, path, bytes);
}

static void a_short_channel_is_dead_and_left_alone(void **state)
{
    struct site *site = *state;
    char *bytes = random_bytes(MIB);
    const char *path = populate(site, bytes);

    assert_int_equal(truncate(path, CHANNEL_BYTES - 1), 0);
    site_open(site);
    assert_says(site->notices, "cut short");
    assert_only_victim_suffers(site, path, bytes);
}

static void a_channel_that_shrinks_in_use_is_dead(void **state)
{
    struct site *site = *state;
    char *bytes = random_bytes(MIB);
    const char *path = populate(site, bytes);

    site_open(site);
    assert_int_equal(truncate(path, 0), 0);
    assert_only_victim_suffers(site, path, bytes);
    assert_says(site->notices, "cut short");
}

static void a_channel_that_no_restart_would_find_takes_no_flush(void **state)
{
    struct site *site = *state;
    char *bytes = random_bytes(MIB);
    const char *path = populate(site, bytes);

    site_open(site);
    struct disk *victim = site_attach(site, "victim");

    assert_int_equal(unlink(path), 0);
    assert_int_equal(disk_write(victim, bytes, MIB, MIB), 0);
    assert_int_equal(disk_flush(victim), -EIO);
    assert_says(site->notices, "No such file");
    assert_holds(victim, bytes, MIB, 0);
    assert_int_equal(live_close(site->live, NULL), -EIO);
    site->live = NULL;
    free(bytes);
}

static void without_any_channel_the_cause_is_given(void **state)
{
    struct site *site = *state;

    site->recipe.channel_count = 1;
    site_create(site);
    assert_int_equal(unlink("0"), 0);
    assert_yields(site, live_open("pool", &site->setup, &site->live, &site->err), -ENOENT);
    assert_says(site->err.text, "/0: cannot open");
}

static void a_failed_sync_stays_failed(void **state)
{
    struct site *site = *state;
    struct operation sync = { .kind = OPERATION_SYNC };
    struct devices devices = { 0 };

    site_put("0", "", 1, 0);
    assert_done(site, devices_add(&devices, "0", false, &site->err));
    assert_int_equal(device_perform(devices.at, &sync), 0);
    assert_int_equal(device_conclude(devices.at, &sync, -EIO), -EIO);
    assert_int_equal(device_conclude(devices.at, &sync, 0), -EIO);
    assert_int_equal(device_perform(devices.at, &sync), -EIO);
    devices_close(&devices);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        site_test(a_corrupt_block_fails_alone_and_shows_nothing),
        site_test(a_missing_channel_is_dead),
        site_test(a_short_channel_is_dead_and_left_alone),
        site_test(a_channel_that_shrinks_in_use_is_dead),
        site_test(a_channel_that_no_restart_would_find_takes_no_flush),
        site_test(without_any_channel_the_cause_is_given),
        site_test(a_failed_sync_stays_failed),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
