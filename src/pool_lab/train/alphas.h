/* FleetIO's tuning of the reward for each kind of workload (its section 3.4). */
#ifndef WEIR_POOL_ALPHAS_H
#define WEIR_POOL_ALPHAS_H

#include "pool_lab/train/training.h"

/* Fits the model's clusters, and gives them all the common alpha. */
void alphas_begin(const struct training *training, struct model *model);

/* For each cluster, bisects for the least alpha, and so the most bandwidth, at which a copy of the
 * model that is fine-tuned on its central workload is late on at most 5% of requests. */
int alphas_tune(const struct training *training, struct model *model, struct weir_error *err);

#endif
