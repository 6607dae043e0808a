/* A volume as a disk of bytes, from one thread. */
#include "site.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char zeros[4 * BLOCK_BYTES];

static struct disk *begin(struct site *site, int64_t size_bytes)
{
    site_create(site);
    site_open(site);
    return site_add(site, "a", size_bytes, 4);
}

static void assert_extent(struct disk *disk, int64_t size, int64_t offset, int64_t length,
                          bool holds_data)
{
    bool found = !holds_data;

    assert_int_equal(disk_extent(disk, size, offset, &found), length);
    assert_int_equal(found, holds_data);
}

static void large_calls_are_cut_up_and_last(void **state)
{
    const int64_t size = 9 * MIB + 777;
    struct site *site = *state;
    struct disk *disk = begin(site, 10 * MIB);
    char *model = random_bytes(size);

    assert_int_equal(disk_write(disk, model, size, 1001), 0);
    assert_int_equal(disk_zero(disk, 5 * MIB, 1001 + MIB), 0);
    memset(model + MIB, 0, 5 * MIB);
    site_close(site);

    site->setup.read_only = true;
    site_open(site);
    disk = site_attach(site, "a");
    assert_holds(disk, model, size, 1001);
    assert_holds(disk, zeros, 1001, 0);
    assert_holds(disk, zeros, sizeof(zeros), 1001 + size);
    assert_int_equal(disk_write(disk, model, 10, 0), -EROFS);
    assert_int_equal(disk_zero(disk, BLOCK_BYTES, 0), -EROFS);
    free(model);
}

static void zeroing_gives_back_the_blocks_that_it_empties(void **state)
{
    struct disk *disk = begin(*state, MIB);
    char *bytes = random_bytes(4 * BLOCK_BYTES);

    assert_int_equal(disk_zero(disk, 100, 50), 0);
    assert_extent(disk, MIB - 7, 7, MIB - 7, false);
    assert_int_equal(disk_write(disk, bytes, 4 * BLOCK_BYTES, 0), 0);
    assert_int_equal(disk_zero(disk, 3 * BLOCK_BYTES, 100), 0);
    assert_extent(disk, MIB - 7, 7, BLOCK_BYTES - 7, true);
    assert_extent(disk, 9, 7, 9, true);
    assert_extent(disk, 9 * BLOCK_BYTES, BLOCK_BYTES + 1, 2 * BLOCK_BYTES - 1, false);
    assert_int_equal(disk_zero(disk, 100, 0), 0);
    assert_extent(disk, MIB, 0, 3 * BLOCK_BYTES, false);
    free(bytes);
}

static void the_last_block_may_be_partial(void **state)
{
    const int64_t size = MIB + 1024;
    struct site *site = *state;
    struct disk *disk = begin(site, size);
    struct volume_status status;
    char *bytes = random_bytes(MIB);
    bool holds_data;

    /* Leaves bytes in the buffer that the last block is then put together in. */
    assert_int_equal(disk_write(disk, bytes, 2 * BLOCK_BYTES - 1, 1), 0);
    assert_int_equal(disk_write(disk, bytes, 2000, size - 2000), 0);
    assert_int_equal(disk_write(disk, bytes, 2, size - 1), -EINVAL);
    assert_int_equal(disk_read(disk, bytes, 1, size), -EINVAL);
    assert_int_equal(disk_read(disk, bytes, 1, -1), -EINVAL);
    assert_int_equal(disk_zero(disk, INT64_MAX, 1), -EINVAL);
    assert_int_equal(disk_extent(disk, 1, size, &holds_data), -EINVAL);
    assert_extent(disk, 1024, MIB, 1024, true);

    disk_status(disk, &status);
    status.settings.size_bytes = MIB + 512;
    assert_yields(site, live_change(site->live, "a", &status.settings, &site->err), -ENOTEMPTY);
    status.settings.size_bytes = 2 * MIB;
    assert_done(site, live_change(site->live, "a", &status.settings, &site->err));
    assert_holds(disk, bytes, 2000, size - 2000);
    assert_holds(disk, zeros, sizeof(zeros), size);
    free(bytes);
}

static void an_attached_volume_stays(void **state)
{
    struct site *site = *state;
    struct disk *disk = begin(site, MIB), *second = site_attach(site, "a");
    struct live_status *status = live_status(site->live);

    assert_int_equal(status->attachments[0], 2);
    free(status);
    assert_int_equal(disk_write(disk, "secret", 6, 0), 0);
    disk_detach(disk);
    assert_yields(site, live_remove(site->live, "a", &site->err), -EBUSY);
    assert_yields(site, disk_attach(site->live, "aa", &disk, &site->err), -ENOENT);
    assert_says(site->err.text, "did you mean a?");
    disk_detach(second);
    assert_done(site, live_remove(site->live, "a", &site->err));
    assert_holds(site_add(site, "a", MIB, 4), zeros, sizeof(zeros), 0);
}

static void a_flush_outlasts_a_kill(void **state)
{
    struct site *site = *state;
    char *bytes = random_bytes(MIB);
    struct disk *disk;
    int status;

    begin(site, 2 * MIB);
    site_close(site);
    pid_t child = fork();

    if (child == 0) {
        if (live_open("pool", &site->setup, &site->live, NULL) == 0 &&
            disk_attach(site->live, "a", &disk, NULL) == 0 &&
            disk_write(disk, bytes, MIB, 5) == 0 && disk_flush(disk) == 0)
            raise(SIGKILL);
        _exit(1);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    site_open(site);
    assert_holds(site_attach(site, "a"), bytes, MIB, 5);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        site_test(large_calls_are_cut_up_and_last),
        site_test(zeroing_gives_back_the_blocks_that_it_empties),
        site_test(the_last_block_may_be_partial),
        site_test(an_attached_volume_stays),
        site_test(a_flush_outlasts_a_kill),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
