/* Reading whatever a store lacks of some inputs into it. */
#ifndef WEIR_LOGS_COLLECT_H
#define WEIR_LOGS_COLLECT_H

#include "logs/ranks.h"
#include "logs/store/store.h"

struct collect_outcome {
    int64_t read;          /* inputs, on all ranks */
    int64_t known_sources; /* files that were there already */
};

/* Collective. Rank 0 leaves runs.parquet complete. */
int collect(struct store *store, char *const *paths, int path_count, int threads,
            const struct ranks *ranks, struct collect_outcome *outcome, struct weir_error *err);

#endif
