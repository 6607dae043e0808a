/* What live_create and live_open refuse, and that a refusal changes nothing. */
#include "site.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/loop.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/load.h"

static size_t count_files(void)
{
    glob_t found = { 0 };

    glob("{*,.[!.]*}", GLOB_BRACE, NULL, &found);
    size_t count = found.gl_pathc;

    globfree(&found);
    return count;
}

static struct stat status_of(const char *path)
{
    struct stat status;

    assert_int_equal(stat(path, &status), 0);
    return status;
}

static void assert_refused(struct site *site, int code, const char *words)
{
    size_t before = count_files();

    assert_yields(site, live_create("pool", &site->recipe, &site->err), code);
    assert_says(site->err.text, words);
    assert_int_equal(count_files(), before);
}

static void files_are_private_allocated_and_measured(void **state)
{
    struct site *site = *state;

    site->recipe.channels[3].size_bytes += 100;
    site_create(site);
    assert_int_equal(status_of("3").st_mode & 0777, 0600);
    assert_int_equal(status_of("3").st_size, CHANNEL_BYTES);
    assert_true(status_of("3").st_blocks * 512 >= CHANNEL_BYTES);

    /* The pool file may move, since it has absolute paths. */
    assert_int_equal(mkdir("elsewhere", 0700) | rename("pool", "elsewhere/pool"), 0);
    assert_done(site, live_open("elsewhere/pool", &site->setup, &site->live, &site->err));
    struct live_status *status = live_status(site->live);

    assert_int_equal(status->layout.channel_count, 4);
    assert_int_equal(status->layout.segment_blocks, 32);
    assert_true(status->layout.channels[3].bytes_per_s > 0);
    assert_int_equal(status->channel_paths[3][0], '/');
    free(status);
}

static void files_on_one_drive_draw_a_warning(void **state)
{
    int saved = dup(STDERR_FILENO), log = open("log", O_WRONLY | O_CREAT, 0600);
    struct site *site = *state;
    char *text;

    dup2(log, STDERR_FILENO);
    int rc = live_create("pool", &site->recipe, &site->err);

    dup2(saved, STDERR_FILENO);
    close(saved);
    close(log);
    assert_done(site, rc);
    assert_done(site, weir_load_text("log", MIB, &text, &site->err));
    assert_says(text, "share one drive");
    free(text);
}

static void bad_channels_are_refused(void **state)
{
    static const struct {
        const char *path;
        int64_t size_bytes;
        int code;
        const char *words;
    } cases[] = {
        { "./0", CHANNEL_BYTES, -EEXIST, "the same as channel 0" },
        { "link", CHANNEL_BYTES, -EEXIST, "the same as channel 1" },
        { "pool", CHANNEL_BYTES, -EINVAL, "both the pool file and a channel" },
        { "new", 0, -ENOENT, "give a size" },
        { "nowhere/new", CHANNEL_BYTES, -ENOENT, "its folder" },
        { "fifo", CHANNEL_BYTES, -ENOTBLK, "neither a file nor" },
        { "\xff", CHANNEL_BYTES, -EILSEQ, "UTF-8" },
        { "new", BLOCK_BYTES, -EINVAL, "" },
    };
    struct site *site = *state;

    assert_int_equal(symlink("1", "link") | mkfifo("fifo", 0600), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        site->recipe.channels[3].path = cases[i].path;
        site->recipe.channels[3].size_bytes = cases[i].size_bytes;
        assert_refused(site, cases[i].code, cases[i].words);
    }
    site->recipe.channel_count = 0;
    assert_refused(site, -EINVAL, "from 1 to 64");
}

static void data_is_destroyed_only_by_force(void **state)
{
    struct site *site = *state;

    site_put("2", "", 1, 0);
    site_put("2", "x", 1, 9 * MIB + 1);
    assert_refused(site, -ENOTEMPTY, "2: holds data");
    assert_int_equal(status_of("2").st_size, 9 * MIB + 2);
    site_put("2", "", 1, 9 * MIB + 1);
    site_create(site);
    site_open(site);
    site_add(site, "old", MIB, 1);
    site_close(site);

    site->recipe.force = true;
    assert_refused(site, -EEXIST, "exists already");
    site->recipe.force = false;
    assert_int_equal(rename("pool", "former"), 0);
    assert_refused(site, -ENOTEMPTY, "the data of a pool");
    site->recipe.force = true;
    site_create(site);
    assert_true(live_open("former", &site->setup, &site->live, &site->err) < 0);
    site_open(site);
    assert_yields(site, live_remove(site->live, "old", &site->err), -ENOENT);
}

static void a_bad_layout_spares_data_despite_force(void **state)
{
    struct site *site = *state;
    char *text;

    site_put("0", "precious", 8, 0);
    site->recipe.force = true;
    site->recipe.segment_bytes = 3 * 64 * KIB;
    assert_refused(site, -EINVAL, "segment");
    assert_done(site, weir_load_text("0", MIB, &text, &site->err));
    assert_string_equal(text, "precious");
    free(text);
}

static void a_pool_in_use_is_refused_to_others(void **state)
{
    struct site *site = *state;
    struct live *second;

    site_create(site);
    site_open(site);
    site->setup.read_only = true;
    assert_yields(site, live_open("pool", &site->setup, &second, &site->err), -EBUSY);
    site->recipe.force = true;
    assert_yields(site, live_create("other", &site->recipe, &site->err), -EBUSY);
    site_close(site);

    site_open(site);
    assert_done(site, live_open("pool", &site->setup, &second, &site->err));
    assert_done(site, live_close(second, &site->err));
    site->setup.read_only = false;
    assert_yields(site, live_open("pool", &site->setup, &second, &site->err), -EBUSY);
}

static void a_damaged_pool_file_is_named(void **state)
{
    static const char *const cases[][2] = {
        { "{\"format\": \"weir-pool\", \"version\": 2}", "newer" },
        { "{\"format\": \"weir-pool\", \"version\": 1}", "damaged" },
        { "{\"format\": \"weir-pool\", \"version\": 1, \"id\": \"0123456789abcdef\", "
          "\"channels\": [{\"path\": \"0\", \"bytes\": 4096}]}",
          "absolute" },
    };
    struct site *site = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        unlink("pool");
        site_put("pool", cases[i][0], (int64_t)strlen(cases[i][0]), 0);
        assert_true(live_open("pool", &site->setup, &site->live, &site->err) < 0);
        assert_says(site->err.text, cases[i][1]);
    }
}

/* A loop device over the file, which lasts while the descriptor is open. */
static int make_drive(const char *file, char path[32])
{
    int control = open("/dev/loop-control", O_RDWR), backing = open(file, O_RDWR);

    snprintf(path, 32, "/dev/loop%d", ioctl(control, LOOP_CTL_GET_FREE));
    int drive = open(path, O_RDWR);
    bool made = ioctl(drive, LOOP_SET_FD, backing) == 0;

    close(control);
    close(backing);
    if (!made)
        skip_because("no loop device is to be had");
    ioctl(drive, LOOP_SET_STATUS64, &(struct loop_info64){ .lo_flags = LO_FLAGS_AUTOCLEAR });
    return drive;
}

static void a_drive_is_sampled_claimed_and_erased(void **state)
{
    struct site *site = *state;
    char path[32];

    site_put("image", "x", 1, 32 * MIB - 1);
    int drive = make_drive("image", path), claim = open(path, O_RDWR | O_EXCL);

    site->recipe = (struct live_recipe){ 1, { { path, 0 } }, 128 * KIB, .force = true };
    assert_refused(site, -EBUSY, "mounted");
    close(claim);
    site->recipe.force = false;
    assert_refused(site, -ENOTEMPTY, "holds data");
    site->recipe.channels[0].size_bytes = 33 * MIB;
    assert_refused(site, -ENOSPC, "only 32 MiB");
    site->recipe.channels[0].size_bytes = 0;
    site_put(path, "", 1, 32 * MIB - 1);
    site_create(site);
    site_open(site);
    struct disk *disk = site_add(site, "a", 8 * MIB, 1);
    char *bytes = random_bytes(8 * MIB);

    for (int round = 0; round < 5; round++)
        assert_int_equal(disk_write(disk, bytes, 8 * MIB, 0) | disk_flush(disk), 0);
    assert_holds(disk, bytes, 8 * MIB, 0);
    site_close(site);
    /* All of it has been written, so only erasures can have left holes. */
    assert_true(status_of("image").st_blocks * 512 < 30 * MIB);
    free(bytes);
    close(drive);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        site_test(files_are_private_allocated_and_measured),
        site_test(files_on_one_drive_draw_a_warning),
        site_test(bad_channels_are_refused),
        site_test(data_is_destroyed_only_by_force),
        site_test(a_bad_layout_spares_data_despite_force),
        site_test(a_pool_in_use_is_refused_to_others),
        site_test(a_damaged_pool_file_is_named),
        site_test(a_drive_is_sampled_claimed_and_erased),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
