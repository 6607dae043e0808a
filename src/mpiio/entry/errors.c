/* Error handling (MPI 4.0, 14.7). */
#include <stdio.h>
#include <string.h>

#include "mpiio/entry/entry.h"
#include "mpiio/handler.h"

int PMPI_File_create_errhandler(MPI_File_errhandler_function *file_errhandler_fn,
                                MPI_Errhandler *errhandler)
{
    return native()->File_create_errhandler(handler_relay_for(file_errhandler_fn), errhandler);
}
EXPORT(File_create_errhandler);

int PMPI_Error_string(int errorcode, char *string, int *resultlen)
{
    int rc = native()->Error_string(errorcode, string, resultlen);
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
EXPORT(Error_string);
