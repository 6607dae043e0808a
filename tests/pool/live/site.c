#include "site.h"

#include <fcntl.h>
#include <unistd.h>

#include "mem/folders.h"

static void note(void *listener, const char *sentence)
{
    struct site *site = listener;
    size_t used = strlen(site->notices);

    snprintf(site->notices + used, sizeof(site->notices) - used, "%s\n", sentence);
}

int site_enter(void **state)
{
    static const char *const names[] = { "0", "1", "2", "3" };
    struct site *site = *state = weir_new(struct site, 1);

    /* Under the build, since /tmp may be in memory, where there is no O_DIRECT to test. */
    strcpy(site->folder, "site-XXXXXX");
    site->recipe.channel_count = COUNT_OF(names);
    site->recipe.segment_bytes = 128 * KIB;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        site->recipe.channels[i].path = names[i];
        site->recipe.channels[i].size_bytes = CHANNEL_BYTES;
    }
    site->setup = (struct live_setup){ .notice = note, .listener = site };
    return mkdtemp(site->folder) ? chdir(site->folder) : -1;
}

int site_leave(void **state)
{
    struct site *site = *state;

    live_close(site->live, NULL);
    int rc = chdir("..");

    remove_tree(site->folder);
    free(site);
    return rc;
}

void site_check(const struct site *site, int rc, int expected, const char *file, int line)
{
    if (rc == expected)
        return;
    print_error("%d in place of %d: %s\n%s", rc, expected, site->err.text, site->notices);
    _fail(file, line);
}

void site_create(struct site *site)
{
    assert_done(site, live_create("pool", &site->recipe, &site->err));
}

void site_open(struct site *site)
{
    assert_done(site, live_open("pool", &site->setup, &site->live, &site->err));
}

void site_close(struct site *site)
{
    struct live *live = site->live;

    assert_done(site, live_audit(live, &site->err));
    site->live = NULL;
    assert_done(site, live_close(live, &site->err));
}

struct disk *site_attach(struct site *site, const char *name)
{
    struct disk *disk = NULL;

    assert_done(site, disk_attach(site->live, name, &disk, &site->err));
    return disk;
}

struct disk *site_add(struct site *site, const char *name, int64_t size_bytes, int channels)
{
    struct volume_settings settings = {
        .size_bytes = size_bytes, .parts = channels * CHANNEL_PARTS, .lend = true, .borrow = true
    };

    snprintf(settings.name, sizeof(settings.name), "%s", name);
    assert_done(site, live_add(site->live, &settings, &site->err));
    return site_attach(site, name);
}

void site_put(const char *path, const void *bytes, int64_t size, int64_t offset)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);

    assert_int_equal(pwrite(fd, bytes, size, offset), size);
    close(fd);
}

void assert_holds(struct disk *disk, const void *expected, int64_t size, int64_t offset)
{
    char *found = random_bytes(size);

    assert_int_equal(disk_read(disk, found, size, offset), 0);
    assert_true(memcmp(found, expected, size) == 0);
    free(found);
}
