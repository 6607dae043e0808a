/* A controller of offers and caps, written by hand.
 *
 * A volume with a latency target offers all its channels, and paces its guests' writes by how much
 * of its allowance of late requests is left. It raises their cap only on evidence that the present
 * one does no harm. A volume without a target harvests, and lends while it is nearly idle. */
#ifndef WEIR_POOL_RULE_H
#define WEIR_POOL_RULE_H

#include "pool/policy/policy.h"

struct policy *rule_create(const struct policy_setup *setup);

#endif
