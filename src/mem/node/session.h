/* A node's side of opening, changing and closing a file. Each takes the request of its opcode. */
#ifndef WEIR_MEM_NODE_SESSION_H
#define WEIR_MEM_NODE_SESSION_H

#include "mem/node/manifest.h"
#include "mem/node/session_ref.h"

/* Begins a session or raises its role, and drops what the node has of an older version.
 * -EBUSY if another job writes the file; -EAGAIN if it is worth a new report and another try. */
int session_enter(struct node *node, const struct request *request, const struct head *head,
                  const struct manifest *manifest, struct weir_error *err);
void session_leave(struct node *node, const struct request *request);

/* `manifest` is NULL unless the request seals. */
int session_commit(struct session_ref *ref, const struct request *request, const struct head *head,
                   const struct manifest *manifest, struct weir_error *err);
int session_resize(struct session_ref *ref, const struct request *request, struct weir_error *err);
int session_drop(struct session_ref *ref, const struct request *request,
                 const struct holding *holdings, struct weir_error *err);

/* Refuses like session_enter. */
int session_remove_file(struct node *node, uint64_t key, struct weir_error *err);

/* The highest role of the other jobs that are alive. Needs the table's lock. */
enum role session_rival_role(struct node *node, struct record *file);

/* Later writes belong to the next round, and none spills. Needs the table's lock. */
void session_end_round(struct node *node, struct record *file, struct record *session);

/* Says that this node is writing to PATH just now. */
void session_note_write(const struct session_ref *ref);

enum sweep {
    SWEEP_AT_START, /* expired files, and what dead jobs have left */
    SWEEP_AT_END,   /* also this job's transient files */
    SWEEP_ALL       /* every file that no job uses, but for unflushed ones */
};

void session_sweep(struct node *node, enum sweep sweep);

#endif
