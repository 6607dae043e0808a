#include "mpiio/collective/outbox.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/scratch.h"
#include "common/units.h"

/* Idle segments are dropped rather than let all together grow past this. */
#define KEPT_BYTES (20 * MIB)

enum {
    SEGMENTS = 32
};

/* Ranks that all have one token, and are as many as its members, are those members. */
struct segment {
    int64_t token; /* 0: the place is empty */
    int members;
    bool claimed;
    int64_t slot_bytes, last_use;
    char *start;
};

static struct {
    pthread_mutex_t mutex;
    struct segment segments[SEGMENTS];
    int64_t uses;
} kept = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static int64_t size_of(const struct segment *segment)
{
    return segment->slot_bytes * segment->members;
}

/* The one with this token; with a token of 0, the latest that fits. */
static void claim(struct outboxes *outboxes, int64_t token, int members, int64_t slot_bytes)
{
    struct segment *found = NULL;

    pthread_mutex_lock(&kept.mutex);
    for (struct segment *s = kept.segments; s < kept.segments + SEGMENTS; s++)
        if (s->token && !s->claimed && s->members == members && s->slot_bytes >= slot_bytes &&
            (token ? s->token == token : !found || s->last_use > found->last_use))
            found = s;
    if (found) {
        found->claimed = true;
        found->last_use = ++kept.uses;
        *outboxes = (struct outboxes){ found, found->start, found->slot_bytes };
    }
    pthread_mutex_unlock(&kept.mutex);
}

int64_t outboxes_claim(struct outboxes *outboxes, const struct team *team)
{
    *outboxes = (struct outboxes){ 0 };
    if (team->node_size == 1)
        return INT64_MAX;
    if (team->segment_token)
        claim(outboxes, team->segment_token, team->node_size, 0);
    return outboxes->slot_bytes;
}

void outboxes_release(struct outboxes *outboxes)
{
    if (outboxes->segment) {
        pthread_mutex_lock(&kept.mutex);
        outboxes->segment->claimed = false;
        pthread_mutex_unlock(&kept.mutex);
    } else {
        weir_scratch_return(outboxes->start, outboxes->slot_bytes);
    }
    *outboxes = (struct outboxes){ 0 };
}

/* With the mutex held. NULL if every place is claimed. */
static struct segment *make_room(int64_t size)
{
    for (;;) {
        struct segment *empty = NULL, *oldest = NULL;
        int64_t total = size;

        for (struct segment *s = kept.segments; s < kept.segments + SEGMENTS; s++) {
            total += size_of(s);
            if (!s->token)
                empty = s;
            else if (!s->claimed && (!oldest || s->last_use < oldest->last_use))
                oldest = s;
        }
        if (!oldest || (empty && total <= KEPT_BYTES))
            return empty;
        munmap(oldest->start, size_of(oldest));
        *oldest = (struct segment){ 0 };
    }
}

/* Allocating the pages now spares a SIGBUS later. Each rank allocates its own, near its core. */
static void attach(struct outboxes *outboxes, int fd, int node_rank, struct segment draft)
{
    if (posix_fallocate(fd, node_rank * draft.slot_bytes, draft.slot_bytes) != 0)
        return;
    pthread_mutex_lock(&kept.mutex);
    struct segment *place = make_room(size_of(&draft));

    draft.start =
        place ? mmap(NULL, size_of(&draft), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (place && draft.start != MAP_FAILED) {
        draft.last_use = ++kept.uses;
        *place = draft;
        *outboxes = (struct outboxes){ place, draft.start, draft.slot_bytes };
    }
    pthread_mutex_unlock(&kept.mutex);
}

static void create(struct outboxes *outboxes, const struct team *team, int64_t slot_bytes)
{
    struct segment draft = { .members = team->node_size,
                             .claimed = true,
                             .slot_bytes = slot_bytes };
    char name[32];
    int fd = -1;

    if (team->node_rank == 0 && getrandom(&draft.token, sizeof(draft.token), 0) > 0) {
        draft.token &= INT64_MAX;
        snprintf(name, sizeof(name), "/weir-%016" PRIx64, draft.token);
        fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    }
    draft.token = fd >= 0 ? draft.token : 0;
    team_node_max(team, &draft.token, 1);
    snprintf(name, sizeof(name), "/weir-%016" PRIx64, draft.token);
    if (team->node_rank != 0 && draft.token != 0)
        fd = shm_open(name, O_RDWR, 0);
    team_node_barrier(team);
    if (fd < 0)
        return;
    if (team->node_rank == 0)
        shm_unlink(name);
    attach(outboxes, fd, team->node_rank, draft);
    close(fd);
}

/* Collective on the node: takes a segment of another file's if all have it, or else a new one. */
static void share(struct outboxes *outboxes, struct team *team, int64_t slot_bytes)
{
    outboxes_release(outboxes);
    claim(outboxes, 0, team->node_size, slot_bytes);
    int64_t token = outboxes->segment ? outboxes->segment->token : 0, bounds[] = { token, ~token };

    team_node_max(team, bounds, 2);
    if (token == 0 || bounds[0] != ~bounds[1]) {
        outboxes_release(outboxes);
        create(outboxes, team, slot_bytes);
    }
    team->segment_token = outboxes->segment ? outboxes->segment->token : 0;
}

bool outboxes_open(struct outboxes *outboxes, struct team *team, int64_t slot_bytes,
                   int64_t claimed_bytes)
{
    /* If this fails, two-phase I/O reports it with its other allocations. */
    if (team->node_size == 1)
        *outboxes = (struct outboxes){ NULL, weir_scratch_take(slot_bytes), slot_bytes };
    if (claimed_bytes >= slot_bytes)
        return true;
    if (team->node_size > 1)
        share(outboxes, team, slot_bytes);
    int64_t failed = !outboxes->start;

    team_reduce(team, &failed, 1, MPI_INT64_T, MPI_MAX);
    return !failed;
}
