/* external32: big-endian integers and IEEE floating point, of fixed sizes (MPI 4.0, 14.5.2). */
#ifndef WEIR_MPIIO_TYPES_EXTERNAL32_H
#define WEIR_MPIIO_TYPES_EXTERNAL32_H

#include "mpiio/types/element.h"

/* `count` packed elements. False if an integer does not fit. */
bool external32_encode(const struct element *element, char *external, const char *native,
                       int64_t count);
bool external32_decode(const struct element *element, char *native, const char *external,
                       int64_t count);

#endif
