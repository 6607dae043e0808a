/* What started this process: mpiexec, srun or their like. */
#ifndef WEIR_COMMON_LAUNCHER_H
#define WEIR_COMMON_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

#include "common/abi.h"

/* Whether this variable of a launcher's gives more than one rank. */
bool weir_launcher_counts_several(const char *variable);

/* The ABI of the MPI whose own mpiexec started this process with others; else ABI_NONE. */
enum abi weir_launcher_abi(void);

/* The variable that holds this process's rank; NULL outside a job. */
const char *weir_launcher_rank_variable(void);

/* The process that started all the job's ranks on this node; 0 if there is none to be seen. */
int weir_launcher_process(void);

/* The same for all those ranks and for no other job's, without a message; 0 if it is not known. */
uint64_t weir_launcher_key(void);

#endif
