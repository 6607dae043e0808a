/* From the catalog to a pool that can serve. A segment is in use if a volume's map or log names
 * it; nothing else about space is stored, so nothing else can be out of step. */
#ifndef WEIR_POOL_RECOVERY_H
#define WEIR_POOL_RECOVERY_H

#include "pool/engine/core/state.h"

/* A crash in here is harmless: it only evens out the ends of logs, and saves the catalog. */
int recovery_run(struct engine *engine, const int worse_copy[POOL_CHANNELS],
                 struct weir_error *err);

#endif
