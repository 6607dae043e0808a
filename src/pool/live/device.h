/* The drives and files that hold a pool's channels. */
#ifndef WEIR_POOL_DEVICE_H
#define WEIR_POOL_DEVICE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

#include <weir/error.h>

#include "pool/medium/medium.h"

struct device {
    const char *path; /* borrowed */
    int fd;
    struct stat status;
    int64_t size_bytes;       /* a file that gets smaller than this fails its syncs */
    int error;                /* it is not to be had: every operation fails with this */
    atomic_int sync_error;    /* once this is set, only reads work */
    atomic_int discard_error; /* why the drive refused its last discard */
};

/* Start from { 0 }. As a medium it has only `perform`, which any thread may call. */
struct devices {
    struct medium medium;
    int count;
    struct device at[POOL_CHANNELS];
};

/* Opens and locks the next channel; readers share the lock. It is added even on failure, with its
 * `error` set. -EBUSY: another process has it. -EEXIST: it is one of the earlier channels. */
int devices_add(struct devices *devices, const char *path, bool read_only, struct weir_error *err);

/* The same for any one channel, which is closed. */
int devices_put(struct devices *devices, int channel, const char *path, bool read_only,
                struct weir_error *err);

/* Leaves it closed, with every operation failing. */
void devices_drop(struct devices *devices, int channel);
void devices_close(struct devices *devices);

static inline bool device_is_drive(const struct device *device)
{
    return S_ISBLK(device->status.st_mode);
}

/* False if its file system has no O_DIRECT. Buffers must from then on be aligned to a block. */
bool device_bypass_cache(struct device *device);

/* Whether the operation takes a system call. If not, device_perform returns at once. */
bool device_must_work(const struct device *device, const struct operation *operation);
int device_perform(struct device *device, const struct operation *operation);

/* The outcome of an operation whose system call was made elsewhere, and returned `result`: a count
 * or a negative errno. */
int device_conclude(struct device *device, const struct operation *operation, int result);

#endif
