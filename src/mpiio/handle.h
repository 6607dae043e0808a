/* The MPI_File values that programs hold.
 *
 * They cost the MPI neither a descriptor nor a communicator. Each points at bytes that the MPI
 * takes for an invalid file, so a function that Weir does not know fails on it.
 */
#ifndef WEIR_MPIIO_HANDLE_H
#define WEIR_MPIIO_HANDLE_H

#include <mpi.h>
#include <stdbool.h>

struct mpi_file;

enum {
    MOST_HANDLES = 1 << 16
};

/* MPI_FILE_NULL if all are taken. */
MPI_File handle_take(struct mpi_file *file);
/* From now on the handle is ours but closed. */
void handle_disown(MPI_File handle);
void handle_return(MPI_File handle);

/* False if the handle is not ours. If it is ours but closed, *file is NULL. Takes no lock. */
bool handle_find(MPI_File handle, struct mpi_file **file);

/* In this thread, a native handle stands for `handle` until the next call. */
void handle_set_alias(MPI_File alias, MPI_File handle);

/* For Fortran. False if the handle or the number is not ours. */
bool handle_to_number(MPI_File handle, int *number);
bool handle_from_number(int number, MPI_File *handle);

#endif
