/* Trades: loans that two volumes make to each other, lane for lane.
 *
 * Bursty tenants are seldom busy at the same time, so both gain. A volume trades as much as it can
 * with one partner: a request is as slow as its busiest channel, and every further partner makes it
 * less likely that all of them are quiet. */
#ifndef WEIR_POOL_TRADE_H
#define WEIR_POOL_TRADE_H

#include "pool/engine/core/state.h"

/* Whether the guest's loan is one half of a trade. */
static inline bool trade_holds(const struct lane *guest)
{
    return guest->lender && guest->lender->volume->action.trade;
}

/* Matches the offered lanes of those that trade. Afterwards none of them is still on offer. */
void trade_run(struct engine *engine);

#endif
