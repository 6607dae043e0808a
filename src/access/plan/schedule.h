/* The rounds of two-phase I/O, as one rank follows them. It knows no MPI: the caller finds the
 * least of each vote among the ranks.
 *
 * In a round every aggregator has a current chunk, and a rank hands over as much of its part of
 * each as its slot holds. It then votes, for each aggregator, either that it has more for the
 * current chunk, or for its first chunk after the upcoming one. Empty chunks are thus skipped, and
 * an aggregator knows one chunk ahead what to read.
 */
#ifndef WEIR_ACCESS_PLAN_SCHEDULE_H
#define WEIR_ACCESS_PLAN_SCHEDULE_H

#include "access/plan/domains.h"

/* A chunk, cut to the bytes that some rank wants. */
struct scheduled_chunk {
    int64_t number;
    struct chunk bytes;
};

/* One aggregator's progress, and this rank's part in it. */
struct lane {
    struct scheduled_chunk current, upcoming;
    bool advanced;         /* `current` is new in this round */
    int64_t position, end; /* what is left of this rank's selection in `current` */
    int64_t own_next;      /* this rank's first chunk after `upcoming`, once that was sought */
    int64_t own_votes[2];
};

struct schedule {
    struct domains domains;
    struct selection in_file;
    struct lane *lanes; /* one for each aggregator */
};

enum {
    VOTES_PER_LANE = 2
};

/* `in_file` is ordered, and lies within the domains. False if memory is short. */
bool schedule_init(struct schedule *schedule, const struct domains *domains,
                   const struct selection *in_file);
void schedule_release(struct schedule *schedule);

/* Which rank of a node sends the node's parts to an aggregator. The first ranks aggregate, so the
 * last ones come first. */
static inline int schedule_sender(int aggregator, int node_size)
{
    return node_size - 1 - aggregator % node_size;
}

void schedule_vote(struct schedule *schedule, int64_t *votes);

/* Takes the least votes of all ranks. False if no round follows. */
bool schedule_advance(struct schedule *schedule, const int64_t *votes);

#endif
