/* Within src/mpiio, functions return an MPI error class and write the sentence that goes with it.
 *
 * Programs get the bare class: under Open MPI they compare codes with classes, and MPICH 4.0
 * garbles the text of an added code. MPI_Error_string supplies the sentence instead.
 */
#ifndef WEIR_MPIIO_ERROR_H
#define WEIR_MPIIO_ERROR_H

#include <mpi.h>

#include "common/fail.h"

/* For 0 or a negative errno. */
int error_class(int code);

/* The other way: a number that gives this class, or else -EIO. */
int error_number(int class);

#define error_no_memory(err) weir_fail(err, MPI_ERR_NO_MEM, "out of memory")

struct handler_target;

/* Unless `class` is MPI_SUCCESS, calls the handler of `target`, or with NULL that of MPI_FILE_NULL.
 * `name`, if any, is put before a sentence that names no file. Returns `class`, or what the
 * handler made of it. */
int error_raise(const struct handler_target *target, const char *name, int class,
                const struct weir_error *err);

/* The sentence of this thread's last error, if that had this class; or else NULL. */
const char *error_last_sentence(int class);

#endif
