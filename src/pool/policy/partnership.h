/* Whether a busy volume without a target goes on trading channels.
 *
 * A trade is even in lanes but need not be in bytes: its data may lie badly, or its partner's
 * channels have other owners. So it keeps account of what it gets and gives while it is busy, and
 * stops for a while if that leaves it below its guarantee. */
#ifndef WEIR_POOL_PARTNERSHIP_H
#define WEIR_POOL_PARTNERSHIP_H

#include "pool/engine/steering.h"

/* Start from { 0 }. */
struct partnership {
    double gain_s;    /* in seconds of its guaranteed bandwidth */
    double barred_s;  /* from trading */
    double parting_s; /* for so long yet, it and its last partner may have data with each other */
};

/* Adds the offer and the priority to the action of a volume that harvests. */
void partnership_decide(struct partnership *partnership, const struct observation *row,
                        struct action *action);

#endif
