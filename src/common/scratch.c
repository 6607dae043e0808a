#include "common/scratch.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "common/thread.h"
#include "common/units.h"

/* Sizes are whole huge pages, which Linux then aligns. */
#define UNIT_BYTES (2 * MIB)
/* Idle buffers are dropped rather than let all buffers together grow past this. */
#define BUDGET_BYTES (24 * MIB)

enum {
    SHELVES = 8
};

static struct {
    pthread_mutex_t mutex;
    _Atomic int64_t mapped_bytes;
    struct shelf {
        void *buffer;
        int64_t size_bytes;
    } shelves[SHELVES];
} store = { .mutex = PTHREAD_MUTEX_INITIALIZER };

/* A handler that ends the process may have interrupted the mutex's owner, and wait for the thread
 * that flushes. That thread then does without the shelves. */
static bool lock_shelves(void)
{
    return weir_lock_within(&store.mutex, SECOND_NS / 4);
}

static void drop(void *buffer, int64_t size_bytes)
{
    munmap(buffer, size_bytes);
    store.mapped_bytes -= size_bytes;
}

static struct shelf *find(int64_t size_bytes)
{
    for (struct shelf *shelf = store.shelves; shelf < store.shelves + SHELVES; shelf++)
        if (shelf->size_bytes == size_bytes)
            return shelf;
    return NULL;
}

static void make_room(int64_t size_bytes)
{
    for (struct shelf *shelf = store.shelves; shelf < store.shelves + SHELVES; shelf++)
        if (shelf->buffer && store.mapped_bytes + size_bytes > BUDGET_BYTES) {
            drop(shelf->buffer, shelf->size_bytes);
            *shelf = (struct shelf){ 0 };
        }
}

static void *create(int64_t size_bytes)
{
    void *buffer =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (buffer == MAP_FAILED)
        return NULL;
    madvise(buffer, size_bytes, MADV_HUGEPAGE);
    store.mapped_bytes += size_bytes;
    return buffer;
}

void *weir_scratch_take(int64_t size_bytes)
{
    size_bytes = round_up(max64(size_bytes, 1), UNIT_BYTES);
    if (!lock_shelves())
        return create(size_bytes);
    struct shelf *shelf = find(size_bytes);

    if (!shelf)
        make_room(size_bytes);
    void *buffer = shelf ? shelf->buffer : create(size_bytes);

    if (shelf)
        *shelf = (struct shelf){ 0 };
    pthread_mutex_unlock(&store.mutex);
    return buffer;
}

void weir_scratch_return(void *buffer, int64_t size_bytes)
{
    if (!buffer)
        return;
    size_bytes = round_up(max64(size_bytes, 1), UNIT_BYTES);
    if (!lock_shelves()) {
        drop(buffer, size_bytes);
        return;
    }
    struct shelf *shelf = store.mapped_bytes <= BUDGET_BYTES ? find(0) : NULL;

    if (shelf)
        *shelf = (struct shelf){ buffer, size_bytes };
    else
        drop(buffer, size_bytes);
    pthread_mutex_unlock(&store.mutex);
}
