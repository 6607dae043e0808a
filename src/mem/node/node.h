/* A process's attachment to the store of its node. Thread-safe.
 *
 * Locks on bytes of the table's file tell who is there, and vanish with their holders: one for all
 * attached processes, one for each job, one for each job whose pages a network card may know, and
 * one for each job that has a forked child.
 */
#ifndef WEIR_MEM_NODE_NODE_H
#define WEIR_MEM_NODE_NODE_H

#include <limits.h>

#include "mem/node/arena.h"
#include "mem/node/manifest.h"

struct backing_handle;

struct node_options {
    char folder[PATH_MAX];
    uint64_t job;
    int64_t budget_bytes; /* 0: the default */
    int64_t expiry_ns;
    bool networked;
};

struct node {
    struct node_options options;
    int table_fd;
    int lock_fd;       /* the same file; a forked child closes it */
    int child_fd;      /* likewise, while it forks; the child keeps it up to an exec */
    struct node *next; /* of this process */
    struct table table;
    struct arena *arena;

    pthread_mutex_t handles_mutex;
    struct backing_handle *handles;
};

int node_attach(const struct node_options *options, struct node **out, struct weir_error *err);

/* Gives the pages of free slots back to the system. */
void node_release_pages(struct node *node);

/* Does that too. Accepts NULL. */
void node_detach(struct node *node);

/* Whether no other process is attached. */
bool node_is_alone(const struct node *node);

/* Whether a child of this job lives that has not started another program. */
bool node_has_forked_child(const struct node *node);

bool node_job_is_alive(const struct node *node, uint64_t job);

/* Whether the store has been removed, and so lasts only for those who are attached. */
bool node_is_wiped(const struct node *node);

/* A consistent copy of a file's head. Takes the table's lock, as does the next. */
struct head node_head(const struct node *node, const struct record *file);

/* The caller frees it. */
int node_manifest(const struct node *node, const struct record *file, struct manifest **out,
                  struct weir_error *err);

/* Of a record that has a slot. */
int node_slot_bytes(struct node *node, const struct record *record, char **bytes,
                    struct weir_error *err);

/* What a failure to add a record means. */
int node_fail_table(const struct node *node, struct weir_error *err);

/* What the failure `rc` to load an open file's manifest means: -EIDRM if it is damaged. */
int node_fail_manifest(const struct node *node, int rc, struct weir_error *err);

#endif
