/* A controller of offers and caps, written by hand.
 *
 * A volume that is always busy harvests. Any other lends, up a ladder: first more channels with one
 * borrowed operation on each, then higher caps. It climbs while it has violations to spare, and
 * comes down when it has not. */
#ifndef WEIR_POOL_RULE_H
#define WEIR_POOL_RULE_H

#include "pool/policy/policy.h"

struct policy *rule_create(const struct policy_setup *setup);

#endif
