/* Weir's own policy: it proposes one move at a time, and the guard judges it. */
#ifndef WEIR_TUNE_POLICY_STEERING_H
#define WEIR_TUNE_POLICY_STEERING_H

#include "tune/policy/guard.h"

void steering_decide(struct guard *guard, const struct situation *situation,
                     struct decision *decision);

#endif
