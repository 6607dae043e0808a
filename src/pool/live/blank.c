#include "pool/live/blank.h"

#include <errno.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/units.h"
#include "common/whole.h"
#include "pool/engine/engine.h"

/* Partition tables, file systems, LVM, RAID and ZFS all leave labels this near to an end. */
#define END_BYTES (8 * MIB)
#define STEP_BYTES (64 * KIB)

enum {
    SAMPLES = 1024
};

static int search(const struct device *device, int64_t start, int64_t end, struct weir_error *err)
{
    char bytes[STEP_BYTES];

    for (int64_t at = max64(start, 0); at < min64(end, device->size_bytes); at += STEP_BYTES) {
        int64_t size = weir_read_whole(device->fd, bytes, STEP_BYTES, at);

        if (size < 0)
            return weir_fail_errno(err, (int)size, device->path, "read");
        if (!blank_bytes(bytes, size))
            return weir_fail(
                err, -ENOTEMPTY, "%.200s: holds %s; give --force to destroy it", device->path,
                at == 0 && size >= BLOCK_BYTES && engine_recognises(bytes) ? "the data of a pool"
                                                                           : "data");
    }
    return 0;
}

static int search_drive(const struct device *device, struct weir_error *err)
{
    int64_t stride = round_up(divide_up(device->size_bytes, SAMPLES), STEP_BYTES);
    int rc = search(device, 0, END_BYTES, err);

    for (int64_t at = END_BYTES; rc == 0 && at < device->size_bytes; at += stride)
        rc = search(device, at, at + STEP_BYTES, err);
    return rc < 0 ? rc : search(device, device->size_bytes - END_BYTES, device->size_bytes, err);
}

static int search_file(const struct device *device, struct weir_error *err)
{
    int rc = 0;

    for (int64_t start, end = 0; rc == 0 && end < device->size_bytes;) {
        if ((start = lseek(device->fd, end, SEEK_DATA)) < 0 ||
            (end = lseek(device->fd, start, SEEK_HOLE)) < 0)
            return errno == ENXIO ? 0 : search(device, 0, device->size_bytes, err);
        rc = search(device, start, end, err);
    }
    return rc;
}

int blank_require(const struct device *device, struct weir_error *err)
{
    return device_is_drive(device) ? search_drive(device, err) : search_file(device, err);
}
