/* A file's size, its holes and its allocation. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/handle.h"
#include "common/fail.h"

int file_get_size(struct store *store, int64_t *size_bytes, struct weir_error *err)
{
    struct weir_file *file = file_of(store);
    struct statx status;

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
    if (ftruncate(file_of(store)->fd, size_bytes) < 0)
        return weir_fail_errno(err, -errno, file_of(store)->path, "set the size");
    return 0;
}

void file_reserve(struct store *store, int64_t low, int64_t high)
{
    /* If this fails, the writes will say why. */
    if (file_of(store)->filesystem.reserves)
        fallocate(file_of(store)->fd, FALLOC_FL_KEEP_SIZE, low, high - low);
}

/* Where the file system cannot allocate, the C library rewrites a byte of every block. That is a
 * read-modify-write; if it is not allowed, only the size can be set. */
static int allocate(struct weir_file *file, int64_t size_bytes)
{
    int64_t old_size = 0;

    if (range_lock_may_rmw(&file->locks) && !file_has_stale_pages(file))
        return -posix_fallocate(file->fd, 0, size_bytes);
    if (fallocate(file->fd, 0, 0, size_bytes) == 0)
        return 0;
    int rc = errno == EOPNOTSUPP ? file_get_size(&file->store, &old_size, NULL) : -errno;

    return rc < 0 || old_size >= size_bytes ? rc : file_set_size(&file->store, size_bytes, NULL);
}

int file_preallocate(struct store *store, int64_t size_bytes, struct weir_error *err)
{
    int rc;

    if (size_bytes == 0)
        return 0;
    if ((rc = store->ops->lock(store, DIRECTION_WRITE, 0, size_bytes, err)) < 0)
        return rc;
    rc = allocate(file_of(store), size_bytes);
    store->ops->unlock(store);
    return rc < 0 ? weir_fail_errno(err, rc, file_of(store)->path, "preallocate") : 0;
}
