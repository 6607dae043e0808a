/* Subarrays and distributed arrays, as loops around their element. */
#ifndef WEIR_MPIIO_TYPES_ARRAY_H
#define WEIR_MPIIO_TYPES_ARRAY_H

#include "mpiio/types/contents.h"
#include "mpiio/types/shape.h"

/* Both turn the element's shape into the array's. Its layout is NULL after a failure. */
void array_wrap_subarray(const struct contents *contents, struct shape *shape);
void array_wrap_darray(const struct contents *contents, struct shape *shape);

/* Arithmetic on displacements saturates, so that sums of two stay exact and the layout
 * constructors see an overflow. */
static inline int64_t bounded(int64_t value)
{
    return layout_in_range(value) ? value : LAYOUT_LIMIT - 1;
}

static inline int64_t times(int64_t a, int64_t b)
{
    int64_t product;

    return bounded(__builtin_mul_overflow(a, b, &product) ? LAYOUT_LIMIT : product);
}

#endif
