/* The plan for a collective call: each rank alone or two-phase I/O, whichever is predicted to end
 * first, and for the latter the aggregators and their chunks. A pure function, so ranks with the
 * same summary make the same plan without a word. */
#ifndef WEIR_ACCESS_PLAN_COLLECTIVE_PLAN_H
#define WEIR_ACCESS_PLAN_COLLECTIVE_PLAN_H

#include "access/plan/domains.h"
#include "access/plan/summary.h"

/* Neither a rank's part of a round nor a message is larger. */
#define LARGEST_SLOT_BYTES (4 * MIB)

/* The same on all ranks. */
struct collective_setting {
    enum direction direction;
    int ranks, nodes, largest_node;
    int stripe_count; /* -1: the file is not striped; 0: not known */

    /* From hints. */
    bool asked_for;
    int aggregators;        /* 0: the planner's choice */
    int writers_per_object; /* likewise */
    bool no_lockahead;
    int64_t chunk_limit_bytes; /* of what an aggregator reads or writes at a time */
};

struct collective_plan {
    bool aggregates;
    const char *why;
    double predicted_ns; /* of the way chosen */

    /* If it aggregates. */
    struct domains domains;
    int64_t slot_bytes; /* of each rank's outbox */
    bool holes;         /* some bytes between the ranks' data are nobody's */
    /* Each aggregator should lock its domain once, and then knows what lies past the end of the
     * file. It fills the holes there that are at most this wide, with no read. 0: it should not. */
    int64_t filled_hole_bytes;
    bool locks_ahead; /* aggregators of several nodes share an object */
    bool overlaps;    /* a thread serves the storage while the next round is exchanged */
};

struct collective_plan plan_collective(const struct collective_setting *setting,
                                       const struct request_summary *summary);

#endif
