/* Training, and the rule by which one model replaces another. */
#ifndef WEIR_TUNE_LEARN_TRAIN_H
#define WEIR_TUNE_LEARN_TRAIN_H

#include "tune/samples.h"

/* Log losses are of the held-out runs, and NaN where there is none. */
struct training {
    struct training_way {
        int64_t taught, held_out;
        double old_loss, new_loss;
        bool replaced;
    } ways[WAYS];
};

/* Replaces each direction's forest if a new one is better. A forest that is empty is replaced by
 * any, and fails without enough samples. */
int train_model(struct model *model, const sample_list *samples, struct training *training,
                struct weir_error *err);

#endif
