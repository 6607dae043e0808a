/* Weir's own policy: it proposes one move at a time, and a trial judges it. */
#ifndef WEIR_TUNE_POLICY_STEERING_H
#define WEIR_TUNE_POLICY_STEERING_H

#include "tune/policy/trial.h"

void steering_decide(struct trial *trial, const struct situation *situation,
                     struct decision *decision);

#endif
