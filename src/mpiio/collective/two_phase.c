/* In each round a rank
 *
 *   fills its outbox with its part of every aggregator's chunk, and meets its node at a barrier;
 *   as a node sender, sends the node's parts to the aggregators of other nodes;
 *   as an aggregator, serves its node's outboxes, and then the messages as they come;
 *   votes on the next round, once its own messages are received;
 *   in a read, empties its outbox.
 *
 * The sends are synchronous, so when the vote ends every message has been received. An aggregator
 * therefore need not know its senders, and a node with nothing for it sends nothing. This is the
 * nonblocking consensus of Hoefler, Siebert and Lumsdaine (PPoPP 2010). The storage works on one
 * chunk of each aggregator while the next is exchanged.
 */
#include "mpiio/collective/two_phase.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/memory.h"
#include "mpiio/collective/aggregator.h"
#include "mpiio/collective/node_sender.h"
#include "mpiio/error.h"

/* Votes beside the schedule's. */
enum {
    VOTE_HEALTHY,
    VOTE_END_OF_FILE,
    VOTE_LANES
};

struct rounds {
    struct exchange *x;
    int count; /* of aggregators */
    struct node_sender *sender;
    struct aggregator *aggregator; /* NULL if this rank is none */
    int64_t *votes;
    int64_t *taken_from; /* for each aggregator, the position of what the outbox holds */
    int first_served;
};

static int by_node(const void *a, const void *b)
{
    const struct aggregator_place *one = a, *other = b;

    return one->node != other->node ? weir_order(one->node, other->node)
                                    : weir_order(one->rank, other->rank);
}

/* Every node's first rank, then every node's second, and so on. In the order of their nodes they
 * own the parts of the file that those nodes are likely to have. */
static void place_aggregators(struct exchange *x, int count)
{
    const struct team *team = x->team;
    int spread = (int)min64(count, team->node_count), placed = 0;

    for (int depth = 0; placed < count; depth++)
        for (int i = 0; i < spread && placed < count; i++) {
            int node = (int)((int64_t)i * team->node_count / spread);
            int member = team->node_starts[node] + depth;

            if (member < team->node_starts[node + 1])
                x->places[placed++] = (struct aggregator_place){ team->members[member], node };
        }
    qsort(x->places, count, sizeof(*x->places), by_node);
    x->own = -1;
    for (int a = 0; a < count; a++)
        if (x->places[a].rank == team->rank)
            x->own = a;
}

static bool prepare(struct rounds *r)
{
    struct exchange *x = r->x;

    if (!schedule_init(&x->schedule, &x->plan->domains, &x->transfer.file) || !x->outboxes->start ||
        !(x->places = calloc(r->count, sizeof(*x->places))))
        return false;
    place_aggregators(x, r->count);
    /* Nodes start at different aggregators, in case their slots cannot hold a part for each. */
    r->first_served = (int)((int64_t)x->team->node_index * r->count / x->team->node_count);
    return (r->votes = calloc(VOTE_LANES + (size_t)r->count * VOTES_PER_LANE, sizeof(int64_t))) &&
           (r->taken_from = calloc(r->count, sizeof(int64_t))) &&
           (r->sender = node_sender_create(x)) &&
           (x->own < 0 || (r->aggregator = aggregator_create(x)));
}

static void fill_outbox(struct rounds *r)
{
    struct exchange *x = r->x;
    uint32_t *slot = outboxes_slot(x->outboxes, x->team->node_rank);
    int64_t used = round_up(r->count * (int64_t)sizeof(*slot), 64);

    memset(slot, 0, r->count * sizeof(*slot));
    for (int i = 0, a = r->first_served; i < r->count; i++, a = (a + 1) % r->count) {
        struct lane *lane = &x->schedule.lanes[a];
        struct packed_extents *packed = (struct packed_extents *)((char *)slot + used);

        if (a == x->own || lane->position == lane->end)
            continue;
        struct transfer part =
            transfer_slice(&x->transfer, lane->position, lane->end - lane->position);

        part.memory.size = packed_extents_describe(packed, &part.file, lane->current.bytes.low,
                                                   x->plan->slot_bytes - used);
        if (part.memory.size > 0) {
            if (part.direction == DIRECTION_WRITE)
                selection_pack(&part.memory, packed_extents_data(packed), PACK);
            slot[a] = (uint32_t)used;
            used += packed_extents_bytes(packed);
            r->taken_from[a] = lane->position;
            lane->position += part.memory.size;
        }
        if (lane->position < lane->end) {
            r->first_served = a;
            return;
        }
    }
}

static void empty_outbox(const struct rounds *r, int64_t end_of_file)
{
    const struct exchange *x = r->x;
    int64_t present = end_of_file < x->plan->domains.high
                          ? selection_position(&x->transfer.file, end_of_file)
                          : x->transfer.file.size;

    for (int a = 0; a < r->count; a++) {
        const struct packed_extents *packed = outboxes_extents(x->outboxes, x->team->node_rank, a);

        if (!packed || r->taken_from[a] >= present)
            continue;
        struct selection memory =
            selection_slice(&x->transfer.memory, r->taken_from[a],
                            min64(packed->data_bytes, present - r->taken_from[a]));

        selection_pack(&memory, packed_extents_data(packed), UNPACK);
    }
}

static void listen_or_relax(const struct rounds *r, int *spins)
{
    if (r->aggregator && aggregator_poll(r->aggregator))
        *spins = 0;
    else
        team_relax(spins);
}

static void exchange_and_vote(struct rounds *r)
{
    int spins = 0;
    MPI_Request vote;

    node_sender_start(r->sender);
    if (r->aggregator)
        aggregator_begin_round(r->aggregator);
    r->votes[VOTE_HEALTHY] = !r->aggregator || !aggregator_has_failed(r->aggregator);
    r->votes[VOTE_END_OF_FILE] = r->aggregator ? aggregator_end_of_file(r->aggregator) : INT64_MAX;
    schedule_vote(&r->x->schedule, r->votes + VOTE_LANES);
    while (!node_sender_is_done(r->sender))
        listen_or_relax(r, &spins);
    /* The vote also orders the ranks' use of the outboxes. */
    atomic_thread_fence(memory_order_seq_cst);
    MPI_Iallreduce(MPI_IN_PLACE, r->votes, VOTE_LANES + r->count * VOTES_PER_LANE, MPI_INT64_T,
                   MPI_MIN, r->x->team->comm, &vote);
    for (int done; MPI_Test(&vote, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        listen_or_relax(r, &spins);
    atomic_thread_fence(memory_order_seq_cst);
}

/* All or none: an aggregator that waited for a lock while the others held theirs could deadlock
 * with those of another open. */
static void claim_domains(const struct rounds *r)
{
    int64_t refused = r->aggregator && !aggregator_claim(r->aggregator);

    team_reduce(r->x->team, &refused, 1, MPI_INT64_T, MPI_MAX);
    if (refused && r->aggregator)
        aggregator_yield(r->aggregator);
}

/* The outboxes of the first round are filled. */
static void run(struct rounds *r, int64_t *end_of_file)
{
    struct exchange *x = r->x;

    if (x->plan->filled_hole_bytes > 0)
        claim_domains(r);
    for (x->tag = 0;; x->tag = !x->tag) {
        exchange_and_vote(r);
        if (!r->votes[VOTE_HEALTHY])
            return;
        *end_of_file = min64(*end_of_file, r->votes[VOTE_END_OF_FILE]);
        bool more = schedule_advance(&x->schedule, r->votes + VOTE_LANES);

        if (r->aggregator)
            aggregator_end_round(r->aggregator);
        if (x->transfer.direction == DIRECTION_READ)
            empty_outbox(r, *end_of_file);
        if (!more)
            return;
        fill_outbox(r);
        team_node_barrier(x->team);
    }
}

int two_phase_transfer(struct exchange *x, int64_t *end_of_file, struct weir_error *err)
{
    struct rounds r = { .x = x, .count = x->plan->domains.count };
    bool ready = prepare(&r);

    if (ready)
        fill_outbox(&r);
    /* This is the first round's barrier too. */
    atomic_thread_fence(memory_order_seq_cst);
    int class = team_agree(x->team, ready ? MPI_SUCCESS : error_no_memory(err), NULL, 0, err);

    atomic_thread_fence(memory_order_seq_cst);
    if (ready && class == MPI_SUCCESS)
        run(&r, end_of_file);
    int rc = aggregator_destroy(r.aggregator, err);

    node_sender_destroy(r.sender);
    free(r.taken_from);
    free(r.votes);
    free(x->places);
    schedule_release(&x->schedule);
    return class != MPI_SUCCESS ? class : rc;
}
