#include "mpiio/collective/aggregator.h"

#include <stdlib.h>

#include "common/scratch.h"
#include "mpiio/collective/chunk_buffer.h"
#include "mpiio/error.h"

enum {
    MOST_REPLIES = 64
};

struct aggregator {
    struct exchange *exchange;
    struct lane *lane;
    bool reading;

    /* The store works on the spare, if the plan overlaps. */
    struct chunk_buffer buffers[2], *current, *spare;
    bool prefetched, has_locked_ahead;
    int64_t end_of_file;
    int64_t empty_from; /* in its domain, while it has a claim on that; INT64_MAX otherwise */
    int rc;
    struct weir_error err;

    char *inbox, *replies; /* MESSAGE_BYTES each, if there are other nodes */
    int64_t replies_used;
    MPI_Request reply_requests[MOST_REPLIES];
    int reply_count;
};

struct aggregator *aggregator_create(struct exchange *x)
{
    const struct domains *domains = &x->plan->domains;
    int64_t largest = min64(domains->chunk_bytes, domains->high - domains->low);
    int buffers = x->plan->overlaps && domains_chunk_count(domains) > 1 ? 2 : 1;
    struct aggregator *a = calloc(1, sizeof(*a));
    bool complete = true;

    if (!a)
        return NULL;
    a->exchange = x;
    a->lane = &x->schedule.lanes[x->own];
    a->reading = x->transfer.direction == DIRECTION_READ;
    a->current = &a->buffers[0];
    a->spare = &a->buffers[buffers - 1];
    a->end_of_file = a->empty_from = INT64_MAX;
    for (int i = 0; i < buffers; i++)
        complete &=
            chunk_buffer_init(&a->buffers[i], x->store, x->transfer.direction, largest, x->grain);
    if (complete && x->team->node_count > 1)
        complete = (a->inbox = weir_scratch_take(MESSAGE_BYTES)) &&
                   (!a->reading || (a->replies = weir_scratch_take(MESSAGE_BYTES)));
    if (complete)
        return a;
    aggregator_destroy(a, NULL);
    return NULL;
}

bool aggregator_claim(struct aggregator *a)
{
    const struct exchange *x = a->exchange;
    struct chunk domain = domains_whole(&x->plan->domains, x->own);
    int64_t size;

    if (domain.low >= domain.high)
        return true;
    if (!x->store->ops->claim || pthread_rwlock_trywrlock(x->gate) != 0)
        return false;
    if (x->store->ops->claim(x->store, domain.low, domain.high, &size)) {
        a->empty_from = size;
        return true;
    }
    pthread_rwlock_unlock(x->gate);
    return false;
}

void aggregator_yield(struct aggregator *a)
{
    if (a->empty_from == INT64_MAX)
        return;
    a->exchange->store->ops->unclaim(a->exchange->store);
    pthread_rwlock_unlock(a->exchange->gate);
    a->empty_from = INT64_MAX;
}

static void finish(struct aggregator *a, struct chunk_buffer *buffer)
{
    int rc = chunk_buffer_finish(buffer, a->rc == 0 ? &a->err : NULL);

    if (a->rc == 0)
        a->rc = rc;
}

static void wait_for_replies(struct aggregator *a)
{
    team_wait(a->reply_requests, a->reply_count);
    a->replies_used = a->reply_count = 0;
}

int aggregator_destroy(struct aggregator *a, struct weir_error *err)
{
    if (!a)
        return MPI_SUCCESS;
    wait_for_replies(a);
    for (int i = 0; i < 2; i++) {
        finish(a, &a->buffers[i]);
        chunk_buffer_release(&a->buffers[i]);
    }
    aggregator_yield(a);
    if (a->has_locked_ahead)
        a->exchange->store->ops->end_lock_ahead(a->exchange->store);
    weir_scratch_return(a->inbox, MESSAGE_BYTES);
    weir_scratch_return(a->replies, MESSAGE_BYTES);
    int rc = a->rc;

    if (rc < 0 && err)
        *err = a->err;
    free(a);
    return error_class(rc);
}

bool aggregator_has_failed(const struct aggregator *a)
{
    return a->rc < 0;
}

int64_t aggregator_end_of_file(const struct aggregator *a)
{
    return a->end_of_file;
}

static void swap_buffers(struct aggregator *a)
{
    struct chunk_buffer *spare = a->spare;

    a->spare = a->current;
    a->current = spare;
}

static void read_current(struct aggregator *a)
{
    struct chunk chunk = a->lane->current.bytes;

    if (a->prefetched) {
        swap_buffers(a);
    } else {
        chunk_buffer_assign(a->current, chunk, 0);
        chunk_buffer_start(a->current, false);
    }
    finish(a, a->current);
    if (a->current->done_bytes < chunk.high - chunk.low)
        a->end_of_file = min64(a->end_of_file, chunk.low + a->current->done_bytes);
    if ((a->prefetched = a->spare != a->current)) {
        chunk_buffer_assign(a->spare, a->lane->upcoming.bytes, 0);
        chunk_buffer_start(a->spare, true);
    }
}

/* The aggregator's own part needs no outbox. */
static void serve_self(struct aggregator *a)
{
    const struct transfer *whole = &a->exchange->transfer;
    struct chunk_buffer *b = a->current;
    struct transfer own = transfer_within(
        whole, b->chunk.low, max64(min64(b->chunk.high, a->end_of_file), b->chunk.low));

    transfer_on_image(&own, b->image, b->chunk.low,
                      a->reading ? repack_aim_for(whole->file.size) : INTO_CACHE);
    own.file.origin -= b->chunk.low;
    if (!a->reading)
        selection_walk(&own.file, coverage_mark, &b->coverage);
    a->lane->position = a->lane->end;
}

static void serve(struct aggregator *a, const struct packed_extents *packed, char *data)
{
    packed_extents_pack(packed, a->current->image, data, a->reading ? PACK : UNPACK);
    if (!a->reading)
        coverage_mark_packed(&a->current->coverage, packed);
}

void aggregator_begin_round(struct aggregator *a)
{
    const struct exchange *x = a->exchange;

    if (a->lane->advanced) {
        if (a->reading)
            read_current(a);
        else
            chunk_buffer_assign(
                a->current, a->lane->current.bytes,
                a->lane->current.bytes.low >= a->empty_from ? x->plan->filled_hole_bytes : 0);
        serve_self(a);
    }
    for (int member = 0; member < x->team->node_size; member++) {
        const struct packed_extents *packed = outboxes_extents(x->outboxes, member, x->own);

        if (packed)
            serve(a, packed, packed_extents_data(packed));
    }
}

static const struct packed_extents *in_inbox(const struct aggregator *a, int64_t at)
{
    return (const struct packed_extents *)(a->inbox + at);
}

static void take_in(struct aggregator *a, int64_t size)
{
    for (int64_t at = 0; at < size; at += packed_extents_bytes(in_inbox(a, at)))
        serve(a, in_inbox(a, at), packed_extents_data(in_inbox(a, at)));
}

static void answer(struct aggregator *a, int64_t size, int source)
{
    int64_t reply_bytes = 0;

    for (int64_t at = 0; at < size; at += packed_extents_head_bytes(in_inbox(a, at)))
        reply_bytes += in_inbox(a, at)->data_bytes;
    if (a->replies_used + reply_bytes > MESSAGE_BYTES || a->reply_count == MOST_REPLIES)
        wait_for_replies(a);
    char *reply = a->replies + a->replies_used;

    for (int64_t at = 0; at < size; at += packed_extents_head_bytes(in_inbox(a, at))) {
        serve(a, in_inbox(a, at), a->replies + a->replies_used);
        a->replies_used += in_inbox(a, at)->data_bytes;
    }
    MPI_Isend(reply, (int)reply_bytes, MPI_BYTE, source, TAG_REPLY, a->exchange->team->comm,
              &a->reply_requests[a->reply_count++]);
}

bool aggregator_poll(struct aggregator *a)
{
    const struct exchange *x = a->exchange;
    MPI_Request request;
    MPI_Status status;
    int arrived = false, size;

    if (a->inbox)
        MPI_Iprobe(MPI_ANY_SOURCE, x->tag, x->team->comm, &arrived, &status);
    if (!arrived)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &size);
    MPI_Irecv(a->inbox, size, MPI_BYTE, status.MPI_SOURCE, x->tag, x->team->comm, &request);
    team_wait(&request, 1);
    if (a->reading)
        answer(a, size, status.MPI_SOURCE);
    else
        take_in(a, size);
    return true;
}

/* The schedule has just moved on, so its current chunk is the one after this buffer's. */
static void plan_locks(struct aggregator *a)
{
    struct chunk_buffer *b = a->current;

    b->to_lock[0] = a->has_locked_ahead ? (struct chunk){ 0 } : b->chunk;
    b->to_lock[1] = a->has_locked_ahead ? (struct chunk){ 0 } : a->lane->current.bytes;
    b->to_lock[2] = a->lane->upcoming.bytes;
    a->has_locked_ahead = true;
}

void aggregator_end_round(struct aggregator *a)
{
    wait_for_replies(a);
    if (a->reading || !a->lane->advanced)
        return;
    finish(a, a->spare);
    *a->exchange->unsynced |= a->current->chunk.low < a->current->chunk.high;
    if (a->exchange->plan->locks_ahead && a->exchange->store->ops->lock_ahead)
        plan_locks(a);
    if (a->rc == 0)
        chunk_buffer_start(a->current,
                           a->spare != a->current && a->lane->current.number != NO_CHUNK);
    swap_buffers(a);
    finish(a, a->current);
}
