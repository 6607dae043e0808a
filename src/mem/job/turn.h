/* Opening, resizing, syncing and closing a file take turns, by the latch that has its key. The
 * latch's value is the job's record of who has the file open. */
#ifndef WEIR_MEM_JOB_TURN_H
#define WEIR_MEM_JOB_TURN_H

#include "mem/job/cluster.h"

struct turn {
    uint64_t session; /* 0: none, and then all is 0 */
    int32_t readers, writers;
    int32_t flushing; /* a write-back runs in the background */
    int32_t doomed;   /* the last close removes the file */
};

_Static_assert(sizeof(struct turn) <= sizeof(struct latch_value), "it is a latch's value");

static inline int turn_take(struct cluster *cluster, uint64_t key, struct turn *turn,
                            struct weir_error *err)
{
    return cluster_take_latch(cluster, key, turn, sizeof(*turn), err);
}

static inline void turn_give(struct cluster *cluster, uint64_t key, const struct turn *turn)
{
    cluster_give_latch(cluster, key, turn, sizeof(*turn));
}

/* Runs `step` in a turn, and again in another for as long as it says -EAGAIN. */
int turn_run(struct cluster *cluster, uint64_t key,
             int (*step)(struct turn *turn, void *context, struct weir_error *err), void *context,
             struct weir_error *err);

/* Tells the nodes the role that the counts call for; with none, the session ends. */
int turn_settle(struct cluster *cluster, uint64_t key, struct turn *turn, struct weir_error *err);

#endif
