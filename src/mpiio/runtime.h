/* The process's part in the job's memory files, from MPI_Init to MPI_Finalize. */
#ifndef WEIR_MPIIO_RUNTIME_H
#define WEIR_MPIIO_RUNTIME_H

#include "mem/job/mem.h"

/* The thread level to ask the MPI for, if the program asks for `required`. */
int runtime_thread_level(int required);

/* Collective, once the MPI has started with the level `provided`. */
void runtime_start(int provided);

/* Whether a service thread runs in the job. */
bool runtime_spans_nodes(void);

struct cluster *runtime_cluster(void);

#endif
