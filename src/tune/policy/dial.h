/* DIAL (Rashid et al., CCGrid 2025). The candidates and the score are our own choices. */
#ifndef WEIR_TUNE_POLICY_DIAL_H
#define WEIR_TUNE_POLICY_DIAL_H

#include "tune/policy/situation.h"

enum {
    MOST_CANDIDATES = 16 * 10
};

struct candidates {
    struct candidate {
        struct setting setting;
        double probability;
    } at[MOST_CANDIDATES];
    int count;
};

/* Powers of two of both RPC knobs, and the bounds themselves. */
void dial_list(const struct situation *situation, struct candidates *candidates);
void dial_predict(const struct situation *situation, struct candidates *candidates);

/* The best score among those above the threshold; NULL if there is none. */
const struct candidate *dial_choose(const struct candidates *candidates, enum way way);

void dial_decide(const struct situation *situation, struct decision *decision);

#endif
