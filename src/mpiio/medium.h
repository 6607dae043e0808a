/* Where an open file's bytes are: in a file system, or in the memory of the job's nodes. Calls are
 * local unless they say otherwise, and return an MPI error class. */
#ifndef WEIR_MPIIO_MEDIUM_H
#define WEIR_MPIIO_MEDIUM_H

#include "common/shallow.h"
#include "mem/job/mem.h"
#include "mpiio/error.h"
#include "mpiio/mpi_file.h"

/* Collective. Rank 0 decides on the medium. Also readies the shared pointer file and the file
 * pointers. */
int medium_open(struct mpi_file *file, const char *path, struct weir_error *err);

/* Collective. `class` is this rank's outcome so far. */
int medium_close(struct mpi_file *file, int class, struct weir_error *err);

/* Lets go of whatever is still open. */
void medium_abandon(struct mpi_file *file);

/* Collective. */
int medium_sync(struct mpi_file *file, int class, struct weir_error *err);

int medium_delete(const char *name, const char *path, const struct settings *settings,
                  struct weir_error *err);

struct filesystem medium_traits(const struct mpi_file *file);

WEIR_SHALLOW int medium_transfer(struct mpi_file *file, const struct transfer *transfer,
                                 struct report *report, struct weir_error *err)
{
    struct weir_outcome outcome;

    if (file->memory) {
        report->method = METHOD_MEMORY;
        report->why = "a memory file";
        return error_class(mem_transfer(file->memory, transfer, &report->done_bytes, err));
    }
    int rc = file_transfer(file->data, transfer, &outcome, err);

    report->done_bytes = outcome.done_bytes;
    report->method = outcome.method;
    report->why = outcome.why;
    return error_class(rc);
}

int medium_get_size(struct mpi_file *file, int64_t *size, struct weir_error *err);
int medium_set_size(struct mpi_file *file, int64_t size, struct weir_error *err);
int medium_preallocate(struct mpi_file *file, int64_t size, struct weir_error *err);

/* Like file_advise, which a memory file has no use for. */
void medium_advise(struct mpi_file *file, enum write_advice advice);

/* Says that this process's calls of PnetCDF pass through entry/pnetcdf.c. */
void medium_note_pnetcdf_wrapped(void);

#endif
