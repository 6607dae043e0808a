/* Opening, sizing and closing a file. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/handle.h"
#include "access/method/method.h"
#include "common/fail.h"

/* Sieving, mapping and marks all need to read, even for a caller who only writes. */
static int open_descriptor(struct weir_file *file, int flags, unsigned mode,
                           const struct stripe_wish *wish)
{
    int fd = lustre_open(file->path, file->write_only ? (flags & ~O_ACCMODE) | O_RDWR : flags, mode,
                         wish);

    file->locks.readable = !(file->write_only && fd == -EACCES);
    return file->locks.readable ? fd : lustre_open(file->path, flags, mode, wish);
}

static int examine(struct weir_file *file)
{
    struct stat status;

    if (fstat(file->fd, &status) < 0)
        return -errno;
    if (S_ISDIR(status.st_mode))
        return -EISDIR;
    file->filesystem =
        S_ISREG(status.st_mode) ? filesystem_of(file->fd) : (struct filesystem){ .name = "device" };
    if (!file->filesystem.local)
        file->filesystem.locks = file->filesystem.locks && filesystem_locks_answer(file->fd);
    file->filesystem.maps &= file->locks.readable;
    file->locks.fd = file->fd;
    file->locks.must_lock = file->filesystem.stale_cache;
    return 0;
}

int file_open(const char *path, int flags, unsigned mode, const struct stripe_wish *wish,
              struct weir_file **out, struct weir_error *err)
{
    struct weir_file *file = malloc(sizeof(*file));
    int rc = -ENOMEM;

    if (!file)
        return weir_fail_errno(err, rc, path, "open");
    *file = (struct weir_file){
        .path = strdup(path),
        .fd = -1,
        .direct_fd = -1,
        .writable = (flags & O_ACCMODE) != O_RDONLY,
        .write_only = (flags & O_ACCMODE) == O_WRONLY,
        .page_bytes = sysconf(_SC_PAGESIZE),
        .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
    };
    if (!file->path || (rc = file->fd = open_descriptor(file, flags | O_CLOEXEC, mode, wish)) < 0 ||
        (rc = examine(file)) < 0) {
        weir_file_close(file, NULL);
        weir_fail_errno(err, rc, path, "open");
        return rc;
    }
    file_configure(file, &file->options);
    *out = file;
    return 0;
}

int weir_file_close(struct weir_file *file, struct weir_error *err)
{
    int rc = 0;

    if (!file)
        return 0;
    mapping_release(&file->mapping);
    direct_release(file);
    /* A forked child may keep the open file alive, and with it the mark. */
    range_lock_set_policy(&file->locks, MARK_NEVER);
    if (file->fd >= 0 && close(file->fd) < 0 && errno != EINTR)
        rc = weir_fail_errno(err, -errno, file->path, "close");
    free(file->path);
    free(file);
    return rc;
}

struct filesystem file_filesystem(const struct weir_file *file)
{
    return file->filesystem;
}

struct filesystem file_traits(const struct weir_file *file)
{
    struct filesystem traits = file->filesystem;

    traits.local &= !file->options.shared;
    traits.maps &= traits.local;
    traits.locks &= !file->options.no_locks;
    return traits;
}

void file_configure(struct weir_file *file, const struct file_options *options)
{
    pthread_mutex_lock(&file->mutex);
    file->options = *options;
    file->locks.usable = file_traits(file).locks;
    /* Without locks, only bypassing NFS's cache keeps a client from writing back whole pages.
     * NFS asks no alignment for that. */
    if (file->filesystem.stale_cache && !file->locks.usable)
        fcntl(file->fd, F_SETFL, fcntl(file->fd, F_GETFL) | O_DIRECT);
    mapping_release(&file->mapping);
    file_advise(file, ADVICE_UNKNOWN);
    pthread_mutex_unlock(&file->mutex);
}

static enum mark_policy policy_for(const struct weir_file *file, enum write_advice advice)
{
    if (advice == ADVICE_TILED)
        return method_may_rmw(file) ? MARK_NEVER : MARK_WHEN_BUSY;
    if (advice == ADVICE_EXACT || !method_may_rmw(file))
        return MARK_AT_ONCE;
    return advice == ADVICE_GAPS ? MARK_NEVER : MARK_WHEN_BUSY;
}

void file_advise(struct weir_file *file, enum write_advice advice)
{
    pthread_mutex_lock(&file->mutex);
    enum mark_policy policy = policy_for(file, advice);

    file->advice = advice;
    if (policy != MARK_AT_ONCE || file->locks.policy != MARK_AT_ONCE)
        range_lock_set_policy(&file->locks, policy);
    pthread_mutex_unlock(&file->mutex);
}

void file_get_striping(const struct weir_file *file, struct striping *striping)
{
    striping->count = 0;
    if (file->filesystem.lustre)
        lustre_get_striping(file->fd, striping);
}

int file_hold(struct weir_file *file, enum direction direction, int64_t low, int64_t high,
              struct weir_error *err)
{
    enum lock_purpose purpose = direction == DIRECTION_READ ? LOCK_FOR_SHARED : LOCK_FOR_EXCLUSIVE;

    pthread_mutex_lock(&file->mutex);
    int rc = range_lock_enter(&file->locks, purpose, low, high);
    if (rc == 0)
        return 0;
    pthread_mutex_unlock(&file->mutex);
    return weir_fail_errno(err, rc, file->path, "lock");
}

void file_release(struct weir_file *file)
{
    range_lock_leave(&file->locks);
    pthread_mutex_unlock(&file->mutex);
}

int weir_file_sync(struct weir_file *file, struct weir_error *err)
{
    /* EINVAL: a device such as /dev/null, with nothing to flush. */
    if (fsync(file->fd) < 0 && errno != EINVAL)
        return weir_fail_errno(err, -errno, file->path, "sync");
    return 0;
}

int file_get_size(struct weir_file *file, int64_t *size_bytes, struct weir_error *err)
{
    /* Unlike fstat, this has NFS ask its server, and knows the size of a block device. */
    *size_bytes = lseek(file->fd, 0, SEEK_END);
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

int file_set_size(struct weir_file *file, int64_t size_bytes, struct weir_error *err)
{
    if (ftruncate(file->fd, size_bytes) < 0)
        return weir_fail_errno(err, -errno, file->path, "set the size");
    return 0;
}

void file_reserve(struct weir_file *file, int64_t low, int64_t high)
{
    /* If this fails, the writes will say why. */
    if (file->filesystem.reserves)
        fallocate(file->fd, FALLOC_FL_KEEP_SIZE, low, high - low);
}

/* Where the file system cannot allocate, the C library rewrites a byte of every block. That is
 * padding; if it is not allowed, only the size can be set. */
static int allocate(struct weir_file *file, int64_t size_bytes)
{
    if (range_lock_may_rmw(&file->locks))
        return -posix_fallocate(file->fd, 0, size_bytes);
    if (fallocate(file->fd, 0, 0, size_bytes) == 0)
        return 0;
    if (errno != EOPNOTSUPP)
        return -errno;
    return lseek(file->fd, 0, SEEK_END) >= size_bytes || ftruncate(file->fd, size_bytes) == 0
               ? 0
               : -errno;
}

int file_preallocate(struct weir_file *file, int64_t size_bytes, struct weir_error *err)
{
    int rc;

    if (size_bytes == 0)
        return 0;
    if ((rc = file_hold(file, DIRECTION_WRITE, 0, size_bytes, err)) < 0)
        return rc;
    rc = allocate(file, size_bytes);
    file_release(file);
    return rc < 0 ? weir_fail_errno(err, rc, file->path, "preallocate") : 0;
}
