/* Error handling (MPI 4.0, 14.7). */
#include <stdio.h>
#include <string.h>

#include "mpiio/entry/entry.h"

int PMPI_File_create_errhandler(MPI_File_errhandler_function *file_errhandler_fn,
                                MPI_Errhandler *errhandler)
{
    MPI_File_errhandler_function *relay = handler_relay_for(file_errhandler_fn, false);
    int rc = NATIVE(File_create_errhandler)(relay, errhandler);

    if (rc == MPI_SUCCESS)
        handler_note_made(relay, *errhandler);
    return rc;
}

/* These bindings do not pass through the C function. Open MPI's mpi_f08 calls the second. */
#define DEFINE_FORTRAN_CREATE(name)                                                                \
    void name(MPI_File_errhandler_function *function, int *errhandler, int *ierror)                \
    {                                                                                              \
        MPI_File_errhandler_function *relay = handler_relay_for(function, true);                   \
                                                                                                   \
        ((__typeof__(name) *)native_function(SYMBOL_##name))(relay, errhandler, ierror);           \
        handler_note_made(relay, MPI_Errhandler_f2c(*errhandler));                                 \
    }

DEFINE_FORTRAN_CREATE(mpi_file_create_errhandler_)
DEFINE_FORTRAN_CREATE(ompi_file_create_errhandler_f)

int PMPI_File_set_errhandler(MPI_File fh, MPI_Errhandler errhandler)
{
    if (fh == MPI_FILE_NULL)
        return handler_set_default(errhandler);
    FILE_OR_NATIVE(fh, File_set_errhandler, fh, errhandler);
    MPI_Errhandler before = file->handler;

    if (errhandler == MPI_ERRHANDLER_NULL ||
        handler_copy(errhandler, &file->handler) != MPI_SUCCESS)
        return entry_result(file, weir_fail(&err, MPI_ERR_ARG, "not an error handler for files"),
                            &err);
    return MPI_Errhandler_free(&before);
}

int PMPI_File_get_errhandler(MPI_File fh, MPI_Errhandler *errhandler)
{
    if (fh == MPI_FILE_NULL)
        return handler_get_default(errhandler);
    FILE_OR_NATIVE(fh, File_get_errhandler, fh, errhandler);
    NEED(errhandler);
    return handler_copy(file->handler, errhandler);
}

int PMPI_File_call_errhandler(MPI_File fh, int errorcode)
{
    if (fh == MPI_FILE_NULL)
        return NATIVE(File_call_errhandler)(fh, errorcode);
    FILE_OR_NATIVE(fh, File_call_errhandler, fh, errorcode);
    handler_call(ENTRY_TARGET(file), errorcode);
    return MPI_SUCCESS;
}

int PMPI_Error_string(int errorcode, char *string, int *resultlen)
{
    int rc = NATIVE(Error_string)(errorcode, string, resultlen);
    const char *sentence = error_last_sentence(errorcode);

    if (rc == MPI_SUCCESS && sentence) {
        size_t length = strlen(string);

        while (length > 0 && string[length - 1] == ' ')
            length--;
        snprintf(string + length, MPI_MAX_ERROR_STRING - length, " (weir: %s)", sentence);
        *resultlen = (int)strlen(string);
    }
    return rc;
}
