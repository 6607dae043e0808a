#include "mpiio/sidecar.h"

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

int sidecar_init(struct sidecar *sidecar, const char *folder, uint64_t token, bool has_locks,
                 struct weir_error *err)
{
    *sidecar = (struct sidecar){ .mutex = PTHREAD_MUTEX_INITIALIZER, .fd = -1 };
    if (folder && (!(sidecar->path = name_in(folder, token, "")) ||
                   (!has_locks && !(sidecar->lock_path = name_in(folder, token, ".lock")))))
        return error_no_memory(err);
    return MPI_SUCCESS;
}

void sidecar_init_latch(struct sidecar *sidecar, struct cluster *cluster, uint64_t token)
{
    *sidecar = (struct sidecar){ PTHREAD_MUTEX_INITIALIZER, .cluster = cluster, .token = token };
}

void sidecar_release(struct sidecar *sidecar, bool remove)
{
    if (sidecar->cluster && remove)
        cluster_give_latch(sidecar->cluster, sidecar->token, &(struct sidecar_record){ 0 },
                           sizeof(sidecar->record));
    if (sidecar->path && sidecar->fd >= 0)
        close(sidecar->fd);
    if (sidecar->path && remove)
        unlink(sidecar->path);
    free(sidecar->path);
    free(sidecar->lock_path);
    sidecar->path = sidecar->lock_path = NULL;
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
static int let_go(struct sidecar *sidecar)
{
    if (!sidecar->lock_path)
        return sidecar->fd < 0 ? 0 : set_lock(sidecar->fd, F_UNLCK);
    int rc = sidecar->fd >= 0 && close(sidecar->fd) < 0 ? -errno : 0;

    sidecar->fd = -1;
    return rmdir(sidecar->lock_path) < 0 ? -errno : rc;
}

static int take(struct sidecar *sidecar)
{
    int rc = sidecar->lock_path ? take_lock_folder(sidecar->lock_path) : 0;

    if (rc < 0)
        return rc;
    if (sidecar->fd < 0)
        sidecar->fd = open(sidecar->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (sidecar->fd < 0 || (!sidecar->lock_path && set_lock(sidecar->fd, F_WRLCK) < 0) ||
        pread(sidecar->fd, &sidecar->record, sizeof(sidecar->record), 0) < 0) {
        rc = -errno;
        let_go(sidecar);
    }
    return rc;
}

int sidecar_lock(struct sidecar *sidecar, struct weir_error *err)
{
    pthread_mutex_lock(&sidecar->mutex);
    int rc = sidecar->cluster ? cluster_take_latch(sidecar->cluster, sidecar->token,
                                                   &sidecar->record, sizeof(sidecar->record), err)
             : sidecar->path  ? take(sidecar)
                              : 0;

    sidecar->used = true;
    if (rc == 0)
        return MPI_SUCCESS;
    pthread_mutex_unlock(&sidecar->mutex);
    if (sidecar->path)
        weir_fail_errno(err, rc, sidecar->path, "share state between the ranks");
    return error_class(rc);
}

int sidecar_unlock(struct sidecar *sidecar, bool changed, struct weir_error *err)
{
    int rc = 0;

    if (sidecar->cluster)
        cluster_give_latch(sidecar->cluster, sidecar->token, &sidecar->record,
                           sizeof(sidecar->record));
    if (sidecar->path) {
        ssize_t size = sizeof(sidecar->record);
        ssize_t written = changed ? pwrite(sidecar->fd, &sidecar->record, size, 0) : size;
        int write_error = written == size ? 0 : written < 0 ? -errno : -ENOSPC;

        rc = let_go(sidecar);
        if ((rc = write_error ? write_error : rc) < 0)
            weir_fail_errno(err, rc, sidecar->path, "update the shared file pointer");
    }
    pthread_mutex_unlock(&sidecar->mutex);
    return error_class(rc);
}
