/* Each rank's outbox: a slot that holds its packed extents of a round, in memory that its whole
 * node can reach. The process keeps a few such segments, for whichever files have the same ranks.
 */
#ifndef WEIR_MPIIO_COLLECTIVE_OUTBOX_H
#define WEIR_MPIIO_COLLECTIVE_OUTBOX_H

#include "access/layout/packed_extents.h"
#include "mpiio/team.h"

struct outboxes {
    struct segment *segment; /* NULL: none, or private to a rank that is alone on its node */
    char *start;
    int64_t slot_bytes;
};

/* Local: takes the segment that the team used last, if the process still has it and it is free.
 * Returns the size of a slot that can be had without outboxes_open. */
int64_t outboxes_claim(struct outboxes *outboxes, const struct team *team);

/* `claimed_bytes` is the least that any rank's claim returned. Collective if that is too little.
 * False on all ranks if any node lacks the memory. */
bool outboxes_open(struct outboxes *outboxes, struct team *team, int64_t slot_bytes,
                   int64_t claimed_bytes);

/* Once no rank uses them any more. */
void outboxes_release(struct outboxes *outboxes);

/* A slot starts with the place of each aggregator's packed extents in it; 0 if there are none. */
static inline uint32_t *outboxes_slot(const struct outboxes *outboxes, int node_rank)
{
    return (uint32_t *)(outboxes->start + node_rank * outboxes->slot_bytes);
}

/* NULL if the rank has nothing for the aggregator. */
static inline struct packed_extents *outboxes_extents(const struct outboxes *outboxes,
                                                      int node_rank, int aggregator)
{
    uint32_t *slot = outboxes_slot(outboxes, node_rank);

    return slot[aggregator] ? (struct packed_extents *)((char *)slot + slot[aggregator]) : NULL;
}

#endif
