/* A volume's account with the others: the wear that guests cause it, and the credit that it earns
 * by lending. */
#ifndef WEIR_POOL_LEDGER_H
#define WEIR_POOL_LEDGER_H

#include "pool/engine/steering.h"

/* Start from { 0 }. */
struct ledger {
    double worn_s; /* guests' erases that the budget has not yet covered, in seconds of it */
    double lent_bytes, borrowed_bytes; /* lately */
};

/* `wear_budget` is what guests may write over time, as a share of the volume's guaranteed
 * bandwidth; 0 for an eighth. */
void ledger_update(struct ledger *ledger, const struct observation *row, double wear_budget);

/* Slows the guests once they are half a minute ahead of the budget. */
void ledger_limit_wear(const struct ledger *ledger, const struct observation *row,
                       double wear_budget, struct action *action);

/* From 0 for one that only takes to 1 for one that only gives. Offers earn nothing until they are
 * used, so there is nothing to gain by pretending. */
double ledger_credit(const struct ledger *ledger);

#endif
