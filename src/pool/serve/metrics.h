/* A text file for the collector of Prometheus's node exporter. */
#ifndef WEIR_POOL_METRICS_H
#define WEIR_POOL_METRICS_H

#include "pool/live/live.h"

/* Refuses a path that holds something else, which a slip of the hand would otherwise replace. */
int metrics_check_path(const char *path, struct weir_error *err);

/* Replaces the file. `pool` labels every sample, so that several servers can share a folder. */
int metrics_save(const char *path, const char *pool, struct live *live, bool up,
                 struct weir_error *err);

#endif
