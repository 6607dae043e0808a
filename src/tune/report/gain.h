/* What an experiment shows: the gain of tuning, with a confidence interval. */
#ifndef WEIR_TUNE_REPORT_GAIN_H
#define WEIR_TUNE_REPORT_GAIN_H

#include "tune/report/experiment.h"

/* That all of a report's intervals hold at once. */
#define GAIN_CONFIDENCE 0.95

enum {
    ALL_WORK = WORK_KINDS
};

enum verdict {
    VERDICT_TOO_FEW,
    VERDICT_UNCLEAR,
    VERDICT_GAIN,
    VERDICT_LOSS,
    VERDICTS
};

/* Ratios of tuned to untuned. The ends of the interval are NaN if there are too few pairs. */
struct gain {
    int series, kind;
    int64_t pairs;
    double seconds; /* of I/O, summed over the clients */
    double rate, low, high, latency;
    enum verdict verdict;
};

typedef WEIR_ARRAY(struct gain) gain_list;

/* For each series, a row for each kind of work that it had; before them one for all, if several. */
gain_list gain_estimate(const struct experiment *experiment);

/* How many pairs each of so many rows needs for an interval. */
int gain_pairs_needed(int64_t rows);

struct contrast gain_contrast(const struct pair *pair, int kind);

#endif
