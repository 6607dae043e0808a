#include "mem/client/flusher.h"

#include <errno.h>

#include "common/fail.h"
#include "common/thread.h"
#include "mem/base/backoff.h"
#include "mem/client/close.h"

struct failure {
    char *path; /* NULL where a later write-back succeeded */
    enum fate fate;
};

struct flusher {
    pthread_mutex_t mutex;
    pthread_cond_t idle;
    bool running;
    struct mem_file *open, *queue;
    LIST(struct failure) failed;
};

int flusher_prepare(struct cluster *cluster, struct weir_error *err)
{
    pthread_mutex_lock(&cluster->mutex);
    if (!cluster->flusher && (cluster->flusher = malloc(sizeof(struct flusher))))
        *cluster->flusher = (struct flusher){ .mutex = PTHREAD_MUTEX_INITIALIZER,
                                              .idle = PTHREAD_COND_INITIALIZER };
    bool prepared = cluster->flusher;
    pthread_mutex_unlock(&cluster->mutex);
    return prepared ? 0 : mem_no_memory(err);
}

void flusher_track(struct mem_file *file)
{
    struct flusher *flusher = file->cluster->flusher;

    pthread_mutex_lock(&flusher->mutex);
    file->next = flusher->open;
    flusher->open = file;
    pthread_mutex_unlock(&flusher->mutex);
}

static struct mem_file **link_to(struct mem_file **link, const struct mem_file *file)
{
    while (*link != file)
        link = &(*link)->next;
    return link;
}

void flusher_untrack(struct mem_file *file)
{
    struct flusher *flusher = file->cluster->flusher;

    pthread_mutex_lock(&flusher->mutex);
    *link_to(&flusher->open, file) = file->next;
    pthread_mutex_unlock(&flusher->mutex);
}

static void *work(void *context)
{
    struct flusher *flusher = context;

    pthread_mutex_lock(&flusher->mutex);
    for (struct mem_file *file; (file = flusher->queue);) {
        flusher->queue = file->next;
        pthread_mutex_unlock(&flusher->mutex);
        close_in_background(file);
        pthread_mutex_lock(&flusher->mutex);
    }
    flusher->running = false;
    pthread_cond_broadcast(&flusher->idle);
    pthread_mutex_unlock(&flusher->mutex);
    return NULL;
}

static void *work_as_helper(void *flusher)
{
    backoff_as_helper();
    return work(flusher);
}

void flusher_defer(struct mem_file *file)
{
    struct flusher *flusher = file->cluster->flusher;

    pthread_mutex_lock(&flusher->mutex);
    bool was_running = flusher->running;

    file->next = NULL;
    *link_to(&flusher->queue, NULL) = file;
    flusher->running = true;
    pthread_mutex_unlock(&flusher->mutex);
    if (!was_running && !weir_thread_start(work_as_helper, flusher, NULL))
        work(flusher);
}

void flusher_note(const struct mem_file *file, enum fate fate)
{
    struct flusher *flusher = file->cluster->flusher;

    pthread_mutex_lock(&flusher->mutex);
    WEIR_EACH (failure, &flusher->failed)
        if (failure->path && strcmp(failure->path, file->path) == 0) {
            free(failure->path);
            failure->path = NULL;
        }
    if (fate != FATE_ON_DISK) {
        char *path = strdup(file->path);

        list_add(&flusher->failed, { path, fate });
        flusher->failed.failed |= !path;
    }
    pthread_mutex_unlock(&flusher->mutex);
}

void flusher_forgive(struct cluster *cluster)
{
    struct flusher *flusher = cluster->flusher;

    if (!flusher)
        return;
    WEIR_EACH (failure, &flusher->failed)
        free(failure->path);
    free(flusher->failed.at);
    memset(&flusher->failed, 0, sizeof(flusher->failed));
}

static bool retry(struct cluster *cluster, const struct failure *failure)
{
    const char *path = failure->path;
    struct weir_error err;

    if (failure->fate == FATE_LOST) {
        weir_warn("%s is NOT on disk, and fragments are lost; 'weir mem stat' shows what is left",
                  path);
        return false;
    }
    if (mem_flush(cluster, path, false, &err) == 0)
        return true;
    weir_warn("%s", err.text);
    weir_warn("%s is NOT on disk, but its fragments are kept. Mend the cause, and then run 'weir "
              "mem flush' on it, with one rank on each node of this job",
              path);
    return false;
}

bool mem_finish(struct cluster *cluster)
{
    struct flusher *flusher = cluster->flusher;
    struct weir_error err;
    bool sound = true;

    if (!flusher)
        return true;
    while (flusher->open)
        if (mem_close(flusher->open, false, &err) < 0)
            weir_warn("%s", err.text);
    pthread_mutex_lock(&flusher->mutex);
    while (flusher->running)
        pthread_cond_wait(&flusher->idle, &flusher->mutex);
    __typeof__(flusher->failed) failed = flusher->failed;
    memset(&flusher->failed, 0, sizeof(flusher->failed));
    pthread_mutex_unlock(&flusher->mutex);
    WEIR_EACH (failure, &failed) {
        sound &= !failure->path || retry(cluster, failure);
        free(failure->path);
    }
    free(failed.at);
    flusher_forgive(cluster);
    free(flusher);
    cluster->flusher = NULL;
    return sound && !failed.failed;
}
