/* What a datatype compiles to. */
#ifndef WEIR_MPIIO_TYPES_SHAPE_H
#define WEIR_MPIIO_TYPES_SHAPE_H

#include "access/layout/layout.h"

/* The layout is a reference that the holder destroys. */
struct shape {
    struct weir_layout *layout;
    int64_t lower_bound, extent;
};

#endif
