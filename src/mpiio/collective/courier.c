#include "mpiio/collective/courier.h"

#include <stdlib.h>

/* Stretches of the outboxes that make up one message. */
struct pieces {
    int count;
    int *lengths;
    MPI_Aint *displacements; /* from `first` */
    char *first;
};

struct courier {
    const struct team *team;
    const struct domains *domains;
    const struct outboxes *outboxes;
    enum direction direction;
    struct pieces message, reply;
    /* For the two rounds that can be under way. */
    MPI_Request *requests[2];
    int request_count[2];
};

struct courier *courier_create(const struct team *team, const struct domains *domains,
                               const struct outboxes *outboxes, enum direction direction)
{
    /* A rank serves every node_size-th aggregator, each with a message and a reply for each rank
     * at worst. */
    size_t most_requests = 2 * ((size_t)domains->count + team->node_size);
    struct courier *courier = calloc(1, sizeof(*courier));
    bool complete = courier != NULL;

    for (int i = 0; i < 2 && complete; i++) {
        struct pieces *pieces = i == 0 ? &courier->message : &courier->reply;

        complete = (pieces->lengths = calloc(team->node_size, sizeof(int))) &&
                   (pieces->displacements = calloc(team->node_size, sizeof(MPI_Aint))) &&
                   (courier->requests[i] = calloc(most_requests, sizeof(MPI_Request)));
    }
    if (!complete) {
        courier_destroy(courier);
        return NULL;
    }
    courier->team = team;
    courier->domains = domains;
    courier->outboxes = outboxes;
    courier->direction = direction;
    return courier;
}

void courier_destroy(struct courier *courier)
{
    if (!courier)
        return;
    free(courier->message.lengths);
    free(courier->message.displacements);
    free(courier->reply.lengths);
    free(courier->reply.displacements);
    free(courier->requests[0]);
    free(courier->requests[1]);
    free(courier);
}

int courier_rank(const struct team *team, int node, int aggregator)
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

static void post(struct courier *courier, struct pieces *pieces, int peer, int tag, int turn)
{
    MPI_Request *request = &courier->requests[turn][courier->request_count[turn]++];
    MPI_Datatype type = MPI_BYTE;
    int count = pieces->count == 1 ? pieces->lengths[0] : 0;

    if (pieces->count > 1) {
        MPI_Type_create_hindexed(pieces->count, pieces->lengths, pieces->displacements, MPI_BYTE,
                                 &type);
        MPI_Type_commit(&type);
        count = 1;
    }
    if (tag == TAG_REPLY)
        MPI_Irecv(pieces->first, count, type, peer, tag, courier->team->comm, request);
    else
        MPI_Isend(pieces->first, count, type, peer, tag, courier->team->comm, request);
    if (pieces->count > 1)
        MPI_Type_free(&type);
    pieces->count = 0;
}

static void flush(struct courier *courier, int peer, int tag, int turn)
{
    if (courier->reply.count > 0)
        post(courier, &courier->reply, peer, TAG_REPLY, turn);
    post(courier, &courier->message, peer, tag, turn);
}

static void send_chunk(struct courier *courier, int64_t round_number, int index, int peer)
{
    int turn = (int)(round_number % 2);
    int64_t load = 0;

    for (int member = 0; member < courier->team->node_size; member++) {
        struct packed_extents *packed =
            slot_extents(outboxes_slot(courier->outboxes, member, round_number), index);

        if (!packed)
            continue;
        if ((load += packed_extents_bytes(packed)) > MESSAGE_BYTES) {
            flush(courier, peer, TAG_MORE, turn);
            load = packed_extents_bytes(packed);
        }
        if (courier->direction == DIRECTION_WRITE) {
            add(&courier->message, (char *)packed, packed_extents_bytes(packed));
        } else {
            add(&courier->message, (char *)packed, packed_extents_head_bytes(packed));
            add(&courier->reply, packed_extents_data(packed), packed->data_bytes);
        }
    }
    flush(courier, peer, TAG_LAST, turn);
}

void courier_send(struct courier *courier, const struct round *round, int64_t round_number)
{
    const struct team *team = courier->team;

    for (int index = 0; index < round->chunks; index++) {
        int aggregator = round_chunk(round, index).aggregator;

        if (courier->domains->nodes[aggregator] != team->node_index &&
            courier_rank(team, team->node_index, aggregator) == team->rank)
            send_chunk(courier, round_number, index, courier->domains->ranks[aggregator]);
    }
}

void courier_wait(struct courier *courier, int64_t round_number)
{
    int turn = (int)(round_number % 2);

    team_wait(courier->requests[turn], courier->request_count[turn]);
    courier->request_count[turn] = 0;
}
