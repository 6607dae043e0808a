#include "mpiio/shared_pointer_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mpiio/error.h"

enum {
    FIRST_PAUSE_US = 20,
    LONGEST_PAUSE_US = 5000
};

static char *name_in(const char *folder, uint64_t token, const char *ending)
{
    char *path;

    return asprintf(&path, "%s/.weir-%016" PRIx64 "%s", folder, token, ending) < 0 ? NULL : path;
}

int pointer_file_init(struct shared_pointer_file *pointer_file,
                      const struct pointer_file_place *place, struct weir_error *err)
{
    *pointer_file = (struct shared_pointer_file){ .mutex = PTHREAD_MUTEX_INITIALIZER,
                                                  .store = place->store,
                                                  .token = place->token,
                                                  .fd = -1,
                                                  .stale_pages = place->stale_pages };
    if (place->folder && (!(pointer_file->path = name_in(place->folder, place->token, "")) ||
                          (!place->has_locks && !(pointer_file->lock_path = name_in(
                                                      place->folder, place->token, ".lock")))))
        return error_no_memory(err);
    return MPI_SUCCESS;
}

void pointer_file_release(struct shared_pointer_file *pointer_file, bool remove)
{
    if (pointer_file->store && remove)
        pointer_file->store->ops->give_latch(pointer_file->store, pointer_file->token,
                                             &(struct pointer_file_record){ 0 },
                                             sizeof(pointer_file->record));
    if (pointer_file->path && pointer_file->fd >= 0)
        close(pointer_file->fd);
    if (pointer_file->path && remove)
        unlink(pointer_file->path);
    free(pointer_file->path);
    free(pointer_file->lock_path);
    pointer_file->path = pointer_file->lock_path = NULL;
}

static int set_lock(int fd, short type)
{
    while (fcntl(fd, F_OFD_SETLKW, &(struct flock){ .l_type = type }) < 0)
        if (errno != EINTR)
            return -errno;
    return 0;
}

/* Making a folder is atomic on every shared file system, with locks or without. */
static int take_lock_folder(const char *path)
{
    for (useconds_t pause = FIRST_PAUSE_US; mkdir(path, 0700) < 0;) {
        if (errno != EEXIST)
            return -errno;
        usleep(pause);
        pause = pause < LONGEST_PAUSE_US ? 2 * pause : pause;
    }
    return 0;
}

/* Without locks, it is the close and the next open that carry the record between nodes. */
static int let_go(struct shared_pointer_file *pointer_file)
{
    if (!pointer_file->lock_path)
        return pointer_file->fd < 0 ? 0 : set_lock(pointer_file->fd, F_UNLCK);
    int rc = pointer_file->fd >= 0 && close(pointer_file->fd) < 0 ? -errno : 0;

    pointer_file->fd = -1;
    return rmdir(pointer_file->lock_path) < 0 ? -errno : rc;
}

static int take(struct shared_pointer_file *pointer_file)
{
    int rc = pointer_file->lock_path ? take_lock_folder(pointer_file->lock_path) : 0;

    if (rc < 0)
        return rc;
    if (pointer_file->fd < 0)
        pointer_file->fd = open(pointer_file->path,
                                O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC |
                                    (pointer_file->stale_pages ? O_DIRECT : 0),
                                0600);
    if (pointer_file->fd < 0 ||
        (!pointer_file->lock_path && set_lock(pointer_file->fd, F_WRLCK) < 0) ||
        pread(pointer_file->fd, &pointer_file->record, sizeof(pointer_file->record), 0) < 0) {
        rc = -errno;
        let_go(pointer_file);
    }
    return rc;
}

int pointer_file_lock(struct shared_pointer_file *pointer_file, struct weir_error *err)
{
    pthread_mutex_lock(&pointer_file->mutex);
    int rc = pointer_file->store
                 ? pointer_file->store->ops->take_latch(pointer_file->store, pointer_file->token,
                                                        &pointer_file->record,
                                                        sizeof(pointer_file->record), err)
             : pointer_file->path ? take(pointer_file)
                                  : 0;

    pointer_file->used = true;
    if (rc == 0)
        return MPI_SUCCESS;
    pthread_mutex_unlock(&pointer_file->mutex);
    if (pointer_file->path)
        weir_fail_errno(err, rc, pointer_file->path, "share state between the ranks");
    return error_class(rc);
}

int pointer_file_unlock(struct shared_pointer_file *pointer_file, bool changed,
                        struct weir_error *err)
{
    int rc = 0;

    if (pointer_file->store)
        pointer_file->store->ops->give_latch(pointer_file->store, pointer_file->token,
                                             &pointer_file->record, sizeof(pointer_file->record));
    if (pointer_file->path) {
        ssize_t size = sizeof(pointer_file->record);
        ssize_t written = changed ? pwrite(pointer_file->fd, &pointer_file->record, size, 0) : size;
        int write_error = written == size ? 0 : written < 0 ? -errno : -ENOSPC;

        rc = let_go(pointer_file);
        if ((rc = write_error ? write_error : rc) < 0)
            weir_fail_errno(err, rc, pointer_file->path, "update the shared file pointer");
    }
    pthread_mutex_unlock(&pointer_file->mutex);
    return error_class(rc);
}
