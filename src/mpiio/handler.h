/* Calling a file's error handler. The native MPI-IO keeps the handlers, since those made in Fortran
 * never pass through here. Those made in C get a relay, which does two things that the native
 * MPI-IO's MPI_File_call_errhandler cannot: hand back a code that the handler changed, as ROMIO
 * does, and name MPI_FILE_NULL under Open MPI. */
#ifndef WEIR_MPIIO_HANDLER_H
#define WEIR_MPIIO_HANDLER_H

#include <mpi.h>

/* What to give the native MPI-IO in place of the program's function. */
MPI_File_errhandler_function *handler_relay_for(MPI_File_errhandler_function *function);

/* `handle` may be MPI_FILE_NULL. Returns the code as the handler left it. */
int handler_call(MPI_File handle, int code);

#endif
