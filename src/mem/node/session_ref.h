/* A session as one thread at a time uses it on its own node. */
#ifndef WEIR_MEM_NODE_SESSION_REF_H
#define WEIR_MEM_NODE_SESSION_REF_H

#include "mem/node/node.h"

/* Its records last until the session is left. */
struct session_ref {
    struct node *node;
    struct record *file, *session;
    struct record *last; /* a guess at the next fragment */
};

/* -ESTALE if the session is gone or ousted. */
int session_ref_take(struct node *node, uint64_t file, uint64_t session, struct session_ref *ref,
                     struct weir_error *err);
int session_ref_check(const struct session_ref *ref, struct weir_error *err);

/* Marks the file as incomplete, before a change to this node's part. Returns the change's round. */
uint32_t session_ref_touch(const struct session_ref *ref);

/* A fragment or a parity, locked. *out is NULL if there is none, unless `create`. */
int session_ref_lock(struct session_ref *ref, enum record_kind kind, uint32_t name, bool create,
                     struct record **out, struct weir_error *err);

/* Calls `visit` on each fragment and parity of a file, with its lock held, until that fails. With
 * `idle_only` it passes over those in use. It starts at `share` of the way, from 0 to 1. */
struct record_walk {
    int (*visit)(struct node *node, struct record *file, struct record *record, void *context);
    void *context;
    bool idle_only;
    double share;
};

int records_each(struct node *node, struct record *file, const struct record_walk *walk,
                 struct weir_error *err);

#endif
