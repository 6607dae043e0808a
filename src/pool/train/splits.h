/* Training `ssdkeeper`, on the best static splits of simulated pairs. */
#ifndef WEIR_POOL_SPLITS_H
#define WEIR_POOL_SPLITS_H

#include "pool/train/training.h"

/* Trains the model from nothing, on one pair for each iteration but at most 80, and sets its seed
 * and iterations. */
int splits_train(const struct training *training, struct model *model, struct weir_error *err);

#endif
