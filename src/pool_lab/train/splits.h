/* Training `ssdkeeper`, on the best static splits of simulated pairs. */
#ifndef WEIR_POOL_SPLITS_H
#define WEIR_POOL_SPLITS_H

#include "pool_lab/train/training.h"

enum {
    SPLITS_EPOCHS = 300
};

/* Trains the model from nothing, on one pair for each iteration but at most 80, and sets its seed
 * and iterations. `losses` gets the mean cross-entropy of the examples as each epoch begins. */
int splits_train(const struct training *training, struct model *model, double losses[SPLITS_EPOCHS],
                 struct weir_error *err);

#endif
