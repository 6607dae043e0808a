/* What `weir mem` loads when mpiexec has started it. */
#ifndef WEIR_MEM_MPI_PLUGIN_H
#define WEIR_MEM_MPI_PLUGIN_H

#include "mem/rpc/cluster.h"
#include "settings/settings.h"

struct launched {
    int rank, size;
    /* Collective, and the last call. Until then the rank serves its node. */
    void (*finish)(struct cluster *cluster);
};

/* The plugin's one function. Collective. */
void weir_nodes_start(const struct settings *settings, struct cluster *cluster,
                      struct launched *launched);

#endif
