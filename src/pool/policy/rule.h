/* A controller of offers and caps, written by hand.
 *
 * A volume with a latency target offers all its channels, and paces its guests' writes by how much
 * of its allowance of late requests is left. It raises their cap only on evidence that the present
 * one does no harm, and likewise vacates channels. A volume without a target harvests and trades
 * while it is busy, and lends while it is nearly idle. */
#ifndef WEIR_POOL_RULE_H
#define WEIR_POOL_RULE_H

#include "pool/policy/allowance.h"
#include "pool/policy/partnership.h"
#include "pool/policy/policy.h"
#include "pool/policy/vacancy.h"

#define RULE_WINDOW_NS INT64_C(100000000)

/* What it remembers of a volume. Start from { 0 }. */
struct standing {
    struct allowance allowance;
    struct vacancy vacancy;
    struct partnership partnership;
    double restraint;        /* taken off the most pace */
    int raises;              /* of the guests' cap */
    int64_t unharmed;        /* requests in a row with headroom, beside guests at this cap */
    double barred_s, idle_s; /* from raising it; since its last request */
    bool withdrawn;          /* its offer, until its allowance has recovered */
    double use, hungry_s;
};

void rule_decide(struct standing *standing, const struct observation *row, struct action *action);

struct policy *rule_create(const struct policy_setup *setup);

#endif
