/* Reads and writes: every form of MPI_File_read and MPI_File_write is one struct call. */
#ifndef WEIR_MPIIO_CALL_H
#define WEIR_MPIIO_CALL_H

#include "mpiio/mpi_file.h"

enum positioning {
    AT_OFFSET,
    AT_POINTER,
    AT_SHARED_POINTER,
    IN_RANK_ORDER
};

struct call {
    enum direction direction;
    enum positioning positioning;
    bool collective;
    int64_t offset;
    void *buffer;
    int64_t count;
    MPI_Datatype type;
};

/* `done_bytes` counts bytes of memory. */
int call_blocking(struct mpi_file *file, const struct call *call, int64_t *done_bytes,
                  struct weir_error *err);

/* A collective write is aggregated only if all ranks start it at about the same time. */
int call_nonblocking(struct mpi_file *file, const struct call *call, MPI_Request *request,
                     struct weir_error *err);

/* All the work is done in the first half. Only direction and positioning count in the second. */
int call_split_begin(struct mpi_file *file, const struct call *call, struct weir_error *err);
int call_split_end(struct mpi_file *file, const struct call *call, int64_t *done_bytes,
                   struct weir_error *err);

#endif
