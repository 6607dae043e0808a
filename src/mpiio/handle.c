#include "mpiio/handle.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>

#include "mpiio/quirks.h"

enum {
    SPACING_BYTES = 8,
    NATIVE_FILE_BYTES = 2048, /* more than any MPI's structure for a file */
    FIRST_NUMBER = 0x57000000 /* the MPIs count theirs from 0 */
};

static _Alignas(
    SPACING_BYTES) unsigned char invalid[MOST_HANDLES * SPACING_BYTES + NATIVE_FILE_BYTES];
static struct mpi_file *_Atomic files[MOST_HANDLES];

static struct {
    pthread_mutex_t mutex;
    int used, idle_count;
    int idle[MOST_HANDLES];
} pool = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static __thread struct {
    MPI_File alias, handle;
} aliased;

static MPI_File handle_at(int index)
{
    return (MPI_File)&invalid[(size_t)index * SPACING_BYTES];
}

/* MOST_HANDLES or more if it is not ours. */
static uintptr_t index_of(MPI_File handle)
{
    return ((uintptr_t)handle - (uintptr_t)invalid) / SPACING_BYTES;
}

MPI_File handle_take(struct mpi_file *file)
{
    int index = -1;

    pthread_mutex_lock(&pool.mutex);
    if (pool.idle_count > 0) {
        index = pool.idle[--pool.idle_count];
    } else if (pool.used < MOST_HANDLES) {
        index = pool.used++;
        memset(handle_at(index), QUIRK_INVALID_FILE_BYTE, NATIVE_FILE_BYTES);
    }
    pthread_mutex_unlock(&pool.mutex);
    if (index < 0)
        return MPI_FILE_NULL;
    files[index] = file;
    return handle_at(index);
}

void handle_disown(MPI_File handle)
{
    files[index_of(handle)] = NULL;
}

void handle_return(MPI_File handle)
{
    if (handle == MPI_FILE_NULL)
        return;
    handle_disown(handle);
    pthread_mutex_lock(&pool.mutex);
    pool.idle[pool.idle_count++] = (int)index_of(handle);
    pthread_mutex_unlock(&pool.mutex);
}

static uintptr_t resolve(MPI_File handle)
{
    uintptr_t index = index_of(handle);

    return index >= MOST_HANDLES && handle == aliased.alias ? index_of(aliased.handle) : index;
}

bool handle_find(MPI_File handle, struct mpi_file **file)
{
    uintptr_t index = resolve(handle);

    *file = index < MOST_HANDLES ? files[index] : NULL;
    return index < MOST_HANDLES;
}

void handle_set_alias(MPI_File alias, MPI_File handle)
{
    aliased.alias = alias;
    aliased.handle = handle;
}

bool handle_to_number(MPI_File handle, int *number)
{
    *number = FIRST_NUMBER + (int)(resolve(handle) % MOST_HANDLES);
    return resolve(handle) < MOST_HANDLES;
}

bool handle_from_number(int number, MPI_File *handle)
{
    bool ours = number >= FIRST_NUMBER && number < FIRST_NUMBER + MOST_HANDLES;

    *handle = ours ? handle_at(number - FIRST_NUMBER) : MPI_FILE_NULL;
    return ours;
}
