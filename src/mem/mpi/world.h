/* The nodes of MPI_COMM_WORLD as a cluster. Built once for each ABI. */
#ifndef WEIR_MEM_MPI_WORLD_H
#define WEIR_MEM_MPI_WORLD_H

#include "mem/rpc/cluster.h"
#include "settings/settings.h"

/* Before MPI_Init: whether the job may have several nodes, and so need MPI_THREAD_MULTIPLE. */
bool world_may_span_nodes(const struct settings *settings);

/* Collective, straight after MPI_Init. If the nodes cannot serve each other, the cluster refuses
 * every file, and says why. `threaded` is whether this rank has MPI_THREAD_MULTIPLE, and
 * `interposed` whether Weir sees its POSIX calls. */
void world_start(const struct settings *settings, bool threaded, bool interposed,
                 struct cluster *cluster);

/* Collective: waits, without using the processor, until all ranks are through with their files.
 * Returns false if a write-back of this rank's has failed. */
bool world_stop(struct cluster *cluster);

#endif
