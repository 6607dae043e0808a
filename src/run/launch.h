/* Choosing the library that puts Weir under a program, and arranging for it to be loaded. */
#ifndef WEIR_RUN_LAUNCH_H
#define WEIR_RUN_LAUNCH_H

#include "common/abi.h"
#include "run/program.h"

/* The library in `folder` for an ABI; for ABI_NONE, the one that assumes none. */
int launch_find_library(const char *folder, enum abi abi, char path[PATH_MAX],
                        struct weir_error *err);

/* Edits the environment that `program` will inherit. `wanted` is the user's word on its MPI, or
 * ABI_NONE. If Weir cannot serve the program, warns and succeeds, unless Weir is required. */
int launch_prepare(const struct program *program, enum abi wanted, const char *folder,
                   struct weir_error *err);

#endif
