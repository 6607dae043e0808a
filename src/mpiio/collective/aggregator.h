/* An aggregator's work in a round: between its current chunk, its node's outboxes and the other
 * nodes' messages. After a failure the exchange goes on, so that no rank is left waiting. */
#ifndef WEIR_MPIIO_COLLECTIVE_AGGREGATOR_H
#define WEIR_MPIIO_COLLECTIVE_AGGREGATOR_H

#include "mpiio/collective/exchange.h"

struct aggregator;

/* NULL if memory is short. */
struct aggregator *aggregator_create(struct exchange *exchange);

/* Waits for the store, and returns the first failure as an MPI error class. Accepts NULL. */
int aggregator_destroy(struct aggregator *aggregator, struct weir_error *err);

/* Tries to lock its whole domain until it is destroyed or yields it. See the plan's
 * filled_hole_bytes. */
bool aggregator_claim(struct aggregator *aggregator);
void aggregator_yield(struct aggregator *aggregator);

/* Once its node has filled the outboxes: serves its own part and theirs. */
void aggregator_begin_round(struct aggregator *aggregator);

/* Serves a message from another node. False if none has come. */
bool aggregator_poll(struct aggregator *aggregator);

/* After the schedule has advanced. Hands a chunk that is complete to the store. */
void aggregator_end_round(struct aggregator *aggregator);

bool aggregator_has_failed(const struct aggregator *aggregator);

/* The lowest offset at which a read came short; INT64_MAX if none has. */
int64_t aggregator_end_of_file(const struct aggregator *aggregator);

#endif
