/* An aggregator's messages from the other nodes, received into a buffer of fixed size. */
#ifndef WEIR_MPIIO_COLLECTIVE_INBOX_H
#define WEIR_MPIIO_COLLECTIVE_INBOX_H

#include "mpiio/collective/node_sender.h"

enum {
    INBOX_MESSAGES = 64
};

struct message {
    char *bytes;
    int size, source;
    MPI_Request request;
};

struct inbox {
    const struct team *team;
    int aggregator;
    char *buffer; /* of MESSAGE_BYTES */
    int64_t used;
    int nodes_heard; /* those whose last message of the round is being received, or has been */
    struct message messages[INBOX_MESSAGES];
    int next, count;
};

/* Starts a round: begins to receive what has been sent already, without waiting. */
void inbox_expect(struct inbox *inbox);

/* Waits for the round's next message, which is good until the next call. NULL after the last. */
const struct message *inbox_next(struct inbox *inbox);

#endif
