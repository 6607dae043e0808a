#include "mpiio/collective/aggregator.h"

#include <stdlib.h>
#include <string.h>

#include "common/scratch.h"
#include "mpiio/collective/coverage.h"
#include "mpiio/collective/inbox.h"
#include "mpiio/medium.h"

enum {
    STRETCHES_AT_A_TIME = 1 << 16
};

struct aggregator {
    struct mpi_file *file;
    const struct outboxes *outboxes;
    const struct transfer *own;
    int number;
    char *storage;
    int64_t storage_bytes;

    char *image;
    struct coverage coverage;
    struct inbox inbox;
    bool expecting; /* the inbox has started on the next round */

    char *replies; /* MESSAGE_BYTES, for reads */
    int64_t replies_used;
    MPI_Request reply_requests[INBOX_MESSAGES];
    int reply_count;
};

struct aggregator *aggregator_create(struct mpi_file *file, const struct domains *domains,
                                     const struct outboxes *outboxes, const struct transfer *own,
                                     int64_t grain)
{
    int unit_log2 = coverage_unit_log2(grain);
    int64_t image_bytes = domains_largest_chunk(domains);
    int64_t inbox_bytes = file->team->node_count > 1 ? MESSAGE_BYTES : 0;
    int64_t rest_bytes =
        own->direction == DIRECTION_READ ? inbox_bytes : coverage_storage_bytes(image_bytes, 0);
    struct aggregator *a = calloc(1, sizeof(*a));

    if (!a)
        return NULL;
    a->storage_bytes = image_bytes + inbox_bytes + rest_bytes;
    if (!(a->storage = weir_scratch_take(a->storage_bytes))) {
        free(a);
        return NULL;
    }
    a->file = file;
    a->outboxes = outboxes;
    a->own = own;
    a->number = a->inbox.aggregator = domains->own;
    a->inbox.team = file->team;
    a->image = a->storage;
    a->inbox.buffer = a->image + image_bytes;
    a->replies = a->inbox.buffer + inbox_bytes;
    a->coverage = (struct coverage){ (uint64_t *)a->replies, unit_log2, 0 };
    return a;
}

static void wait_for_replies(struct aggregator *a)
{
    team_wait(a->reply_requests, a->reply_count);
    a->replies_used = a->reply_count = 0;
}

void aggregator_destroy(struct aggregator *aggregator)
{
    if (!aggregator)
        return;
    wait_for_replies(aggregator);
    weir_scratch_return(aggregator->storage, aggregator->storage_bytes);
    free(aggregator);
}

static void exchange_extents(struct aggregator *a, const struct packed_extents *packed, char *data)
{
    if (a->own->direction == DIRECTION_READ) {
        packed_extents_pack(packed, a->image, data, PACK);
        return;
    }
    packed_extents_pack(packed, a->image, data, UNPACK);
    for (const struct packed_run *r = packed->runs; r < packed->runs + packed->run_count; r++)
        coverage_mark(&a->coverage, &(struct run){ r->offset, r->size, r->count, r->stride });
}

static void exchange_within_node(struct aggregator *a, const struct chunk *chunk,
                                 int64_t round_number, int index)
{
    struct transfer own = transfer_within(a->own, chunk->low, chunk->high);

    transfer_on_image(&own, a->image, chunk->low,
                      own.direction == DIRECTION_READ ? repack_aim_for(a->own->file.size)
                                                      : INTO_CACHE);
    own.file.origin -= chunk->low;
    if (own.direction == DIRECTION_WRITE)
        selection_walk(&own.file, coverage_mark, &a->coverage);
    for (int member = 0; member < a->file->team->node_size; member++) {
        const struct packed_extents *packed =
            slot_extents(outboxes_slot(a->outboxes, member, round_number), index);

        if (packed)
            exchange_extents(a, packed, packed_extents_data(packed));
    }
}

static void take_in(struct aggregator *a, const struct message *message)
{
    for (int64_t at = 0; at < message->size;) {
        const struct packed_extents *packed = (const struct packed_extents *)(message->bytes + at);

        exchange_extents(a, packed, packed_extents_data(packed));
        at += packed_extents_bytes(packed);
    }
}

static const struct packed_extents *head_at(const struct message *message, int64_t at)
{
    return (const struct packed_extents *)(message->bytes + at);
}

static void answer(struct aggregator *a, const struct message *message)
{
    int64_t size = 0;

    for (int64_t at = 0; at < message->size; at += packed_extents_head_bytes(head_at(message, at)))
        size += head_at(message, at)->data_bytes;
    if (size == 0)
        return;
    if (a->replies_used + size > MESSAGE_BYTES || a->reply_count == INBOX_MESSAGES)
        wait_for_replies(a);
    char *reply = a->replies + a->replies_used;

    for (int64_t at = 0; at < message->size;
         at += packed_extents_head_bytes(head_at(message, at))) {
        exchange_extents(a, head_at(message, at), a->replies + a->replies_used);
        a->replies_used += head_at(message, at)->data_bytes;
    }
    MPI_Isend(reply, (int)size, MPI_BYTE, message->source, TAG_REPLY, a->file->team->comm,
              &a->reply_requests[a->reply_count++]);
}

static int read_chunk(struct aggregator *a, const struct chunk *chunk, struct weir_error *err)
{
    int64_t size = chunk->high - chunk->low;
    struct transfer whole = { DIRECTION_READ, selection_contiguous(chunk->low, size),
                              selection_contiguous((intptr_t)a->image, size) };
    struct report report;
    int rc = medium_transfer(a->file, &whole, &report, err);

    if (rc == MPI_SUCCESS && report.done_bytes < size)
        return weir_fail(err, MPI_ERR_IO, "the file shrank during a collective read");
    return rc;
}

/* The engine chooses how: in one call if there are no holes, and safely around them otherwise. */
static int write_chunk(struct aggregator *a, const struct chunk *chunk, struct weir_error *err)
{
    struct weir_piece stretch = coverage_next(&a->coverage, 0);
    struct report report;
    int rc = MPI_SUCCESS;

    while (stretch.size_bytes > 0 && rc == MPI_SUCCESS) {
        struct layout_list list = { 0 };

        for (int i = 0; i < STRETCHES_AT_A_TIME && stretch.size_bytes > 0; i++) {
            layout_list_add_extent(&list, stretch.offset, stretch.size_bytes);
            stretch = coverage_next(&a->coverage, stretch.offset + stretch.size_bytes);
        }
        struct weir_layout *covered = layout_list_finish(&list);

        if (!covered)
            return error_no_memory(err);
        rc = medium_transfer(a->file,
                             &(struct transfer){ DIRECTION_WRITE,
                                                 selection_whole(covered, chunk->low),
                                                 selection_whole(covered, (intptr_t)a->image) },
                             &report, err);
        weir_layout_destroy(covered);
    }
    return rc;
}

int aggregator_serve(struct aggregator *a, const struct round *round, int64_t round_number,
                     const struct round *next, int class, struct weir_error *err)
{
    int index = round_index_of(round, a->number);
    bool reading = a->own->direction == DIRECTION_READ;
    const struct message *message;

    if (index < 0)
        return class;
    struct chunk chunk = round_chunk(round, index);

    if (!a->expecting)
        inbox_expect(&a->inbox);
    if (!reading)
        coverage_clear(&a->coverage, chunk.high - chunk.low);
    else if (class == MPI_SUCCESS)
        class = read_chunk(a, &chunk, err);
    exchange_within_node(a, &chunk, round_number, index);
    wait_for_replies(a);
    while ((message = inbox_next(&a->inbox)))
        (reading ? answer : take_in)(a, message);
    if ((a->expecting = round_index_of(next, a->number) >= 0))
        inbox_expect(&a->inbox);
    return !reading && class == MPI_SUCCESS ? write_chunk(a, &chunk, err) : class;
}
