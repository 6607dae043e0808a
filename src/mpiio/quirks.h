/* Where implementations and releases of one ABI differ. The library that is loaded decides, not the
 * mpi.h of the build, so each function here is looked up at run time. */
#ifndef WEIR_MPIIO_QUIRKS_H
#define WEIR_MPIIO_QUIRKS_H

#include <mpi.h>
#include <stdbool.h>

#include "mpiio/symbols.h"

/* Open MPI refuses MPI_File_call_errhandler on MPI_FILE_NULL. Any MPI may have the standard ABI. */
#if defined(OPEN_MPI) || defined(MPI_ABI_VERSION)
#define QUIRK_CALLS_HANDLER_OF_NULL false
#else
#define QUIRK_CALLS_HANDLER_OF_NULL true
#endif

/* Memory full of this is an invalid file to the MPI: a closed one to Open MPI, and to ROMIO one
 * with a wrong cookie and no error handler. */
#ifdef OPEN_MPI
#define QUIRK_INVALID_FILE_BYTE 0xff
#else
#define QUIRK_INVALID_FILE_BYTE 0
#endif

/* Each is NULL where the MPI lacks it. */
struct quirks {
    /* MPI 4. There the older forms fail on a type that a large-count constructor made. */
    int (*type_get_envelope_c)(MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *,
                               int *);
    int (*type_get_contents_c)(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int *,
                               MPI_Aint *, MPI_Count *, MPI_Datatype *);
};

const struct quirks *quirks(void);

/* Whether a buffer may lie in a GPU. Only while MPI is running. */
bool quirks_gpu_aware(void);

/* Before MPI_Init: has the MPI choose an MPI-IO of its own that bears a second thread's calls. */
void quirks_prefer_thread_safe_io(void);

/* The function of that MPI-IO which does the work of `symbol`. */
enum symbol quirks_native_symbol(enum symbol symbol);

/* Whether the MPI has a driver of its own for DAOS. */
bool quirks_has_daos(void);

#endif
