/* A model's whole training, which can be stopped at any moment and resumed. */
#ifndef WEIR_POOL_COURSE_H
#define WEIR_POOL_COURSE_H

#include "pool_lab/train/training.h"

/* Call it for every wanted model before a fresh start trains the first. It leaves NAME.pending and
 * drops an older NAME.progress, so that resuming takes nothing of an earlier course for its own. */
int course_enrol(enum model_kind kind, const char *folder, struct weir_error *err);

/* Leaves NAME.json in the folder, and an agent's learning curve as NAME.svg. Until then it keeps
 * NAME.progress there. Resuming gives the model that an unbroken course would have. */
int course_run(const struct training *training, enum model_kind kind, const char *folder,
               bool resume, struct weir_error *err);

#endif
