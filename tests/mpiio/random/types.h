/* Random nested datatypes. */
#ifndef WEIR_TESTS_RANDOM_TYPES_H
#define WEIR_TESTS_RANDOM_TYPES_H

#include <stdbool.h>
#include <stdint.h>

#include <mpi.h>

struct type_rules {
    uint64_t *random;
    /* The only predefined type to use, or MPI_DATATYPE_NULL for any. */
    MPI_Datatype element;
    /* All elements start at multiples of this. If it exceeds their size, other ranks fit between.
     */
    MPI_Aint cell_bytes;
    bool ascending; /* as a filetype must be */
    bool overlapping;
};

struct type_shape {
    MPI_Aint size;
    MPI_Aint extent;
    MPI_Aint first; /* the true bounds */
    MPI_Aint end;
};

/* From `low` to `high` inclusive. */
int64_t random_between(uint64_t *random, int64_t low, int64_t high);
/* From 1 to `high`, with each order of magnitude about as likely. */
int64_t random_magnitude(uint64_t *random, int64_t high);

/* A committed, derived type with some data, whose copies do not overlap each other. It spans about
 * `span_bytes` at most. */
MPI_Datatype type_random(const struct type_rules *rules, int64_t span_bytes);
struct type_shape type_shape(MPI_Datatype type);

#endif
