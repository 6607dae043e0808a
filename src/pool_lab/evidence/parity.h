/* The learned policies against `rule` at equal P99. More utilisation is no win if latency paid for
 * it, so `rule` runs with tighter and looser targets, and is read off between them. */
#ifndef WEIR_POOL_PARITY_H
#define WEIR_POOL_PARITY_H

#include "pool_lab/evidence/study.h"

/* For groups on which the learned policies have run. Adds its sheets to the study's evidence. */
void parity_run(struct study *study, const struct scenes *groups, const char *const *names,
                int count);

#endif
