/* Each rank's outbox: slots that hold its packed extents of a round, and that its whole node can
 * reach. */
#ifndef WEIR_MPIIO_COLLECTIVE_OUTBOX_H
#define WEIR_MPIIO_COLLECTIVE_OUTBOX_H

#include "access/layout/packed_extents.h"
#include "common/units.h"
#include "mpiio/collective/domains.h"

/* One being filled, one in transit, one being served. */
enum {
    OUTBOX_SLOTS = 3
};

#define LARGEST_SLOT_BYTES (4 * MIB)

struct slot {
    uint32_t starts[MOST_AGGREGATORS + 1]; /* of each chunk's extents, in `bytes` */
    _Alignas(64) char bytes[];
};

struct outboxes;

/* Collective. NULL on all ranks if any node lacks the memory. */
struct outboxes *outboxes_open(struct team *team);
void outboxes_close(struct outboxes *outboxes, struct team *team);

/* Of `bytes`. */
int64_t outboxes_capacity(const struct outboxes *outboxes);
struct slot *outboxes_slot(const struct outboxes *outboxes, int node_rank, int64_t round_number);

/* NULL if the slot's rank has nothing for the chunk. */
struct packed_extents *slot_extents(const struct slot *slot, int chunk_index);

#endif
