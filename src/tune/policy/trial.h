/* Checks each change against what follows, undoes it unless it paid, and says when the next may
 * start. docs/tune-method.md gives the reasons. */
#ifndef WEIR_TUNE_POLICY_TRIAL_H
#define WEIR_TUNE_POLICY_TRIAL_H

#include "tune/policy/congestion.h"
#include "tune/policy/measurement.h"

enum move {
    MOVE_MORE_RPCS,
    MOVE_FEWER_RPCS,
    MOVE_BACK_OFF,
    MOVE_MORE_CACHE,
    MOVE_RESIZE,
    MOVE_EXPLORE,
    MOVE_STAT_AHEAD,
    MOVE_READ_WHOLE,
    MOVE_READ_LESS, /* takes back the one before */
    MOVES
};

enum trial_stage {
    TRIAL_WATCHING,
    TRIAL_TRYING,
    TRIAL_CONTROLLING /* the old setting is measured again */
};

/* Start from { 0 }. */
struct trial {
    enum trial_stage stage;
    enum move move;
    struct setting old, tried;
    struct measurement measurement;
    struct traffic before, during; /* while it watches: the last whole window, and the next */
    struct rest {
        int failures;
        int64_t until_tick;
    } rests[MOVES];
    int interruptions; /* of trials in a row, by a new phase */
    int64_t restless_until_tick;
    struct congestion congestion;
    double slowest_seconds;   /* of the baselines under the current setting */
    double given_way_seconds; /* the latency after it last gave way to others; 0 if it has not */
    bool fewer_may_gain;      /* more RPCs in flight have lowered the throughput */
};

/* Takes every busy interval. */
void trial_advance(struct trial *trial, const struct situation *situation,
                   struct decision *decision);

/* The latest traffic under the current setting. NULL during a trial, or if there is too little. */
const struct traffic *trial_baseline(const struct trial *trial);

bool trial_allows(const struct trial *trial, const struct situation *situation, enum move move);
void trial_begin(struct trial *trial, const struct situation *situation, enum move move,
                 const struct setting *setting);

#endif
