#include "mpiio/collective/outbox.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/scratch.h"

/* Shared outboxes stay with their team for the next call, but only this many in a process. */
enum {
    MOST_KEPT = 2,
    CROWDED_NODE = 4
};

struct outboxes {
    char *start;
    int64_t size, slot_bytes;
    bool shared, kept;
};

static atomic_int kept_count;

static void destroy(void *context)
{
    struct outboxes *outboxes = context;

    if (!outboxes)
        return;
    if (!outboxes->shared)
        weir_scratch_return(outboxes->start, outboxes->size);
    else if (outboxes->start)
        munmap(outboxes->start, outboxes->size);
    kept_count -= outboxes->kept;
    free(outboxes);
}

/* Allocating the pages now spares a SIGBUS later. Each rank allocates its own, near its core. */
static char *attach(int fd, const struct team *team, int64_t size)
{
    int64_t share = size / team->node_size;

    if (fd < 0 || posix_fallocate(fd, team->node_rank * share, share) != 0)
        return NULL;
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return start == MAP_FAILED ? NULL : start;
}

static char *share(const struct team *team, int64_t size)
{
    struct team node = { .comm = team->node };
    uint64_t token = 0;
    char name[32];
    int fd = -1;

    if (team->node_rank == 0 && getrandom(&token, sizeof(token), 0) > 0) {
        snprintf(name, sizeof(name), "/weir-%016" PRIx64, token);
        fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    }
    token = fd >= 0 ? token : 0;
    team_broadcast(&node, &token, sizeof(token), 0);
    snprintf(name, sizeof(name), "/weir-%016" PRIx64, token);
    if (team->node_rank != 0 && token != 0)
        fd = shm_open(name, O_RDWR, 0);
    team_node_barrier(team);
    if (team->node_rank == 0 && fd >= 0)
        shm_unlink(name);
    char *start = attach(fd, team, size);

    if (fd >= 0)
        close(fd);
    return start;
}

struct outboxes *outboxes_open(struct team *team)
{
    enum {
        FAILED,
        TOO_MANY,
        OBJECTIONS
    };

    if (team->keepsake)
        return team->keepsake;
    struct outboxes draft = {
        .slot_bytes = team->node_size < CROWDED_NODE ? LARGEST_SLOT_BYTES : LARGEST_SLOT_BYTES / 2,
        .shared = team->node_size > 1,
    };
    struct outboxes *outboxes = calloc(1, sizeof(*outboxes));

    draft.size = draft.slot_bytes * OUTBOX_SLOTS * team->node_size;
    if (draft.shared)
        draft.start = share(team, draft.size);
    else if (outboxes)
        draft.start = weir_scratch_take(draft.size);
    if (outboxes)
        *outboxes = draft;
    else if (draft.start)
        munmap(draft.start, draft.size);

    int64_t any[OBJECTIONS] = { !outboxes || !draft.start, kept_count >= MOST_KEPT };
    team_reduce(team, any, OBJECTIONS, MPI_INT64_T, MPI_MAX);
    if (!outboxes || any[FAILED]) {
        destroy(outboxes);
        return NULL;
    }
    /* Private ones come from the scratch store, which keeps them by itself. */
    if (!any[TOO_MANY] && team->node_count < team->size) {
        outboxes->kept = true;
        kept_count++;
        team->keepsake = outboxes;
        team->free_keepsake = destroy;
    }
    return outboxes;
}

void outboxes_close(struct outboxes *outboxes, struct team *team)
{
    if (outboxes != team->keepsake)
        destroy(outboxes);
}

int64_t outboxes_capacity(const struct outboxes *outboxes)
{
    return outboxes->slot_bytes - (int64_t)sizeof(struct slot);
}

struct slot *outboxes_slot(const struct outboxes *outboxes, int node_rank, int64_t round_number)
{
    int64_t index = (int64_t)node_rank * OUTBOX_SLOTS + round_number % OUTBOX_SLOTS;

    return (struct slot *)(outboxes->start + index * outboxes->slot_bytes);
}

struct packed_extents *slot_extents(const struct slot *slot, int chunk_index)
{
    if (slot->starts[chunk_index] == slot->starts[chunk_index + 1])
        return NULL;
    return (struct packed_extents *)(slot->bytes + slot->starts[chunk_index]);
}
