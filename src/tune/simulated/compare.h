/* The policies against fixed settings, scenario by scenario. */
#ifndef WEIR_TUNE_SIMULATED_COMPARE_H
#define WEIR_TUNE_SIMULATED_COMPARE_H

#include "tune/simulated/cluster.h"

enum contender {
    CONTENDER_DEFAULT,
    CONTENDER_FIXED_32,
    CONTENDER_BEST_STATIC,
    CONTENDER_DIAL,
    CONTENDER_WEIR,
    CONTENDERS
};

extern const char *const contender_names[CONTENDERS];

/* Over one second. The settings are means over the OSCs that had RPCs in flight, or NaN. The cache
 * is the dirty limit or, for reads, a file's readahead. */
struct moment {
    double rate, in_flight, rpc_bytes, cache_bytes;
};

struct outcome {
    double rate, latency_seconds, fairness, io_seconds;
    WEIR_ARRAY(struct moment) moments;
};

struct comparison_row {
    struct scenario scenario;
    struct outcome outcomes[CONTENDERS];
    struct setting best;
};

struct comparison {
    struct tuner_config config;
    const struct model *model;
    WEIR_ARRAY(struct comparison_row) rows;
};

void compare_run(struct comparison *comparison, int threads);
void compare_release(struct comparison *comparison);

#endif
