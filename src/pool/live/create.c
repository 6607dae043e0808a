/* Making a pool. Whatever could be refused is settled before the first byte of a channel is
 * written, and a failure takes back the files and the space that were added. */
#include "pool/live/live.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/replace.h"
#include "common/same.h"
#include "common/units.h"
#include "pool/live/blank.h"
#include "pool/live/calibrate.h"
#include "pool/live/pool_file.h"

struct draft {
    const struct live_recipe *recipe;
    struct stat reserved;
    struct pool_file file;
    struct devices devices;
    struct layout layout;
    bool made[POOL_CHANNELS], grown[POOL_CHANNELS];
};

static bool touch(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return fd >= 0 && close(fd) == 0;
}

/* An empty file holds the name against another `create`, and shows that the folder is writable. */
static int reserve_name(struct draft *draft, const char *path, struct weir_error *err)
{
    if (touch(path) && stat(path, &draft->reserved) == 0)
        return 0;
    if (errno == EEXIST)
        return weir_fail(err, -EEXIST, "%.200s: exists already; remove it, or choose another name",
                         path);
    return weir_fail_errno(err, -errno, path, "create");
}

static int make_file(const char *path, int64_t size_bytes, struct weir_error *err)
{
    /* A misspelt drive must not become a file in memory. */
    if (strncmp(path, "/dev/", 5) == 0 && strncmp(path, "/dev/shm/", 9) != 0)
        return weir_fail(err, -ENOENT, "%.200s: no such drive", path);
    if (size_bytes == 0)
        return weir_fail(err, -ENOENT, "%.200s: no such file; to make it, give a size: FILE:SIZE",
                         path);
    return touch(path) ? 0 : weir_fail_errno(err, -errno, path, "create");
}

static int take_channel(struct draft *draft, int channel, struct weir_error *err)
{
    const struct device *device = &draft->devices.at[channel];
    int64_t size_bytes = draft->recipe->channels[channel].size_bytes;
    int rc = pool_file_add(&draft->file, draft->recipe->channels[channel].path, err);
    const char *path = draft->file.channels[channel].path;

    if (rc == 0 && access(path, F_OK) < 0 && errno == ENOENT)
        draft->made[channel] = (rc = make_file(path, size_bytes, err)) == 0;
    if (rc < 0 || (rc = devices_add(&draft->devices, path, false, err)) < 0)
        return rc;
    if (weir_same_inode(&device->status, &draft->reserved))
        return weir_fail(err, -EINVAL, "%.200s: cannot be both the pool file and a channel", path);
    if (device_is_drive(device) && size_bytes > device->size_bytes)
        return weir_fail(err, -ENOSPC, "%.200s: the drive has only %s", path,
                         weir_size_format(device->size_bytes).text);
    size_bytes = round_down(size_bytes ? size_bytes : device->size_bytes, BLOCK_BYTES);
    draft->file.channels[channel].size_bytes = size_bytes;
    draft->layout.channels[channel].blocks = size_bytes / BLOCK_BYTES;
    return draft->recipe->force ? 0 : blank_require(device, err);
}

static int pretend(struct medium *medium, const struct operation *operation)
{
    (void)medium;
    if (operation->kind == OPERATION_READ)
        memset(operation->bytes, 0, operation->blocks * BLOCK_BYTES);
    return 0;
}

/* Lets the engine refuse the layout while the channels are still untouched. */
static int rehearse(struct layout layout, struct weir_error *err)
{
    for (int channel = 0; channel < layout.channel_count; channel++)
        layout.channels[channel].bytes_per_s = GIB;
    return engine_format(&(struct medium){ .perform = pretend }, &layout, err);
}

static int plan(struct draft *draft, struct weir_error *err)
{
    const struct live_recipe *recipe = draft->recipe;
    int64_t segment_bytes = recipe->segment_bytes;
    uint64_t random[2];
    int rc = 0;

    if (recipe->channel_count < 1 || recipe->channel_count > POOL_CHANNELS)
        return weir_fail(err, -EINVAL, "a pool has from 1 to %d channels", POOL_CHANNELS);
    if (segment_bytes % BLOCK_BYTES != 0 || segment_bytes < 0 || segment_bytes > GIB)
        return weir_fail(err, -EINVAL, "a segment is a power of two from 128 KiB to 16 MiB");
    if (getentropy(random, sizeof(random)) < 0)
        return weir_fail(err, -errno, "cannot draw the pool's id: %s", strerror(errno));
    draft->file.pool_id = random[0];
    draft->layout = (struct layout){ .pool_id = random[0],
                                     .secret = random[1],
                                     .segment_blocks = (int)(segment_bytes / BLOCK_BYTES),
                                     .slowdown = recipe->slowdown,
                                     .channel_count = recipe->channel_count };
    for (int channel = 0; rc == 0 && channel < recipe->channel_count; channel++)
        rc = take_channel(draft, channel, err);
    return rc < 0 ? rc : rehearse(draft->layout, err);
}

/* A pool is never overcommitted, so a file gets all of its space now. */
static int allocate(struct draft *draft, int channel, struct weir_error *err)
{
    const struct device *device = &draft->devices.at[channel];
    int64_t size_bytes = draft->file.channels[channel].size_bytes;
    struct statvfs space;

    if (device_is_drive(device))
        return 0;
    /* fallocate would fill the file system for everyone before it failed. */
    if (fstatvfs(device->fd, &space) == 0 && space.f_blocks > 0 &&
        size_bytes - device->status.st_blocks * 512 > (int64_t)(space.f_bavail * space.f_frsize))
        return weir_fail(err, -ENOSPC, "%.200s: needs %s, but its file system has %s free",
                         device->path, weir_size_format(size_bytes).text,
                         weir_size_format((int64_t)(space.f_bavail * space.f_frsize)).text);
    draft->grown[channel] = size_bytes > device->size_bytes;
    int rc = -posix_fallocate(device->fd, 0, size_bytes);

    if (rc < 0)
        return weir_fail_errno(err, rc, device->path, "allocate its space");
    weir_sync_folder_of(device->path);
    return 0;
}

static int build(struct draft *draft, struct weir_error *err)
{
    struct layout *layout = &draft->layout;
    int rc = 0;

    for (int channel = 0; rc == 0 && channel < layout->channel_count; channel++)
        rc = allocate(draft, channel, err);
    for (int channel = 0; rc == 0 && channel < layout->channel_count; channel++) {
        device_bypass_cache(&draft->devices.at[channel]);
        if (!layout->slowdown)
            rc = calibrate(&draft->devices.at[channel], layout->channels[channel].blocks,
                           &layout->channels[channel].bytes_per_s, err);
    }
    return rc < 0 ? rc : engine_format(&draft->devices.medium, layout, err);
}

static void take_back(const struct draft *draft, const char *path)
{
    for (int channel = 0; channel < draft->file.count; channel++) {
        const struct device *device = &draft->devices.at[channel];

        if (draft->made[channel])
            unlink(draft->file.channels[channel].path);
        else if (draft->grown[channel] && ftruncate(device->fd, device->size_bytes) < 0)
            weir_warn("%s: cannot give its space back: %s", device->path, strerror(errno));
    }
    unlink(path);
}

/* The drive that it lies on, even if by way of a partition. */
static dev_t drive_of(const struct device *device)
{
    dev_t drive = device_is_drive(device) ? device->status.st_rdev : device->status.st_dev;
    char *path = weir_print("/sys/dev/block/%u:%u/../dev", major(drive), minor(drive));
    FILE *parent = fopen(path, "re");
    unsigned high, low;

    if (parent) {
        if (fscanf(parent, "%u:%u", &high, &low) == 2)
            drive = makedev(high, low);
        fclose(parent);
    }
    free(path);
    return drive;
}

static void warn_of_shared_drive(const struct devices *devices)
{
    dev_t drives[POOL_CHANNELS];

    for (int channel = 0; channel < devices->count; channel++) {
        drives[channel] = drive_of(&devices->at[channel]);
        for (int other = 0; other < channel; other++)
            if (drives[other] == drives[channel]) {
                weir_warn("%s and %s share one drive, so their tenants are not isolated",
                          devices->at[other].path, devices->at[channel].path);
                return;
            }
    }
}

int live_create(const char *path, const struct live_recipe *recipe, struct weir_error *err)
{
    struct draft draft = { .recipe = recipe };
    int rc = reserve_name(&draft, path, err);

    if (rc < 0)
        return rc;
    if ((rc = plan(&draft, err)) < 0 || (rc = build(&draft, err)) < 0 ||
        (rc = pool_file_save(&draft.file, path, err)) < 0)
        take_back(&draft, path);
    else if (!recipe->slowdown)
        warn_of_shared_drive(&draft.devices);
    devices_close(&draft.devices);
    pool_file_release(&draft.file);
    return rc;
}
