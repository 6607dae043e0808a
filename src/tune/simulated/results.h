/* A contest's results, as a table, as JSON and as a page. */
#ifndef WEIR_TUNE_SIMULATED_RESULTS_H
#define WEIR_TUNE_SIMULATED_RESULTS_H

#include "tune/simulated/contest.h"

void results_print(const struct contest *contest, bool json);
int results_write_page(const struct contest *contest, const char *path, struct weir_error *err);

/* Over the best fixed setting, in the heats with or without swamping. */
double results_geometric_mean(const struct contest *contest, enum contender who, bool swamps);

#endif
