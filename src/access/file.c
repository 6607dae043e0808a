/* Opening, configuring and closing a file, and the file store's table of operations. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "access/fs/learned.h"
#include "access/fs/lustre.h"
#include "access/fs/names.h"
#include "access/method/method.h"
#include "common/descriptor.h"
#include "common/fail.h"

/* Sieving, mapping and marks all need to read, even for a caller who only writes. */
static int open_descriptor(struct weir_file *file, const char *path, int flags, unsigned mode,
                           const struct stripe_wish *wish)
{
    int fd =
        lustre_open(path, file->write_only ? (flags & ~O_ACCMODE) | O_RDWR : flags, mode, wish);

    file->locks.readable = !(file->write_only && fd == -EACCES);
    return descriptor_mark(file->locks.readable ? fd : lustre_open(path, flags, mode, wish));
}

static uint64_t client_of(const struct weir_file *file)
{
    return file->filesystem.lustre ? lustre_client_of(file->fd) : file->device;
}

static int examine(struct weir_file *file)
{
    struct statx status;

    /* None of this changes, so no server need be asked. */
    if (statx(file->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) <
        0)
        return -errno;
    if (S_ISDIR(status.stx_mode))
        return -EISDIR;
    file->filesystem = filesystem_of_file(file->fd, &status, &file->mount);
    file->writers = writers_watch(status.stx_ino);
    file->regular = S_ISREG(status.stx_mode);
    file->device = makedev(status.stx_dev_major, status.stx_dev_minor);
    file->inode = status.stx_ino;
    file->client = client_of(file);
    file->locks.fd = file->read_fd = file->fd;
    file->locks.owner_mutex = &file->mutex;
    file->locks.must_lock = file->filesystem.coherence == FRESH_UNDER_LOCK;
    file->locks.sparing = file->filesystem.writes_unlocked;
    return 0;
}

/* Only O_DIRECT at open reaches past the cache of Ceph's client, which can be stale too. */
int file_read_fresh(struct weir_file *file)
{
    if (!file_has_stale_pages(file) || !file->locks.readable)
        return 0;
    if (!direct_prepare(file) && file->direct_fd < 0)
        return -errno;
    file->reads_fresh = true;
    file->read_fd = file->direct_fd;
    return 0;
}

/* Also those that writes have left, whose gaps another node may have filled since. */
static void drop_stale_pages(const struct weir_file *file)
{
    if (file_has_stale_pages(file))
        posix_fadvise(file->fd, 0, 0, POSIX_FADV_DONTNEED);
}

static void file_invalidate(struct store *store)
{
    struct weir_file *file = file_of(store);

    pthread_mutex_lock(&file->mutex);
    map_small_distrust();
    drop_stale_pages(file);
    pthread_mutex_unlock(&file->mutex);
}

static bool may_mark(const struct weir_file *file, enum write_advice advice)
{
    enum weir_method forced = file->options.hints[DIRECTION_WRITE].method;
    bool sieves = forced == WEIR_METHOD_SIEVE || forced == WEIR_METHOD_DIRECT ||
                  (forced == WEIR_METHOD_AUTO && file->storage.no_map);

    return !sieves || advice == ADVICE_UNKNOWN || advice == ADVICE_EXACT;
}

/* The mark of a collective write is left to expire, since the next one is likely to follow. */
static void file_advise(struct store *store, enum write_advice advice)
{
    struct weir_file *file = file_of(store);

    pthread_mutex_lock(&file->mutex);
    bool wrote_alone = file->locks.wrote && file->advice != ADVICE_EXACT;
    bool marks = may_mark(file, advice);
    bool rewrites_gaps = advice == ADVICE_TILED || (advice == ADVICE_GAPS && !marks);

    if (advice == ADVICE_RMW || (rewrites_gaps && wrote_alone))
        range_lock_unmark(&file->locks);
    file->locks.may_mark = marks;
    file->locks.wrote = false;
    file->advice = advice;
    pthread_mutex_unlock(&file->mutex);
}

static void save_costs(const struct weir_file *file)
{
    if (file->calls_made > 0)
        learned_save(file->device, &file->storage.costs);
}

static void settle_storage(struct weir_file *file)
{
    const struct filesystem *filesystem = &file->filesystem;
    struct storage *storage = &file->storage;

    save_costs(file);
    file->calls_made = 0;
    storage->costs = filesystem->costs;
    storage->local = filesystem->local && !file->options.shared;
    if (!storage->local)
        learned_recall(file->device, &storage->costs);
    /* A client caches nothing of a file that other nodes write. */
    storage->costs.reads_ahead &= !(file->options.shared && file->writable);
    storage->reserves = filesystem->reserves;
    storage->no_map =
        storage->local && filesystem->maps && file->locks.readable
            ? NULL
            : "mapping needs a readable file on a local file system, used from one node";
    storage->no_rmw = filesystem->writes_unlocked
                          ? "writers take no locks here, so only the exact bytes are written"
                      : !file->locks.usable
                          ? "no locks that hold across nodes, so only the exact bytes are written"
                      : !file->locks.readable ? "the file may not be read"
                                              : NULL;
}

static void file_configure(struct store *store, const struct store_options *options)
{
    struct weir_file *file = file_of(store);

    pthread_mutex_lock(&file->mutex);
    file->options = *options;
    file->locks.usable = (file->filesystem.locks || options->proven) && !options->no_locks;
    file->locks.advisory = file->filesystem.coherence == FRESH_UNKNOWN && !options->no_locks;
    settle_storage(file);
    writers_set_joined(&file->writers, options->shared && file->writable);
    if (file->locks.must_lock && !file->locks.usable)
        range_lock_bypass_cache(&file->locks);
    mapping_release(&file->mapping);
    file_advise(store, ADVICE_UNKNOWN);
    pthread_mutex_unlock(&file->mutex);
}

int file_open_now(struct weir_file *file)
{
    int access = !file->writable ? O_RDONLY : file->write_only ? O_WRONLY : O_RDWR, fd = 0;

    pthread_mutex_lock(&file->mutex);
    enum write_advice advice = file->advice;

    if (file->deferred && (fd = open_descriptor(file, descriptor_link(file->fd).path,
                                                access | O_CLOEXEC, 0, NULL)) >= 0) {
        close(file->fd);
        file->locks.fd = file->read_fd = file->fd = fd;
        file->client = client_of(file);
        file_configure(&file->store, &file->options);
        file_advise(&file->store, advice);
        drop_stale_pages(file);
        file->deferred = false;
    }
    pthread_mutex_unlock(&file->mutex);
    return fd < 0 ? fd : 0;
}

static void file_describe(struct store *store, struct store_traits *traits)
{
    struct weir_file *file = file_of(store);

    pthread_mutex_lock(&file->mutex);
    *traits = (struct store_traits){
        .name = file->filesystem.name,
        .path = file->path,
        .id = { file->device, file->inode },
        .mount = file->mount,
        .client = file->client,
        .regular = file->regular,
        .stale_names = file->filesystem.stale_names,
        .storage = file->storage,
        .hints = { file->options.hints[0], file->options.hints[1] },
        .locks = file->locks.usable,
        .untried = file->filesystem.coherence == FRESH_UNKNOWN,
        .stale_pages = file_has_stale_pages(file),
        .deferred = file->deferred,
        .covered = file->locks.covered,
    };
    pthread_mutex_unlock(&file->mutex);
}

static void file_get_striping(struct store *store, struct striping *striping)
{
    striping->count = 0;
    if (file_of(store)->filesystem.lustre)
        lustre_get_striping(file_of(store)->fd, striping);
}

static int file_lock(struct store *store, enum direction direction, int64_t low, int64_t high,
                     bool in_turn, struct weir_error *err)
{
    struct weir_file *file = file_of(store);
    enum lock_purpose purpose = direction == DIRECTION_READ ? LOCK_FOR_SHARED : LOCK_FOR_EXCLUSIVE;

    pthread_mutex_lock(&file->mutex);
    int rc = file_activate(file);

    if (rc < 0 || (rc = file_read_fresh(file)) < 0 ||
        (rc = range_lock_enter(&file->locks, purpose, low, high)) < 0) {
        pthread_mutex_unlock(&file->mutex);
        return weir_fail_errno(err, rc, file->path, "lock");
    }
    /* This process's own exclusive lock keeps the others out as well. */
    if (in_turn || !file->writable || !file->locks.covered ||
        range_lock_of_program(&file->locks) == F_WRLCK)
        return 0;
    store->ops->unlock(store);
    return weir_fail(err, -EBUSY,
                     "%.200s: cannot keep atomic mode: the whole file has been locked since "
                     "MPI_File_set_atomicity; take that lock before it",
                     file->path);
}

static void file_unlock(struct store *store)
{
    range_lock_leave(&file_of(store)->locks);
    direct_rest(file_of(store));
    pthread_mutex_unlock(&file_of(store)->mutex);
}

static void file_unclaim(struct store *store)
{
    pthread_mutex_lock(&file_of(store)->mutex);
    file_unlock(store);
}

static bool file_claim(struct store *store, int64_t low, int64_t high, int64_t *size_bytes)
{
    struct weir_file *file = file_of(store);

    pthread_mutex_lock(&file->mutex);
    bool claimed = file_activate(file) == 0 && !file->storage.no_rmw &&
                   range_lock_claim(&file->locks, low, high);

    pthread_mutex_unlock(&file->mutex);
    if (!claimed || file_get_size(store, size_bytes, NULL) == 0)
        return claimed;
    file_unclaim(store);
    return false;
}

static void file_lock_ahead(struct store *store, int64_t low, int64_t high, bool waits)
{
    struct weir_file *file = file_of(store);

    pthread_mutex_lock(&file->mutex);
    if (file_activate(file) == 0)
        lockahead_request(&file->lockahead, file->fd, low, high, waits);
    pthread_mutex_unlock(&file->mutex);
}

static void file_end_lock_ahead(struct store *store)
{
    struct weir_file *file = file_of(store);

    pthread_mutex_lock(&file->mutex);
    lockahead_end(&file->lockahead, file->fd);
    pthread_mutex_unlock(&file->mutex);
}

static int file_sync(struct store *store, struct weir_error *err)
{
    struct weir_file *file = file_of(store);

    /* EINVAL: a device such as /dev/null, with nothing to flush. */
    if (!file->deferred && (file->options.syncs_data_only ? fdatasync : fsync)(file->fd) < 0 &&
        errno != EINVAL)
        return weir_fail_errno(err, -errno, file->path, "sync");
    return 0;
}

static int file_close(struct store *store, bool removes, struct weir_error *err)
{
    struct weir_file *file = file_of(store);
    int rc = 0;

    save_costs(file);
    writers_set_joined(&file->writers, false);
    map_small_release(file);
    direct_close(file);
    /* NFS can take them for current at the next open, if the file's times have not moved. */
    if (file->writable && (file_has_stale_pages(file) || file->locks.must_lock))
        posix_fadvise(file->fd, 0, 0, POSIX_FADV_DONTNEED);
    /* A forked child may keep the open file alive, and with it the mark. */
    pthread_mutex_lock(&file->mutex);
    range_lock_unmark(&file->locks);
    pthread_mutex_unlock(&file->mutex);
    if (file->fd >= 0 && close(file->fd) < 0 && errno != EINTR)
        rc = weir_fail_errno(err, -errno, file->path, "close");
    if (removes && unlink(file->lasting_path) < 0 && errno != ENOENT && rc == 0)
        rc = weir_fail_errno(err, -errno, file->lasting_path, "delete");
    free(file->lasting_path);
    free(file->path);
    free(file);
    return rc;
}

static const struct store_ops FILE_OPS = {
    .describe = file_describe,
    .configure = file_configure,
    .transfer = file_transfer,
    .sync = file_sync,
    .get_size = file_get_size,
    .set_size = file_set_size,
    .preallocate = file_preallocate,
    .lock = file_lock,
    .unlock = file_unlock,
    .close = file_close,
    .invalidate = file_invalidate,
    .advise = file_advise,
    .reserve = file_reserve,
    .claim = file_claim,
    .unclaim = file_unclaim,
    .lock_ahead = file_lock_ahead,
    .end_lock_ahead = file_end_lock_ahead,
    .get_striping = file_get_striping,
};

static int open_store(const char *path, const char *name, int flags, unsigned mode,
                      struct file_extras extras, struct store **out, struct weir_error *err)
{
    struct weir_file *file = malloc(sizeof(*file));
    int rc = -ENOMEM;

    if (!file)
        return weir_fail_errno(err, rc, name, "open");
    *file = (struct weir_file){
        .store.ops = &FILE_OPS,
        .path = strdup(name),
        .lasting_path = strdup(extras.lasting_path ? extras.lasting_path : path),
        .mount = extras.mount,
        .fd = -1,
        .direct_fd = -1,
        .writable = (flags & O_ACCMODE) != O_RDONLY,
        .write_only = (flags & O_ACCMODE) == O_WRONLY,
        .deferred = (flags & O_PATH) != 0,
        .page_bytes = sysconf(_SC_PAGESIZE),
        .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
    };
    if (!file->path || !file->lasting_path ||
        (rc = file->fd = open_descriptor(file, path, flags | O_CLOEXEC, mode, extras.wish)) < 0 ||
        (rc = examine(file)) < 0 ||
        ((file->filesystem.local || !file->regular) && (rc = file_activate(file)) < 0)) {
        file_close(&file->store, false, NULL);
        weir_fail_errno(err, rc, name, "open");
        return rc;
    }
    file_configure(&file->store, &(struct store_options){ .ranks = 1 });
    *out = &file->store;
    return 0;
}

/* An exclusive open has asked the server, and so has the process that a note comes from. */
static bool is_renamed(const struct weir_file *file, int flags, struct mount_note note)
{
    return file->filesystem.stale_names && !(flags & O_EXCL) &&
           (note.row == 0 || note.device != file->mount.device) &&
           !names_lead_to(file->path, file->inode);
}

int file_store_open(const char *path, int flags, unsigned mode, struct file_extras extras,
                    struct store **out, struct weir_error *err)
{
    int rc = open_store(path, path, flags, mode, extras, out, err);

    if (rc == -ENOENT || rc == -ESTALE)
        names_refresh(path);
    else if (rc == 0 && is_renamed(file_of(*out), flags, extras.mount))
        file_close(*out, false, NULL);
    else
        return rc;
    *out = NULL;
    return open_store(path, path, flags, mode, extras, out, err);
}

int file_store_reopen(int fd, const char *name, int flags, struct store **out,
                      struct weir_error *err)
{
    return open_store(descriptor_link(fd).path, name, flags, 0, (struct file_extras){ 0 }, out,
                      err);
}
