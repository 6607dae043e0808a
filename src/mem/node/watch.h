/* The files that a job's POSIX calls must mind, as each of its nodes knows them. They are children
 * of the job's record, so a call that has nothing to mind costs one load. */
#ifndef WEIR_MEM_NODE_WATCH_H
#define WEIR_MEM_NODE_WATCH_H

#include "mem/node/node.h"

/* Makes the job's record, without which nothing is watched. NULL if the table cannot grow. */
const struct record *watch_begin(struct node *node);

/* After any change to a file's head or sessions. This one needs the table's lock. */
void watch_update(struct node *node, const struct record *file);

struct watch {
    uint64_t key;
    struct watch_record record;
    bool touched; /* this node has bytes of it that are not sealed */
};

/* That of `key`, or the next after it; of that inode, unless it is 0. False if there is none. */
bool watch_copy(struct node *node, struct watch *watch);
bool watch_copy_next(struct node *node, uint64_t inode, struct watch *watch);

static inline enum watch_state watch_state_of(struct node *node, uint64_t key)
{
    struct watch watch = { .key = key };

    return watch_copy(node, &watch) ? watch.record.state : WATCH_NONE;
}

/* Returns what `served` will reach once an open file has been synced; 0 if it is not open. */
uint32_t watch_request_sync(struct node *node, uint64_t key);

/* As a pair. False if there are no requests, or another process is at them. */
bool watch_take_requests(struct node *node, uint64_t key, struct watch_record *asked,
                         uint32_t *round);
void watch_answer(struct node *node, uint64_t key, const struct watch_record *asked, bool failed);

#endif
