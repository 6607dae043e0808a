#include "mpiio/collective/node_sender.h"

#include <stdlib.h>

/* Stretches of the outboxes that make up one message. */
struct pieces {
    int count;
    int *lengths;
    MPI_Aint *displacements; /* from `first` */
    char *first;
};

struct node_sender {
    const struct team *team;
    const struct domains *domains;
    const struct outboxes *outboxes;
    enum direction direction;
    struct pieces message, reply;
    /* For the two rounds that can be under way. */
    MPI_Request *requests[2];
    int request_count[2];
};

struct node_sender *node_sender_create(const struct team *team, const struct domains *domains,
                                       const struct outboxes *outboxes, enum direction direction)
{
    /* A rank serves every node_size-th aggregator, each with a message and a reply for each rank
     * at worst. */
    size_t most_requests = 2 * ((size_t)domains->count + team->node_size);
    struct node_sender *node_sender = calloc(1, sizeof(*node_sender));
    bool complete = node_sender != NULL;

    for (int i = 0; i < 2 && complete; i++) {
        struct pieces *pieces = i == 0 ? &node_sender->message : &node_sender->reply;

        complete = (pieces->lengths = calloc(team->node_size, sizeof(int))) &&
                   (pieces->displacements = calloc(team->node_size, sizeof(MPI_Aint))) &&
                   (node_sender->requests[i] = calloc(most_requests, sizeof(MPI_Request)));
    }
    if (!complete) {
        node_sender_destroy(node_sender);
        return NULL;
    }
    node_sender->team = team;
    node_sender->domains = domains;
    node_sender->outboxes = outboxes;
    node_sender->direction = direction;
    return node_sender;
}

void node_sender_destroy(struct node_sender *node_sender)
{
    if (!node_sender)
        return;
    free(node_sender->message.lengths);
    free(node_sender->message.displacements);
    free(node_sender->reply.lengths);
    free(node_sender->reply.displacements);
    free(node_sender->requests[0]);
    free(node_sender->requests[1]);
    free(node_sender);
}

int node_sender_rank(const struct team *team, int node, int aggregator)
{
    int first = team->node_starts[node], size = team->node_starts[node + 1] - first;

    /* Counted from the last rank, since the first ones aggregate. */
    return team->members[first + size - 1 - aggregator % size];
}

static void add(struct pieces *pieces, char *start, int64_t size)
{
    if (pieces->count == 0)
        pieces->first = start;
    pieces->displacements[pieces->count] = start - pieces->first;
    pieces->lengths[pieces->count++] = (int)size;
}

static void post(struct node_sender *node_sender, struct pieces *pieces, int peer, int tag,
                 int turn)
{
    MPI_Request *request = &node_sender->requests[turn][node_sender->request_count[turn]++];
    MPI_Datatype type = MPI_BYTE;
    int count = pieces->count == 1 ? pieces->lengths[0] : 0;

    if (pieces->count > 1) {
        MPI_Type_create_hindexed(pieces->count, pieces->lengths, pieces->displacements, MPI_BYTE,
                                 &type);
        MPI_Type_commit(&type);
        count = 1;
    }
    if (tag == TAG_REPLY)
        MPI_Irecv(pieces->first, count, type, peer, tag, node_sender->team->comm, request);
    else
        MPI_Isend(pieces->first, count, type, peer, tag, node_sender->team->comm, request);
    if (pieces->count > 1)
        MPI_Type_free(&type);
    pieces->count = 0;
}

static void flush(struct node_sender *node_sender, int peer, int tag, int turn)
{
    if (node_sender->reply.count > 0)
        post(node_sender, &node_sender->reply, peer, TAG_REPLY, turn);
    post(node_sender, &node_sender->message, peer, tag, turn);
}

static void send_chunk(struct node_sender *node_sender, int64_t round_number, int index, int peer)
{
    int turn = (int)(round_number % 2);
    int64_t load = 0;

    for (int member = 0; member < node_sender->team->node_size; member++) {
        struct packed_extents *packed =
            slot_extents(outboxes_slot(node_sender->outboxes, member, round_number), index);

        if (!packed)
            continue;
        if ((load += packed_extents_bytes(packed)) > MESSAGE_BYTES) {
            flush(node_sender, peer, TAG_MORE, turn);
            load = packed_extents_bytes(packed);
        }
        if (node_sender->direction == DIRECTION_WRITE) {
            add(&node_sender->message, (char *)packed, packed_extents_bytes(packed));
        } else {
            add(&node_sender->message, (char *)packed, packed_extents_head_bytes(packed));
            add(&node_sender->reply, packed_extents_data(packed), packed->data_bytes);
        }
    }
    flush(node_sender, peer, TAG_LAST, turn);
}

void node_sender_send(struct node_sender *node_sender, const struct round *round,
                      int64_t round_number)
{
    const struct team *team = node_sender->team;

    for (int index = 0; index < round->chunks; index++) {
        int aggregator = round_chunk(round, index).aggregator;

        if (node_sender->domains->nodes[aggregator] != team->node_index &&
            node_sender_rank(team, team->node_index, aggregator) == team->rank)
            send_chunk(node_sender, round_number, index, node_sender->domains->ranks[aggregator]);
    }
}

void node_sender_wait(struct node_sender *node_sender, int64_t round_number)
{
    int turn = (int)(round_number % 2);

    team_wait(node_sender->requests[turn], node_sender->request_count[turn]);
    node_sender->request_count[turn] = 0;
}
