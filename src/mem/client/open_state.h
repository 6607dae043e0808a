/* Opening, resizing, syncing and closing a file take turns, by the latch that has its key. The
 * latch's value is the job's record of who has the file open. */
#ifndef WEIR_MEM_CLIENT_OPEN_STATE_H
#define WEIR_MEM_CLIENT_OPEN_STATE_H

#include "mem/rpc/cluster.h"

struct open_state {
    uint64_t session; /* 0: none, and then all is 0 */
    int32_t readers, writers;
    int32_t flushing;        /* a write-back runs in the background */
    int32_t delete_on_close; /* the last close removes the file */
};

_Static_assert(sizeof(struct open_state) <= sizeof(struct latch_value), "it is a latch's value");

static inline int open_state_take(struct cluster *cluster, uint64_t key, struct open_state *opens,
                                  struct weir_error *err)
{
    return cluster_take_latch(cluster, key, opens, sizeof(*opens), err);
}

static inline void open_state_give(struct cluster *cluster, uint64_t key,
                                   const struct open_state *opens)
{
    cluster_give_latch(cluster, key, opens, sizeof(*opens));
}

/* Runs `step` under the latch, and again for as long as it says -EAGAIN. */
int open_state_run(struct cluster *cluster, uint64_t key,
                   int (*step)(struct open_state *opens, void *context, struct weir_error *err),
                   void *context, struct weir_error *err);

/* Tells the nodes the role that the counts call for; with none, the session ends. */
int open_state_settle(struct cluster *cluster, uint64_t key, struct open_state *opens,
                      struct weir_error *err);

#endif
