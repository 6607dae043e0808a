/* Statistics that a few wild values do not move. All reorder the values, and give NaN for none. */
#ifndef WEIR_LOGS_ANALYSIS_ROBUST_H
#define WEIR_LOGS_ANALYSIS_ROBUST_H

#include <stdint.h>

double robust_median(double *values, int64_t count);

struct robust_spread {
    double median;
    double deviation; /* from the median absolute one; of a normal sample, the standard deviation */
};

/* Also overwrites the values. */
struct robust_spread robust_spread(double *values, int64_t count);

/* Its deviation, widened where the values are too few to be sure of it. */
double robust_wary_deviation(double *values, int64_t count);

/* The factor of a 95% interval, by Student's t with so many degrees of freedom; at least 1. */
double robust_student(int64_t freedom);

#endif
