/* The questions that FleetIO's reviewers asked. docs/pool-evidence.md describes each experiment. */
#ifndef WEIR_POOL_EXPERIMENTS_H
#define WEIR_POOL_EXPERIMENTS_H

#include "pool_lab/evidence/study.h"

enum {
    EXPERIMENTS = 7
};

/* NULL-terminated. */
extern const char *const experiment_names[EXPERIMENTS + 1];

/* Adds its sheets to the study's evidence. */
void experiment_run(struct study *study, int index);

#endif
