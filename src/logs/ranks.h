/* The processes that mpiexec started together. MPI is loaded only then, as a plugin for its ABI. */
#ifndef WEIR_LOGS_RANKS_H
#define WEIR_LOGS_RANKS_H

#include <stdint.h>

#include <weir/error.h>

struct ranks {
    int rank, size;
    int node_size;
    /* Collective: each value becomes its sum over the ranks. */
    void (*add_up)(int64_t *values, int count);
    /* Collective, and the last call. */
    void (*finish)(void);
};

extern const struct ranks ranks_alone;

/* Without a launcher there is one rank. `folder` holds the plugins. */
int ranks_join(const char *folder, struct ranks *ranks, struct weir_error *err);

/* The plugin's one function. */
void weir_ranks_start(struct ranks *ranks);

#endif
