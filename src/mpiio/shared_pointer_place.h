/* Where the ranks of a file keep its shared pointer file. */
#ifndef WEIR_MPIIO_SHARED_POINTER_PLACE_H
#define WEIR_MPIIO_SHARED_POINTER_PLACE_H

#include "mpiio/mpi_file.h"

/* Local: the file's own folder, which ranks may reach by different links. The caller frees it. */
int pointer_place_find_folder(const struct mpi_file *file, char **folder, struct weir_error *err);

/* Collective. `folder` is NULL unless the ranks are on several nodes and the file is a plain one.
 */
int pointer_place_settle(struct mpi_file *file, const char *folder, uint64_t token,
                         struct weir_error *err);

#endif
