/* A timeline on a page: ranks, phases and stragglers, offsets, and the load on the OSTs. */
#ifndef WEIR_LOGS_EXPLAIN_FIGURES_H
#define WEIR_LOGS_EXPLAIN_FIGURES_H

#include <stdio.h>

#include "logs/read/timeline.h"

/* `runs` is how many logs it should have had. */
void figures_put(FILE *out, struct timeline *timeline, int64_t runs, int64_t slow_target);

#endif
