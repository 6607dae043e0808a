/* Finding an MPI's library on the machine, for Weir's own programs. Weir's plugins link none, so
 * that each serves any MPI of its ABI. */
#ifndef WEIR_COMMON_MPI_LIBRARY_H
#define WEIR_COMMON_MPI_LIBRARY_H

#include <weir/error.h>

#include "common/abi.h"

/* These give a path that the caller frees, or NULL. First, the one installed with `program`. */
char *mpi_library_beside(const char *program, enum abi abi);
char *mpi_library_in_search_path(enum abi abi);
char *mpi_library_of_system(enum abi abi);

/* For a program that needs MPI only if a launcher started it. Loads the launcher's MPI, and finds
 * `symbol` in FOLDER/libweir-STEM-ABI.so. *function is NULL if this process was started alone. */
int mpi_library_load_plugin(const char *folder, const char *stem, const char *symbol,
                            void **function, struct weir_error *err);

/* For a process that was launched with others, and finds itself alone in MPI_COMM_WORLD. */
int mpi_library_fail_alone(struct weir_error *err);

#endif
