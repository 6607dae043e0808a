#include "mpiio/handle.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "mpiio/native.h"

enum {
    BUCKETS = 509,
    MOST_IDLE = 16
};

/* Never freed, so that lookups need no lock. One without a handle is free for reuse. */
struct slot {
    _Atomic(MPI_File) handle;
    struct mpi_file *_Atomic file;
    struct slot *next_in_bucket;
};

static struct slot *_Atomic buckets[BUCKETS];

static struct {
    pthread_mutex_t mutex;
    struct slot *idle[MOST_IDLE];
    int idle_count;
    bool hooked, finalizing;
} pool = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static struct slot *_Atomic *bucket_of(MPI_File handle)
{
    return &buckets[(uintptr_t)handle % BUCKETS];
}

static struct slot *search(struct slot *slot, MPI_File handle)
{
    while (slot && slot->handle != handle)
        slot = slot->next_in_bucket;
    return slot;
}

static void close_slot(struct slot *slot)
{
    MPI_File handle = slot->handle;

    slot->handle = MPI_FILE_NULL;
    native()->File_close(&handle);
}

static void drain(void)
{
    pthread_mutex_lock(&pool.mutex);
    pool.finalizing = true;
    while (pool.idle_count > 0)
        close_slot(pool.idle[--pool.idle_count]);
    pthread_mutex_unlock(&pool.mutex);
}

static struct slot *open_slot(void)
{
    MPI_File handle;

    if (native()->File_open(MPI_COMM_SELF, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &handle))
        return NULL;
    if (!pool.hooked)
        native_at_finalize(drain);
    pool.hooked = true;

    struct slot *slot = search(*bucket_of(handle), MPI_FILE_NULL);
    if (slot) {
        slot->handle = handle;
    } else if ((slot = malloc(sizeof(*slot)))) {
        *slot = (struct slot){ handle, NULL, *bucket_of(handle) };
        *bucket_of(handle) = slot;
    } else {
        native()->File_close(&handle);
    }
    return slot;
}

MPI_File handle_take(struct mpi_file *file)
{
    MPI_Errhandler inherited;

    pthread_mutex_lock(&pool.mutex);
    struct slot *slot = pool.idle_count > 0 ? pool.idle[--pool.idle_count] : open_slot();
    pthread_mutex_unlock(&pool.mutex);
    if (!slot)
        return MPI_FILE_NULL;
    MPI_File_get_errhandler(MPI_FILE_NULL, &inherited);
    MPI_File_set_errhandler(slot->handle, inherited);
    MPI_Errhandler_free(&inherited);
    slot->file = file;
    return slot->handle;
}

void handle_disown(MPI_File handle)
{
    search(*bucket_of(handle), handle)->file = NULL;
}

void handle_return(MPI_File handle)
{
    if (handle == MPI_FILE_NULL)
        return;
    struct slot *slot = search(*bucket_of(handle), handle);

    slot->file = NULL;
    MPI_File_set_errhandler(handle, MPI_ERRORS_RETURN);
    pthread_mutex_lock(&pool.mutex);
    if (pool.finalizing || pool.idle_count == MOST_IDLE)
        close_slot(slot);
    else
        pool.idle[pool.idle_count++] = slot;
    pthread_mutex_unlock(&pool.mutex);
}

bool handle_find(MPI_File handle, struct mpi_file **file)
{
    const struct slot *slot = handle == MPI_FILE_NULL ? NULL : search(*bucket_of(handle), handle);

    *file = slot ? slot->file : NULL;
    return slot != NULL;
}
