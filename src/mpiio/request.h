/* A request: a call whose arguments are checked, and whose bytes are placed on both sides. */
#ifndef WEIR_MPIIO_REQUEST_H
#define WEIR_MPIIO_REQUEST_H

#include "mpiio/call.h"

/* Points into itself, so it must not be moved. With a data representation the two selections of
 * the transfer can differ in size. */
struct file_request {
    struct call call;
    struct transfer transfer;
    struct weir_layout *item; /* borrowed from the datatype */
    struct weir_layout items, tiles;
    bool may_buffer;
};

/* Moves the file pointer, if the call uses one. After a failure the transfer is empty. */
int request_prepare(struct mpi_file *file, const struct call *call, struct file_request *io,
                    struct weir_error *err);

/* `class` is this rank's outcome so far: in a collective call it must take part all the same. */
int request_execute(struct mpi_file *file, const struct file_request *io, int class,
                    int64_t *done_bytes, struct weir_error *err);

/* Through the file itself: another rank can tell that the call was made. */
static inline bool request_orders_ranks(const struct mpi_file *file, const struct call *call)
{
    return file->atomic || call->positioning >= AT_SHARED_POINTER;
}

static inline bool request_needs_stage(const struct mpi_file *file)
{
    return file->view.datarep || file->stages_device;
}

#endif
