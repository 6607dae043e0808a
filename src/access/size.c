/* A file's size, its holes and its allocation. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/method/call.h"
#include "common/fail.h"
#include "common/scratch.h"

#define REWRITE_BYTES (4 * MIB)

int file_get_size(struct store *store, int64_t *size_bytes, struct weir_error *err)
{
    struct weir_file *file = file_of(store);
    struct statx status;
    int rc = file_activate(file);

    *size_bytes = -1;
    if (rc < 0)
        return weir_fail_errno(err, rc, file->path, "open");
    /* Any other way may answer from a client's attribute cache. Only lseek knows a device's size.
     */
    if (!file->filesystem.local && file->regular)
        *size_bytes =
            statx(file->fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status) < 0
                ? -1
                : (int64_t)status.stx_size;
    else
        *size_bytes = lseek(file->fd, 0, SEEK_END);
    file->seen_size = *size_bytes;
    return *size_bytes < 0 ? weir_fail_errno(err, -errno, file->path, "get the size") : 0;
}

bool file_is_hole(const struct weir_file *file, int64_t low, int64_t high)
{
    if (!file->filesystem.local)
        return false;
    int64_t data = lseek(file->fd, low, SEEK_DATA);

    return data < 0 ? errno == ENXIO : data >= high;
}

int file_size_for_mapping(struct weir_file *file, enum direction direction, int64_t *size_bytes)
{
    struct stat status;

    if (fstat(file->fd, &status) < 0)
        return -errno;
    *size_bytes = status.st_size;
    /* Some ext4 releases clear the old last block only after they have published a new size. This
     * call waits for the lock that they hold until then. */
    if (direction == DIRECTION_WRITE)
        lseek(file->fd, status.st_size, SEEK_DATA);
    else if (file->filesystem.fills_mapped_holes && status.st_blocks * S_BLKSIZE < status.st_size)
        return -ENODATA;
    return 0;
}

int file_set_size(struct store *store, int64_t size_bytes, struct weir_error *err)
{
    struct weir_file *file = file_of(store);
    int rc = file_activate(file);

    if (rc == 0 && ftruncate(file->fd, size_bytes) < 0)
        rc = -errno;
    return rc < 0 ? weir_fail_errno(err, rc, file->path, "set the size") : 0;
}

void file_reserve(struct store *store, int64_t low, int64_t high)
{
    /* If this fails, the writes will say why. */
    if (file_of(store)->filesystem.reserves)
        fallocate(file_of(store)->fd, FALLOC_FL_KEEP_SIZE, low, high - low);
}

/* Reads and writes back all from the first hole on, which allocates it. */
static int rewrite(struct weir_file *file, int64_t old_size, int64_t size_bytes)
{
    int64_t hole = lseek(file->fd, 0, SEEK_HOLE), rc = 0;
    char *image = weir_scratch_take(REWRITE_BYTES);

    if (!image)
        return -ENOMEM;
    for (int64_t at = hole < 0 ? 0 : min64(hole, old_size), step; at < size_bytes && rc >= 0;
         at += step) {
        step = min64(REWRITE_BYTES - at % REWRITE_BYTES, size_bytes - at);
        if (at >= old_size)
            memset(image, 0, step);
        else
            rc = call_read_to_modify(file, image, step, at, 1);
        if (rc >= 0)
            rc = call_file(file, DIRECTION_WRITE, image, step, at, 1);
    }
    weir_scratch_return(image, REWRITE_BYTES);
    return (int)min64(rc, 0);
}

/* Where no read-modify-write is allowed, only the last byte is written. Unlike ftruncate, that
 * cannot cut off what another writer has just added. */
static int allocate_by_writing(struct weir_file *file, int64_t size_bytes)
{
    /* The other ranks' marks outlast their writes a little. */
    range_lock_await_marks(&file->locks, SECOND_NS);
    bool may_rewrite = !file->storage.no_rmw && range_lock_may_rmw(&file->locks);
    int64_t old_size;
    int rc = file_get_size(&file->store, &old_size, NULL);

    if (rc < 0)
        return rc;
    if (may_rewrite)
        return rewrite(file, old_size, size_bytes);
    if (old_size >= size_bytes)
        return 0;
    return (int)min64(call_file(file, DIRECTION_WRITE, (char[1]){ 0 }, 1, size_bytes - 1, 1), 0);
}

int file_preallocate(struct store *store, int64_t size_bytes, struct weir_error *err)
{
    struct weir_file *file = file_of(store);
    int rc = file_activate(file);

    if (rc == 0 && size_bytes > 0 && fallocate(file->fd, 0, 0, size_bytes) < 0)
        rc = -errno;
    if (rc == -EOPNOTSUPP) {
        if ((rc = store->ops->lock(store, DIRECTION_WRITE, 0, size_bytes, true, err)) < 0)
            return rc;
        rc = allocate_by_writing(file, size_bytes);
        store->ops->unlock(store);
    }
    return rc < 0 ? weir_fail_errno(err, rc, file->path, "preallocate") : 0;
}
