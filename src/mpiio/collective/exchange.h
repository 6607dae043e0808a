/* What the parts of one two-phase transfer share. */
#ifndef WEIR_MPIIO_COLLECTIVE_EXCHANGE_H
#define WEIR_MPIIO_COLLECTIVE_EXCHANGE_H

#include <pthread.h>
#include <stdatomic.h>

#include "access/plan/collective_plan.h"
#include "access/plan/schedule.h"
#include "access/store.h"
#include "mpiio/collective/outbox.h"

/* Neither a message nor the reply to it is larger. */
#define MESSAGE_BYTES LARGEST_SLOT_BYTES

/* A node may start a round while an aggregator still listens for the one before, so rounds take
 * turns at the tags 0 and 1. */
enum {
    TAG_REPLY = 2
};

struct aggregator_place {
    int rank, node;
};

struct exchange {
    const struct team *team;
    struct store *store;
    const struct collective_plan *plan;
    const struct outboxes *outboxes;
    struct transfer transfer; /* this rank's */
    int64_t grain;            /* of all ranks'; see struct weir_layout */
    atomic_bool *unsynced;    /* which a rank sets if it writes */
    pthread_rwlock_t *gate;   /* keeps this rank's other threads from the store */

    struct schedule schedule;
    struct aggregator_place *places;
    int own; /* this rank's number as an aggregator; -1 if it is none */
    int tag; /* of this round */
};

#endif
