/* Error handlers. Only the MPI can count references to one and call it in its language. So it is
 * called on a native handle that is opened for the purpose. A relay shows it the program's own
 * handle instead, and hands back a code that it has changed, as ROMIO does. */
#ifndef WEIR_MPIIO_HANDLER_H
#define WEIR_MPIIO_HANDLER_H

#include <mpi.h>
#include <stdbool.h>

/* What to give the native MPI-IO in place of the program's function. */
MPI_File_errhandler_function *handler_relay_for(MPI_File_errhandler_function *function,
                                                bool fortran);

/* Notes what the MPI has made of it, so that it can be called where no native handle can be had. */
void handler_note_made(MPI_File_errhandler_function *relay, MPI_Errhandler handler);

/* That of MPI_FILE_NULL. The reference that the first gives is for MPI_Errhandler_free. */
int handler_get_default(MPI_Errhandler *handler);
int handler_set_default(MPI_Errhandler handler);

/* One more reference. If `handler` is none for files, the MPI raises an error, which is returned.
 */
int handler_copy(MPI_Errhandler handler, MPI_Errhandler *copy);

/* Whom an error is raised on. */
struct handler_target {
    MPI_File handle;
    MPI_Errhandler handler;
    MPI_Comm self; /* of this process alone; MPI_COMM_NULL if there is none */
};

/* Returns the code as the handler left it. */
int handler_call(const struct handler_target *target, int code);

#endif
