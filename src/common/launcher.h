/* For a program that needs MPI only if mpiexec started it, and then loads it as a plugin. */
#ifndef WEIR_COMMON_LAUNCHER_H
#define WEIR_COMMON_LAUNCHER_H

#include <weir/error.h>

/* "mpich" or "openmpi" if that MPI's own mpiexec started this process with others; else NULL. */
const char *weir_launcher_abi(void);

/* Finds `symbol` in FOLDER/libweir-STEM-ABI.so, for the ABI of the launcher. *function is NULL if
 * this process was started alone. */
int weir_launcher_load(const char *folder, const char *stem, const char *symbol, void **function,
                       struct weir_error *err);

/* For a process that was launched with others, and finds itself alone in MPI_COMM_WORLD. */
int weir_launcher_fail_alone(struct weir_error *err);

#endif
