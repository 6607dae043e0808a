/* The suite under every policy, and how that compares with the goals. */
#ifndef WEIR_POOL_EVALUATION_H
#define WEIR_POOL_EVALUATION_H

#include "pool_lab/evidence/study.h"

/* Adds its sheets to the study's evidence. */
void evaluation_run(struct study *study);

#endif
