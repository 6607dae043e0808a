#include "pool/live/device.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/same.h"
#include "common/units.h"
#include "common/whole.h"

/* udev holds a drive while it probes, and a killed server's ring outlives it by a moment. */
#define LOCK_PATIENCE_NS (500 * MILLISECOND_NS)

static int perform(struct medium *medium, const struct operation *operation)
{
    return device_perform(&((struct devices *)medium)->at[operation->channel], operation);
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    if (S_ISBLK(a->st_mode) && S_ISBLK(b->st_mode))
        return a->st_rdev == b->st_rdev;
    return weir_same_inode(a, b);
}

static int identify(struct devices *devices, struct device *device, struct weir_error *err)
{
    if (stat(device->path, &device->status) < 0)
        return weir_fail_errno(err, -errno, device->path, "open");
    if (!S_ISREG(device->status.st_mode) && !device_is_drive(device))
        return weir_fail(err, -ENOTBLK, "%.200s: neither a file nor a block device", device->path);
    for (struct device *other = devices->at; other < devices->at + devices->count; other++)
        if (other != device && other->fd >= 0 && is_same(&other->status, &device->status))
            return weir_fail(err, -EEXIST,
                             "%.150s is the same as channel %td, %.150s; name it once, or remove "
                             "that channel first",
                             device->path, other - devices->at, other->path);
    return 0;
}

static int try_claim(struct device *device, bool read_only)
{
    /* O_EXCL keeps mounts, LVM and RAID off a drive, and means nothing for a file. */
    int fd = open(device->path, O_CLOEXEC | (read_only ? O_RDONLY : O_RDWR | O_EXCL));

    if (fd < 0)
        return -errno;
    if (flock(fd, LOCK_NB | (read_only ? LOCK_SH : LOCK_EX)) < 0) {
        int rc = errno == EWOULDBLOCK ? -EBUSY : -errno;

        close(fd);
        return rc;
    }
    device->fd = fd;
    return 0;
}

static int claim(struct device *device, bool read_only, struct weir_error *err)
{
    int64_t deadline_ns = weir_clock_ns() + LOCK_PATIENCE_NS;
    int rc;

    while ((rc = try_claim(device, read_only)) == -EBUSY && weir_clock_ns() < deadline_ns)
        usleep(10000);
    if (rc == -EBUSY)
        return weir_fail(err, rc, "%.200s: in use by a server or another command%s", device->path,
                         device_is_drive(device) ? ", or mounted" : "");
    if (rc < 0)
        return weir_fail_errno(err, rc, device->path, "open");
    if ((device->size_bytes = lseek(device->fd, 0, SEEK_END)) < 0)
        return weir_fail_errno(err, -errno, device->path, "find its size");
    return 0;
}

void devices_drop(struct devices *devices, int channel)
{
    struct device *device = &devices->at[channel];

    if (channel < devices->count && device->fd >= 0)
        close(device->fd);
    devices->count = (int)max64(devices->count, channel + 1);
    devices->medium.perform = perform;
    *device = (struct device){ .fd = -1, .error = -ENODEV };
}

int devices_add(struct devices *devices, const char *path, bool read_only, struct weir_error *err)
{
    return devices_put(devices, devices->count, path, read_only, err);
}

int devices_put(struct devices *devices, int channel, const char *path, bool read_only,
                struct weir_error *err)
{
    struct device *device = &devices->at[channel];
    int rc;

    devices_drop(devices, channel);
    device->path = path;
    if ((rc = identify(devices, device, err)) == 0)
        rc = claim(device, read_only, err);
    device->error = rc;
    return rc;
}

void devices_close(struct devices *devices)
{
    for (int i = 0; i < devices->count; i++)
        if (devices->at[i].fd >= 0)
            close(devices->at[i].fd);
    devices->count = 0;
}

bool device_bypass_cache(struct device *device)
{
    return fcntl(device->fd, F_SETFL, O_DIRECT) == 0;
}

static int standing_error(const struct device *device, const struct operation *operation)
{
    return device->error || operation->kind == OPERATION_READ ? device->error : device->sync_error;
}

/* A file that was deleted or cut short still takes writes, which no restart would find. */
static int check_file(const struct device *device)
{
    struct stat status;

    if (device_is_drive(device))
        return 0;
    if (fstat(device->fd, &status) < 0)
        return -errno;
    if (status.st_nlink == 0)
        return -ENOENT;
    return status.st_size < device->size_bytes ? -ENODATA : 0;
}

/* Files are not erased. A hole would give away space that the pool counts on. Zeroing a range tells
 * the drive nothing, takes milliseconds, and makes each later write update the file's extents. */
bool device_must_work(const struct device *device, const struct operation *operation)
{
    return !standing_error(device, operation) &&
           (operation->kind != OPERATION_ERASE || device_is_drive(device));
}

static int transfer(const struct device *device, const struct operation *operation)
{
    int64_t size = operation->blocks * BLOCK_BYTES, offset = operation->block * BLOCK_BYTES;

    if (operation->kind == OPERATION_WRITE)
        return weir_write_whole(device->fd, operation->bytes, size, offset);
    int64_t done = weir_read_whole(device->fd, operation->bytes, size, offset);

    return done == size ? 0 : done < 0 ? (int)done : -ENODATA;
}

int device_perform(struct device *device, const struct operation *operation)
{
    int rc;

    if (!device_must_work(device, operation))
        return standing_error(device, operation);
    if (operation->kind == OPERATION_SYNC)
        rc = fdatasync(device->fd);
    else if (operation->kind == OPERATION_ERASE)
        /* Punching a hole in a drive would send Write Zeroes. */
        rc = ioctl(device->fd, BLKDISCARD,
                   (uint64_t[]){ operation->block * BLOCK_BYTES, operation->blocks * BLOCK_BYTES });
    else
        return transfer(device, operation);
    return device_conclude(device, operation, rc < 0 ? -errno : 0);
}

int device_conclude(struct device *device, const struct operation *operation, int result)
{
    switch (operation->kind) {
    case OPERATION_SYNC:
        /* Linux reports lost writes once, so a second sync would succeed without them. */
        if (result < 0 || (result = check_file(device)) < 0)
            device->sync_error = result;
        return device->sync_error;
    case OPERATION_ERASE:
        device->discard_error = (int)result;
        return (int)result;
    default:
        if (result == operation->blocks * BLOCK_BYTES)
            return 0;
        /* io_uring may give up part of the way. The plain call ends the job, or tells why not. */
        return result >= 0 || result == -EAGAIN || result == -EINTR ? transfer(device, operation)
                                                                    : result;
    }
}
