#include "mem/node/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "mem/base/facts.h"
#include "mem/node/headroom.h"

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

#define SLAB_BYTES (SLAB_SLOTS * FRAGMENT_BYTES)
/* For the table and the manifests, which must not fail for want of room. */
#define SPARE_BYTES (256 * KIB)

enum {
    MOST_SLABS = 8192,
    MOST_SLOTS_PER_LOOK = 16
};

struct slab {
    char *start;
    atomic_bool populated[SLAB_SLOTS];
};

struct arena {
    int fd;
    bool in_memory;
    atomic_int credit; /* slots that may be backed before the next look at the free memory */
    pthread_mutex_t mutex;
    struct slab *_Atomic slabs[MOST_SLABS];
};

struct arena *arena_open(int fd)
{
    struct arena *arena = calloc(1, sizeof(*arena));
    struct statfs status;

    if (!arena) {
        close(fd);
        return NULL;
    }
    arena->fd = fd;
    arena->in_memory = fstatfs(fd, &status) == 0 && status.f_type == TMPFS_MAGIC;
    pthread_mutex_init(&arena->mutex, NULL);
    return arena;
}

void arena_close(struct arena *arena)
{
    if (!arena)
        return;
    for (int i = 0; i < MOST_SLABS; i++)
        if (arena->slabs[i]) {
            munmap(arena->slabs[i]->start, SLAB_BYTES);
            free(arena->slabs[i]);
        }
    close(arena->fd);
    free(arena);
}

uint32_t arena_slot_count(const struct arena *arena)
{
    return (uint32_t)min64(divide_up(lseek(arena->fd, 0, SEEK_END), FRAGMENT_BYTES),
                           MOST_SLABS * SLAB_SLOTS);
}

static struct slab *map_slab(const struct arena *arena, uint32_t number)
{
    struct slab *slab = calloc(1, sizeof(*slab));

    if (!slab)
        return NULL;
    slab->start =
        mmap(NULL, SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, arena->fd, number * SLAB_BYTES);
    if (slab->start == MAP_FAILED) {
        free(slab);
        return NULL;
    }
    madvise(slab->start, SLAB_BYTES, MADV_DONTDUMP);
    return slab;
}

static struct slab *slab_of(struct arena *arena, uint32_t slot)
{
    uint32_t number = (slot - 1) / SLAB_SLOTS;
    struct slab *slab = arena->slabs[number];

    if (!slab) {
        pthread_mutex_lock(&arena->mutex);
        if (!(slab = arena->slabs[number])) {
            slab = map_slab(arena, number);
            arena->slabs[number] = slab;
        }
        pthread_mutex_unlock(&arena->mutex);
    }
    return slab;
}

char *arena_bytes(struct arena *arena, uint32_t slot, int64_t backed_bytes)
{
    uint32_t within = (slot - 1) % SLAB_SLOTS;
    struct slab *slab = slab_of(arena, slot);

    if (!slab)
        return NULL;
    char *bytes = slab->start + within * FRAGMENT_BYTES;

    /* One call instead of 256 faults. On tmpfs, pages that are mapped for reading take stores. */
    if (!slab->populated[within] && backed_bytes == FRAGMENT_BYTES) {
        slab->populated[within] = true;
        madvise(bytes, FRAGMENT_BYTES, MADV_POPULATE_READ);
    }
    return bytes;
}

/* Every rank of the node may be spending a credit of its own, so that shrinks with the margin. */
static bool memory_has_room(struct arena *arena)
{
    enum {
        RANKS = 256
    };

    if (atomic_fetch_sub(&arena->credit, 1) > 0)
        return true;
    struct headroom room = headroom_measure("");
    int64_t slots = (room.free_bytes - room.limit_bytes / 8) / FRAGMENT_BYTES;

    arena->credit = (int)min64(slots / RANKS, MOST_SLOTS_PER_LOOK);
    return slots > 0;
}

static int64_t device_bytes(const struct arena *arena, bool only_free)
{
    struct statfs status;

    /* A tmpfs without a size reports no blocks. */
    if (fstatfs(arena->fd, &status) < 0 || status.f_blocks == 0)
        return INT64_MAX;
    return (int64_t)(only_free ? status.f_bavail : status.f_blocks) * status.f_bsize;
}

bool arena_has_room(struct arena *arena)
{
    return device_bytes(arena, true) >= FRAGMENT_BYTES + SPARE_BYTES &&
           (!arena->in_memory || memory_has_room(arena));
}

static int allocate(const struct arena *arena, int64_t offset, int64_t size)
{
    int rc;

    while ((rc = posix_fallocate(arena->fd, offset, size)) == EINTR)
        continue;
    return -rc;
}

/* On tmpfs, fallocate lets in one rank at a time, and faults do not. Asked for in advance, they
 * fail instead of raising SIGBUS (Linux 5.14). The last byte makes the file long enough. */
static bool fault_in(struct arena *arena, uint32_t slot)
{
    struct slab *slab = slab_of(arena, slot);
    uint32_t within = (slot - 1) % SLAB_SLOTS;

    if (!slab || allocate(arena, fragment_start(slot) - 1, 1) < 0 ||
        madvise(slab->start + within * FRAGMENT_BYTES, FRAGMENT_BYTES, MADV_POPULATE_WRITE) < 0)
        return false;
    slab->populated[within] = true;
    return true;
}

static void punch(const struct arena *arena, uint32_t slot, int64_t low)
{
    fallocate(arena->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, fragment_start(slot - 1) + low,
              FRAGMENT_BYTES - low);
}

int arena_back(struct arena *arena, uint32_t slot, int64_t low, int64_t high)
{
    struct rlimit limit;

    /* The kernel would answer with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)fragment_start(slot) > limit.rlim_cur)
        return -EFBIG;
    int rc = arena->in_memory && high == FRAGMENT_BYTES && fault_in(arena, slot)
                 ? 0
                 : allocate(arena, fragment_start(slot - 1) + low, high - low);

    if (rc < 0)
        punch(arena, slot, low);
    return rc;
}

void arena_release(void *arena, uint32_t slot)
{
    punch(arena, slot, 0);
}

void arena_cut(struct arena *arena, uint32_t slot_count)
{
    while (ftruncate(arena->fd, fragment_start(slot_count)) < 0 && errno == EINTR)
        continue;
}

int64_t arena_default_budget(const struct arena *arena)
{
    return arena->in_memory ? headroom_measure("").limit_bytes / 4 : device_bytes(arena, false) / 2;
}
