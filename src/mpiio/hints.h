/* Between MPI_Info objects and the settings of a file. */
#ifndef WEIR_MPIIO_HINTS_H
#define WEIR_MPIIO_HINTS_H

#include "mpiio/mpi_file.h"

/* The defaults, a hints file and the environment. */
const struct settings *hints_of_process(void);

/* The process's own settings, the profile's for this file, then `info`. `speaks` has this rank warn
 * of bad values. */
void hints_initial(const char *name, MPI_Info info, bool speaks, struct settings *settings);

/* Local. Returns whether anything changed; if so on any rank, all must call hints_share. */
bool hints_update(struct mpi_file *file, MPI_Info info);

/* Collective: brings the ranks into line, and passes the settings on to the store. */
void hints_share(struct mpi_file *file);

/* Local: passes them on again. */
void hints_configure_store(struct mpi_file *file);

/* How many aggregators the hints ask for; 0 if they leave it to the planner. */
int hints_aggregators(const struct mpi_file *file);

/* A new object with the values in use. */
MPI_Info hints_in_use(const struct mpi_file *file);

#endif
