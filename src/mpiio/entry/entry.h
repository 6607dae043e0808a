/* What the exported functions share. The loader sends both MPI_x and PMPI_x to PMPI_x here. */
#ifndef WEIR_MPIIO_ENTRY_ENTRY_H
#define WEIR_MPIIO_ENTRY_ENTRY_H

#include "mpiio/error.h"
#include "mpiio/handle.h"
#include "mpiio/handler.h"
#include "mpiio/mpi_file.h"
#include "mpiio/native.h"
#include "mpiio/order.h"

#define ENTRY_TARGET(file)                                                                         \
    (&(struct handler_target){ (file)->handle, (file)->handler, (file)->team->self })

/* Declares `file` and `err`, or returns what the native MPI-IO makes of a handle that is not ours.
 */
#define FILE_OR_NATIVE(handle, name, ...)                                                          \
    struct mpi_file *file;                                                                         \
    struct weir_error err;                                                                         \
    if (!handle_find(handle, &file) && (handle) != MPI_FILE_NULL)                                  \
        return order_release(), order_acquire(NATIVE(name)(__VA_ARGS__));                          \
    if (!file)                                                                                     \
    return error_raise(NULL, NULL, weir_fail(&err, MPI_ERR_FILE, "the file is not open"), &err)

static inline int entry_result(const struct mpi_file *file, int class, const struct weir_error *err)
{
    return class == MPI_SUCCESS ? class : error_raise(ENTRY_TARGET(file), file->name, class, err);
}

/* Returns an error unless `result` can take one. */
#define NEED(result)                                                                               \
    if (!(result))                                                                                 \
    return entry_result(file, weir_fail(&err, MPI_ERR_ARG, #result " is null"), &err)

#endif
