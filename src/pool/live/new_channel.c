#include "pool/live/new_channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/replace.h"
#include "common/units.h"
#include "common/whole.h"
#include "pool/live/blank.h"

#define FILL_BYTES (8 * MIB)

static int make_file(const char *path, int64_t size_bytes, struct weir_error *err)
{
    /* A misspelt drive must not become a file in memory. */
    if (strncmp(path, "/dev/", 5) == 0 && strncmp(path, "/dev/shm/", 9) != 0)
        return weir_fail(err, -ENOENT, "%.200s: no such drive", path);
    if (size_bytes == 0)
        return weir_fail(err, -ENOENT, "%.200s: no such file; to make it, give a size: FILE:SIZE",
                         path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return fd >= 0 && close(fd) == 0 ? 0 : weir_fail_errno(err, -errno, path, "create");
}

int new_channel_take(struct new_channel *c, const char *given, int64_t size_bytes, bool force,
                     struct weir_error *err)
{
    const struct device *device = &c->devices->at[c->index];
    int rc = pool_file_put(c->file, c->index, given, err);
    const char *path = c->file->channels[c->index].path;

    if (rc == 0 && access(path, F_OK) < 0 && errno == ENOENT)
        c->made = (rc = make_file(path, size_bytes, err)) == 0;
    if (rc < 0 || (rc = devices_put(c->devices, c->index, path, false, err)) < 0)
        return rc;
    if (device_is_drive(device) && size_bytes > device->size_bytes)
        return weir_fail(err, -ENOSPC, "%.200s: the drive has only %s", path,
                         weir_size_format(device->size_bytes).text);
    c->file->channels[c->index].size_bytes =
        round_down(size_bytes ? size_bytes : device->size_bytes, BLOCK_BYTES);
    return force ? 0 : blank_require(device, err);
}

/* Where there is no fallocate, as on NFS 3, posix_fallocate would write a byte to each block. */
static int fill(int fd, int64_t size_bytes)
{
    char *zeros = weir_new(char, FILL_BYTES);
    int rc = 0;

    for (int64_t at = 0; at < size_bytes && rc == 0; at += FILL_BYTES)
        rc = weir_write_whole(fd, zeros, min64(FILL_BYTES, size_bytes - at), at);
    free(zeros);
    return rc;
}

int new_channel_allocate(struct new_channel *c, struct weir_error *err)
{
    const struct device *device = &c->devices->at[c->index];
    int64_t size_bytes = c->file->channels[c->index].size_bytes;
    struct statvfs space;

    if (device_is_drive(device))
        return 0;
    /* fallocate would fill the file system for everyone before it failed. */
    if (fstatvfs(device->fd, &space) == 0 && space.f_blocks > 0 &&
        size_bytes - device->status.st_blocks * 512 > (int64_t)(space.f_bavail * space.f_frsize))
        return weir_fail(err, -ENOSPC, "%.200s: needs %s, but its file system has %s free",
                         device->path, weir_size_format(size_bytes).text,
                         weir_size_format((int64_t)(space.f_bavail * space.f_frsize)).text);
    c->grown = size_bytes > device->size_bytes;
    int rc = fallocate(device->fd, 0, 0, size_bytes) < 0 ? -errno : 0;

    if (rc == -EOPNOTSUPP) {
        weir_warn("%s: its file system has no fallocate; writing %s of zeros", device->path,
                  weir_size_format(size_bytes).text);
        rc = fill(device->fd, size_bytes);
    }
    if (rc < 0)
        return weir_fail_errno(err, rc, device->path, "allocate its space");
    weir_sync_folder_of(device->path);
    return 0;
}

void new_channel_undo(const struct new_channel *c)
{
    const struct device *device = &c->devices->at[c->index];

    if (c->made)
        unlink(c->file->channels[c->index].path);
    else if (c->grown && ftruncate(device->fd, device->size_bytes) < 0)
        weir_warn("%s: cannot give its space back: %s", device->path, strerror(errno));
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

int new_channel_neighbour(const struct new_channel *c)
{
    const struct device *devices = c->devices->at;

    for (int other = 0; other < c->devices->count; other++)
        if (other != c->index && devices[other].fd >= 0 &&
            drive_of(&devices[other]) == drive_of(&devices[c->index]))
            return other;
    return -1;
}
