/* Whether one set of times is shorter than another: Welch's interval for their logarithms. */
#ifndef WEIR_LOGS_COMPARE_CONTRAST_H
#define WEIR_LOGS_COMPARE_CONTRAST_H

#include <stdint.h>

enum {
    CONTRAST_FEWEST = 3
};

/* Of observations, each the logarithm of a time. Start from { 0 }. */
struct tally_of_times {
    int64_t count;
    double mean, squares;
    double rounding; /* the sum of the variances that a coarse clock hides */
};

/* `step` is the clock's, as a share of the time. */
void contrast_observe(struct tally_of_times *tally, double log_seconds, double step);

/* Geometric means, and the first over the second with its 95% interval. NaN where the observations
 * are too few. */
struct contrast {
    double seconds[2], speedup, low, high;
};

struct contrast contrast_of(const struct tally_of_times sides[2]);

#endif
