/* A comparison's results, as a table, as JSON and as a page. */
#ifndef WEIR_TUNE_SIMULATED_RESULTS_H
#define WEIR_TUNE_SIMULATED_RESULTS_H

#include "tune/simulated/compare.h"

void results_print(const struct comparison *comparison, bool json);
int results_write_page(const struct comparison *comparison, const char *path,
                       struct weir_error *err);

/* Over the best fixed setting, in the rows with or without swamping. */
double results_geometric_mean(const struct comparison *comparison, enum contender who, bool swamps);

#endif
