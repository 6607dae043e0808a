/* A comparison's results, as a table, as JSON and as a page. */
#ifndef WEIR_TUNE_SIMULATED_RESULTS_H
#define WEIR_TUNE_SIMULATED_RESULTS_H

#include "tune/simulated/compare.h"

void results_print(const struct comparison *comparison, bool json);
int results_write_page(const struct comparison *comparison, const char *path,
                       struct weir_error *err);

/* The row in which Weir has the least, against the default. */
const struct comparison_row *results_worst(const struct comparison *comparison);
double results_over_default(const struct comparison_row *row, enum contender who);

/* Over the best fixed setting. */
double results_geometric_mean(const struct comparison *comparison, enum contender who);

#endif
