/* Waiting for what a pool does in the background, with its progress on a terminal. */
#ifndef WEIR_POOL_SERVE_COMPLETION_H
#define WEIR_POOL_SERVE_COMPLETION_H

#include <jansson.h>

#include "pool/live/live.h"

enum background_work {
    WORK_MOVING, /* draining and rebuilding */
    WORK_SCRUBBING,
    WORK_CHANGING, /* one volume's guarantee or copies */
    WORK_CLONING,
    WORK_MERGING /* the layers of removed snapshots */
};

/* `live` is NULL for a pool that is served. `name` is that of the volume that was changed or
 * cloned, or empty. Replaces `*report` as it goes, and keeps it on failure. */
int completion_await(const char *pool, struct live *live, enum background_work work,
                     const char *name, json_t **report, struct weir_error *err);

#endif
