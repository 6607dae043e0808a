/* Checks each change against what follows, undoes it unless it paid, and says when the next may
 * start. docs/tune-method.md gives the reasons. */
#ifndef WEIR_TUNE_POLICY_GUARD_H
#define WEIR_TUNE_POLICY_GUARD_H

#include "tune/policy/congestion.h"
#include "tune/policy/trial.h"

enum move {
    MOVE_MORE_RPCS,
    MOVE_FEWER_RPCS,
    MOVE_BACK_OFF,
    MOVE_MORE_CACHE,
    MOVE_RESIZE,
    MOVE_EXPLORE,
    MOVES
};

enum guard_stage {
    GUARD_WATCHING,
    GUARD_TRYING,
    GUARD_CONTROLLING /* the old setting is measured again */
};

/* Start from { 0 }. */
struct guard {
    enum guard_stage stage;
    enum move move;
    struct setting old, tried;
    struct trial trial;
    struct traffic before, during; /* while it watches: the last whole window, and the next */
    struct rest {
        int failures;
        int64_t until_tick;
    } rests[MOVES];
    int interruptions; /* of trials in a row, by a new phase */
    int64_t restless_until_tick;
    struct congestion congestion;
    double unrelieved_seconds; /* the latency that backing off has failed to shorten, or 0 */
    bool has_given_way;        /* to others on a slow server */
    bool others_follow;        /* backing off has shortened the queue */
    bool fewer_may_gain;       /* more RPCs in flight have lowered the throughput */
};

/* Takes every busy interval. */
void guard_advance(struct guard *guard, const struct situation *situation,
                   struct decision *decision);

/* The latest traffic under the current setting. NULL during a trial, or if there is too little. */
const struct traffic *guard_baseline(const struct guard *guard);

bool guard_allows(const struct guard *guard, const struct situation *situation, enum move move);
void guard_begin(struct guard *guard, const struct situation *situation, enum move move,
                 const struct setting *setting);

#endif
