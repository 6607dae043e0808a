/* How soon an agent copes with a workload unlike those that it was trained on. */
#ifndef WEIR_POOL_COLD_START_H
#define WEIR_POOL_COLD_START_H

#include "pool_lab/evidence/study.h"

/* Adds its sheets to the study's evidence. */
void cold_start_run(struct study *study);

#endif
