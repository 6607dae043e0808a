/* Jobs on a simulated cluster. */
#ifndef WEIR_TUNE_SIMULATED_SCENARIO_H
#define WEIR_TUNE_SIMULATED_SCENARIO_H

#include "tune/simulated/application.h"

enum {
    MOST_PHASES = 4,
    MOST_JOBS = 3
};

/* All its clients finish a phase before any starts the next. */
struct job {
    int clients, rounds;
    struct phase phases[MOST_PHASES];
    bool untuned; /* its clients keep the default under every policy */
};

struct scenario {
    char name[32], summary[160];
    struct server_model server;
    int osts, osts_per_client;
    struct setting defaults;
    struct job jobs[MOST_JOBS];
    double clock_error_seconds;
};

/* None is among the runs that the default model learns from. */
extern const struct scenario scenarios[];
extern const int scenario_count;

/* clang-format off */
#define USUAL_DEFAULTS { { 1024, 8, 2000, 1024, 256 } } /* of a large client of today */
#define LUSTRE_2_10_DEFAULTS { { 1024, 8, 32, 64, 64 } }
#define SMALL_RPC_DEFAULTS { { 256, 8, 2000, 1024, 256 } }
/* clang-format on */

#endif
