/* Carries packed extents between nodes. For each aggregator one rank of a node, its courier, sends
 * the packed extents of all that node's ranks straight from their outboxes, in as few messages as
 * fit. */
#ifndef WEIR_MPIIO_COLLECTIVE_COURIER_H
#define WEIR_MPIIO_COLLECTIVE_COURIER_H

#include "access/layout/packed_extents.h"
#include "access/transfer.h"
#include "mpiio/collective/outbox.h"

/* Neither a message nor the reply to it is larger. */
#define MESSAGE_BYTES LARGEST_SLOT_BYTES

/* A node's messages for a chunk end with TAG_LAST, which may be empty. The receives for replies
 * are posted before the messages go out, so a probe for any tag never meets a reply. */
enum {
    TAG_MORE,
    TAG_LAST,
    TAG_REPLY
};

struct courier;

/* NULL if memory is short. */
struct courier *courier_create(const struct team *team, const struct domains *domains,
                               const struct outboxes *outboxes, enum direction direction);
void courier_destroy(struct courier *courier);

/* For a read only the heads travel, and the replies land behind them in the outboxes. */
void courier_send(struct courier *courier, const struct round *round, int64_t round_number);
void courier_wait(struct courier *courier, int64_t round_number);

int courier_rank(const struct team *team, int node, int aggregator);

#endif
