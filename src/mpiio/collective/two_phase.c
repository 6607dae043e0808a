/* Two-phase I/O as a pipeline, in memory that does not depend on the request. In step n a rank
 *
 *   learns round n, and starts agreeing on round n + 1;
 *   fills a slot of its outbox with its packed extents of round n, and meets its node at a barrier;
 *   as a node sender, sends the node's packed extents of round n;
 *   as an aggregator, serves round n - 1, from its node's outboxes and its inbox;
 *   waits for its messages of round n - 1 and, in a read, unpacks round n - 2.
 *
 * At the barrier of step n the whole node is through with round n - 2, so step n + 1 can reuse that
 * slot. Between nodes nothing waits for a round's I/O, which thus overlaps the next exchange.
 *
 * A round starts at the lowest offset that any rank has left, which skips empty stretches, and ends
 * before any rank's slot would overflow.
 */
#include "mpiio/collective/two_phase.h"

#include "mpiio/collective/aggregator.h"
#include "mpiio/collective/node_sender.h"
#include "mpiio/medium.h"

enum {
    PLAN_LOW,
    PLAN_LIMIT,
    PLAN_HEALTHY,
    PLAN_VALUES
};

struct pipeline {
    const struct team *team;
    const struct outboxes *outboxes;
    struct transfer transfer;
    int64_t end; /* of all ranks' data */
    struct domains domains;
    struct node_sender *node_sender;
    struct aggregator *aggregator; /* NULL if this rank is none */
    struct round rounds[OUTBOX_SLOTS];
    int64_t plan[PLAN_VALUES];
    MPI_Request planning;
};

static void start_planning(struct pipeline *p, int64_t from, bool healthy)
{
    const struct selection *in_file = &p->transfer.file;
    int64_t next = selection_position(in_file, from);
    int64_t last =
        next + packed_extents_budget(in_file, outboxes_capacity(p->outboxes), p->domains.count);

    p->plan[PLAN_LOW] = next < in_file->size ? selection_offset(in_file, next) : p->end;
    p->plan[PLAN_LIMIT] = last < in_file->size ? selection_offset(in_file, last) : p->end;
    p->plan[PLAN_HEALTHY] = healthy;
    MPI_Iallreduce(MPI_IN_PLACE, p->plan, PLAN_VALUES, MPI_INT64_T, MPI_MIN, p->team->comm,
                   &p->planning);
}

static struct round finish_planning(struct pipeline *p)
{
    team_wait(&p->planning, 1);
    if (!p->plan[PLAN_HEALTHY] || p->plan[PLAN_LOW] >= p->end)
        return (struct round){ .chunks = 0 };
    return domains_round(&p->domains, p->plan[PLAN_LOW], p->plan[PLAN_LIMIT], p->end);
}

static struct round *round_of(struct pipeline *p, int64_t number)
{
    return &p->rounds[number % OUTBOX_SLOTS];
}

static void fill_slot(struct pipeline *p, int64_t number)
{
    const struct round *round = round_of(p, number);
    struct slot *slot = outboxes_slot(p->outboxes, p->team->node_rank, number);
    int64_t used = 0;

    for (int index = 0; index < round->chunks; index++) {
        struct chunk chunk = round_chunk(round, index);
        struct transfer part = transfer_within(&p->transfer, chunk.low, chunk.high);
        struct packed_extents *packed = (struct packed_extents *)(slot->bytes + used);

        slot->starts[index] = (uint32_t)used;
        if (part.file.size == 0 || chunk.aggregator == p->domains.own)
            continue;
        packed_extents_describe(packed, &part.file, chunk.low);
        if (part.direction == DIRECTION_WRITE)
            selection_pack(&part.memory, packed_extents_data(packed), PACK);
        used += packed_extents_bytes(packed);
    }
    slot->starts[round->chunks] = (uint32_t)used;
}

static void unpack_slot(struct pipeline *p, int64_t number)
{
    const struct round *round = round_of(p, number);
    const struct slot *slot = outboxes_slot(p->outboxes, p->team->node_rank, number);

    for (int index = 0; index < round->chunks; index++) {
        const struct packed_extents *packed = slot_extents(slot, index);

        if (packed) {
            struct chunk chunk = round_chunk(round, index);
            struct transfer part = transfer_within(&p->transfer, chunk.low, chunk.high);

            selection_pack(&part.memory, packed_extents_data(packed), UNPACK);
        }
    }
}

static int run(struct pipeline *p, int class, struct weir_error *err)
{
    bool reading = p->transfer.direction == DIRECTION_READ;
    /* The steps after the last round, which drain the pipeline. */
    int steps_left = reading ? 2 : 1;
    bool planning = true;

    start_planning(p, 0, class == MPI_SUCCESS);
    for (int64_t n = 0; steps_left > 0; n++) {
        struct round *round = round_of(p, n);

        *round = planning ? finish_planning(p) : (struct round){ .chunks = 0 };
        planning = round->chunks > 0;
        if (planning) {
            start_planning(p, round->high, class == MPI_SUCCESS);
            fill_slot(p, n);
        } else if (n == 0) {
            break;
        } else {
            steps_left--;
        }
        team_node_barrier(p->team);
        node_sender_send(p->node_sender, round, n);
        if (n >= 1 && p->aggregator)
            class = aggregator_serve(p->aggregator, round_of(p, n - 1), n - 1, round, class, err);
        if (n >= 1)
            node_sender_wait(p->node_sender, n - 1);
        if (n >= 2 && reading)
            unpack_slot(p, n - 2);
    }
    return class;
}

/* One rank asks for the size, since on Lustre that takes a call to every OST. */
static int clip_to_file(struct pipeline *p, struct mpi_file *file, struct weir_error *err)
{
    int64_t size = 0;
    int rc = p->team->rank == 0 ? medium_get_size(file, &size, err) : MPI_SUCCESS;

    team_broadcast(p->team, &size, sizeof(size), 0);
    p->end = min64(p->end, max64(size, 0));
    p->transfer = transfer_within(&p->transfer, 0, p->end);
    return rc;
}

int two_phase_transfer(struct mpi_file *file, const struct outboxes *outboxes,
                       const struct transfer *transfer, const struct footprint *all,
                       int64_t *done_bytes, struct weir_error *err)
{
    struct pipeline p = {
        .team = file->team, .outboxes = outboxes, .transfer = *transfer, .end = all->high
    };
    bool reading = transfer->direction == DIRECTION_READ;
    bool fills_range = !reading && all->size >= all->high - all->low;
    int class = reading ? clip_to_file(&p, file, err) : MPI_SUCCESS;

    domains_init(&p.domains, &file->settings, &file->striping, p.team);
    if (p.domains.own >= 0)
        p.aggregator = aggregator_create(file, &p.domains, outboxes, &p.transfer, all->grain);
    p.node_sender = node_sender_create(p.team, &p.domains, outboxes, transfer->direction);
    if (!p.node_sender || (p.domains.own >= 0 && !p.aggregator))
        class = error_no_memory(err);
    /* Without holes nobody pads, so aggregators can write under a mark and take no locks. */
    if (!reading)
        medium_advise(file, fills_range ? ADVICE_EXACT : ADVICE_GAPS);
    if (fills_range && p.domains.own == 0 && file->data)
        file_reserve(file->data, all->low, all->high);
    class = run(&p, class, err);
    if (!reading)
        mpi_file_advise_views(file);
    aggregator_destroy(p.aggregator);
    node_sender_destroy(p.node_sender);
    *done_bytes = p.transfer.file.size;
    return class;
}
