/* The process's part in the job's memory files, from MPI_Init to MPI_Finalize. */
#ifndef WEIR_MPIIO_RUNTIME_H
#define WEIR_MPIIO_RUNTIME_H

#include "mem/client/mem.h"

/* Whether WEIR_DISABLE leaves every file to the native MPI-IO. */
bool runtime_is_disabled(void);

/* Whether memory files were asked for. If not, the next three must not be called. */
bool runtime_is_wanted(void);

/* Whether the job may get a service thread, and so needs MPI_THREAD_MULTIPLE. */
bool runtime_will_serve(void);

/* Before the MPI starts. */
void runtime_prepare(void);

/* Collective, once the MPI has started with the level `provided`. */
void runtime_start(int provided);

/* Whether a service thread runs in the job. */
bool runtime_spans_nodes(void);

/* Without runtime_start, it has only this node, and refuses all files if the job has others. */
struct cluster *runtime_cluster(void);

/* After MPI_Finalize: ends such a cluster. */
void runtime_end(void);

#endif
