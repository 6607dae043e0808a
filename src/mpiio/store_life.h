/* The collective steps in the life of a file's store. Only here is it known which kinds of store
 * there are. Each returns an MPI error class, on which the ranks agree. */
#ifndef WEIR_MPIIO_STORE_LIFE_H
#define WEIR_MPIIO_STORE_LIFE_H

#include "mpiio/mpi_file.h"

/* Rank 0 decides on the kind. Also readies the shared pointer file and the file pointers. */
int store_open_together(struct mpi_file *file, const char *path, struct weir_error *err);

/* `class` is this rank's outcome so far. */
int store_sync_together(struct mpi_file *file, int class, struct weir_error *err);
int store_close_together(struct mpi_file *file, int class, struct weir_error *err);

/* Local. */
int store_delete(const char *name, const char *path, const struct settings *settings,
                 struct weir_error *err);

#endif
