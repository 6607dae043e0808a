/* How well a model predicts samples. */
#ifndef WEIR_TUNE_LEARN_SCORE_H
#define WEIR_TUNE_LEARN_SCORE_H

#include "document/document.h"
#include "tune/samples.h"

enum {
    CALIBRATION_BINS = 10
};

/* What the samples cannot tell is NaN. */
struct score {
    int64_t samples, gains;
    double precision, recall; /* at the threshold */
    double auc, log_loss;
    double calibration_error; /* the mean distance between a bin's two figures */
    struct calibration_bin {
        int64_t samples;
        double predicted, observed;
    } bins[CALIBRATION_BINS];
};

/* `way` may be WAYS, for both. */
struct score score_of(const struct model *model, const sample_list *samples, enum way way,
                      bool held_out_only);

/* For each direction and both, on the held-out runs and on all. */
json_t *score_describe(const struct model *model, const sample_list *samples);
void score_print(const struct model *model, const sample_list *samples);

#endif
