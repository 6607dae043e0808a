/* A session as one thread at a time uses it on its own node. */
#ifndef WEIR_MEM_NODE_SEAT_H
#define WEIR_MEM_NODE_SEAT_H

#include "mem/node/node.h"

/* Its records last until the session is left. */
struct seat {
    struct node *node;
    struct record *file, *session;
    struct record *last; /* a guess at the next fragment */
};

/* -ESTALE if the session is gone or ousted. */
int seat_take(struct node *node, uint64_t file, uint64_t session, struct seat *seat,
              struct weir_error *err);
int seat_check(const struct seat *seat, struct weir_error *err);

/* Marks the file as incomplete, before the first change to this node's part. */
void seat_touch(const struct seat *seat);

/* A fragment or a parity, locked. *out is NULL if there is none, unless `create`. */
int seat_lock(struct seat *seat, enum record_kind kind, uint32_t name, bool create,
              struct record **out, struct weir_error *err);

/* Calls `visit` on each fragment and parity of a file, with its lock held, until that fails. With
 * `idle_only` it passes over those in use. It starts at `share` of the way, from 0 to 1. */
struct tour {
    int (*visit)(struct node *node, struct record *file, struct record *record, void *context);
    void *context;
    bool idle_only;
    double share;
};

int seat_tour(struct node *node, struct record *file, const struct tour *tour,
              struct weir_error *err);

#endif
