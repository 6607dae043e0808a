/* Carries packed extents between nodes. For each aggregator one rank of a node, its node sender,
 * sends the packed extents of all that node's ranks straight from their outboxes, in as few
 * messages as fit. */
#ifndef WEIR_MPIIO_COLLECTIVE_NODE_SENDER_H
#define WEIR_MPIIO_COLLECTIVE_NODE_SENDER_H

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

struct node_sender;

/* NULL if memory is short. */
struct node_sender *node_sender_create(const struct team *team, const struct domains *domains,
                                       const struct outboxes *outboxes, enum direction direction);
void node_sender_destroy(struct node_sender *node_sender);

/* For a read only the heads travel, and the replies land behind them in the outboxes. */
void node_sender_send(struct node_sender *node_sender, const struct round *round,
                      int64_t round_number);
void node_sender_wait(struct node_sender *node_sender, int64_t round_number);

int node_sender_rank(const struct team *team, int node, int aggregator);

#endif
