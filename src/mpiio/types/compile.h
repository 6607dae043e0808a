/* Compiles datatypes to layouts. */
#ifndef WEIR_MPIIO_TYPES_COMPILE_H
#define WEIR_MPIIO_TYPES_COMPILE_H

#include <mpi.h>

#include "mpiio/types/datarep.h"
#include "mpiio/types/shape.h"

/* Where the bytes lie in a file of this representation; NULL is native, and so also memory. */
int type_compile(MPI_Datatype type, const struct datarep *datarep, struct shape *shape,
                 struct weir_error *err);

/* The type's signature, as a layout of its packed native bytes whose offsets name the elements:
 * byte b of the element with index e has the offset e * SIGNATURE_STEP + b. */
#define SIGNATURE_STEP (INT64_C(1) << 10)
int type_compile_signature(MPI_Datatype type, struct weir_layout **signature,
                           struct weir_error *err);

/* The native shape, compiled once and kept with the type. Borrowed: it lives while the type does.
 */
int type_shape(MPI_Datatype type, const struct shape **shape, struct weir_error *err);

/* Each open file holds the cache behind type_shape. Unless the last one `keeps` it, nothing of it
 * is used again, as a session may then end. */
void type_cache_hold(void);
void type_cache_release(bool keeps);

#endif
