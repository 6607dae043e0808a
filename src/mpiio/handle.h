/* The MPI_File values that programs hold.
 *
 * Each is a real handle of the native MPI-IO, /dev/null opened on MPI_COMM_SELF. The native MPI-IO
 * thereby keeps the error handlers and the Fortran handles, which cannot be done from outside: a
 * handler made in Fortran never passes through C. Handles are pooled, since the native MPI-IO's
 * open can take milliseconds.
 */
#ifndef WEIR_MPIIO_HANDLE_H
#define WEIR_MPIIO_HANDLE_H

#include <mpi.h>
#include <stdbool.h>

struct mpi_file;

/* A handle for `file`, with the error handler of MPI_FILE_NULL. MPI_FILE_NULL if there is none. */
MPI_File handle_take(struct mpi_file *file);
/* From now on the handle is ours but closed. It keeps its error handler. */
void handle_disown(MPI_File handle);
void handle_return(MPI_File handle);

/* False if the handle is not ours. If it is ours but closed, *file is NULL. Takes no lock. */
bool handle_find(MPI_File handle, struct mpi_file **file);

#endif
