/* Carries packed extents between nodes. For each aggregator one rank of a node sends those of all
 * the node's ranks, straight from their outboxes, in as few messages as fit; none if there are
 * none.
 */
#ifndef WEIR_MPIIO_COLLECTIVE_NODE_SENDER_H
#define WEIR_MPIIO_COLLECTIVE_NODE_SENDER_H

#include "mpiio/collective/exchange.h"

struct node_sender;

/* NULL if memory is short. */
struct node_sender *node_sender_create(const struct exchange *exchange);
void node_sender_destroy(struct node_sender *sender);

/* For a read only the heads travel, and the replies land behind them in the outboxes. */
void node_sender_start(struct node_sender *sender);

/* Whether the aggregators have begun to receive all of the round's messages, and have replied. */
bool node_sender_is_done(struct node_sender *sender);

#endif
