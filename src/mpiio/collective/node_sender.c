#include "mpiio/collective/node_sender.h"

#include <stdlib.h>

/* Stretches of the outboxes that make up one message. */
struct parts {
    int count;
    int *lengths;
    MPI_Aint *displacements; /* from `first` */
    char *first;
};

struct node_sender {
    const struct exchange *exchange;
    struct parts message, reply;
    MPI_Request *requests;
    int request_count;
};

static bool allocate(struct parts *parts, int count)
{
    return (parts->lengths = calloc(count, sizeof(int))) &&
           (parts->displacements = calloc(count, sizeof(MPI_Aint)));
}

struct node_sender *node_sender_create(const struct exchange *exchange)
{
    int node_size = exchange->team->node_size;
    /* A rank serves every node_size-th aggregator, each with a message and a reply for each rank
     * at worst. */
    size_t most_requests = 2 * ((size_t)exchange->plan->domains.count + node_size);
    struct node_sender *sender = calloc(1, sizeof(*sender));

    if (!sender || !allocate(&sender->message, node_size) || !allocate(&sender->reply, node_size) ||
        !(sender->requests = calloc(most_requests, sizeof(MPI_Request)))) {
        node_sender_destroy(sender);
        return NULL;
    }
    sender->exchange = exchange;
    return sender;
}

void node_sender_destroy(struct node_sender *sender)
{
    if (!sender)
        return;
    free(sender->message.lengths);
    free(sender->message.displacements);
    free(sender->reply.lengths);
    free(sender->reply.displacements);
    free(sender->requests);
    free(sender);
}

static void add(struct parts *parts, char *start, int64_t size)
{
    if (parts->count == 0)
        parts->first = start;
    parts->displacements[parts->count] = start - parts->first;
    parts->lengths[parts->count++] = (int)size;
}

static void post(struct node_sender *sender, struct parts *parts, int peer, int tag)
{
    if (parts->count == 0)
        return;
    MPI_Request *request = &sender->requests[sender->request_count++];
    MPI_Comm comm = sender->exchange->team->comm;
    MPI_Datatype type = MPI_BYTE;
    int count = parts->lengths[0];

    if (parts->count > 1) {
        MPI_Type_create_hindexed(parts->count, parts->lengths, parts->displacements, MPI_BYTE,
                                 &type);
        MPI_Type_commit(&type);
        count = 1;
    }
    if (tag == TAG_REPLY)
        MPI_Irecv(parts->first, count, type, peer, tag, comm, request);
    else
        MPI_Issend(parts->first, count, type, peer, tag, comm, request);
    if (parts->count > 1)
        MPI_Type_free(&type);
    parts->count = 0;
}

static void flush(struct node_sender *sender, int peer)
{
    post(sender, &sender->reply, peer, TAG_REPLY);
    post(sender, &sender->message, peer, sender->exchange->tag);
}

static void send_to(struct node_sender *sender, int aggregator)
{
    const struct exchange *x = sender->exchange;
    int peer = x->places[aggregator].rank;
    int64_t load = 0;

    for (int member = 0; member < x->team->node_size; member++) {
        struct packed_extents *packed = outboxes_extents(x->outboxes, member, aggregator);

        if (!packed)
            continue;
        if ((load += packed_extents_bytes(packed)) > MESSAGE_BYTES) {
            flush(sender, peer);
            load = packed_extents_bytes(packed);
        }
        if (x->transfer.direction == DIRECTION_WRITE) {
            add(&sender->message, (char *)packed, packed_extents_bytes(packed));
        } else {
            add(&sender->message, (char *)packed, packed_extents_head_bytes(packed));
            add(&sender->reply, packed_extents_data(packed), packed->data_bytes);
        }
    }
    flush(sender, peer);
}

void node_sender_start(struct node_sender *sender)
{
    const struct exchange *x = sender->exchange;
    const struct team *team = x->team;

    for (int a = 0; a < x->plan->domains.count; a++)
        if (schedule_sender(a, team->node_size) == team->node_rank &&
            x->places[a].node != team->node_index)
            send_to(sender, a);
}

bool node_sender_is_done(struct node_sender *sender)
{
    for (int done = 1; sender->request_count > 0 && done; sender->request_count -= done)
        MPI_Test(&sender->requests[sender->request_count - 1], &done, MPI_STATUS_IGNORE);
    return sender->request_count == 0;
}
