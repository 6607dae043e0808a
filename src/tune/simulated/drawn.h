/* Servers and scenarios drawn at random, on which no threshold was chosen. */
#ifndef WEIR_TUNE_SIMULATED_DRAWN_H
#define WEIR_TUNE_SIMULATED_DRAWN_H

#include "tune/simulated/scenario.h"

/* From flash next door to disks across an ocean; some shared with others. */
struct server_model drawn_server(struct random_stream *random, double most_mb_per_s);

/* Each seed and number gives another. */
struct scenario drawn_scenario(int64_t seed, int number);

#endif
