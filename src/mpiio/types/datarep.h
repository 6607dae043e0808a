/* Data representations other than the native one: external32 and those that programs register. */
#ifndef WEIR_MPIIO_TYPES_DATAREP_H
#define WEIR_MPIIO_TYPES_DATAREP_H

#include <mpi.h>

#include "access/transfer.h"

/* Registered ones last as long as the process. */
struct datarep {
    char name[MPI_MAX_DATAREP_STRING + 1];
    /* By direction. NULL moves the native bytes. With large_counts they have the _c signature. */
    void (*convert[2])(void);
    bool large_counts;
    bool by_reference;                   /* the functions are Fortran procedures */
    MPI_Datarep_extent_function *extent; /* NULL only for external32 */
    void *state;
    const struct datarep *next;
};

/* "native" and "internal" give NULL. */
int datarep_find(const char *name, const struct datarep **datarep, struct weir_error *err);

/* Whether the code at `caller` is a Fortran binding that passes procedures on unwrapped. */
bool datarep_comes_from_fortran(void);

/* Takes a copy. */
int datarep_register(const char *name, const struct datarep *datarep, struct weir_error *err);

/* The size in the file of the element with this index. */
int datarep_size(const struct datarep *datarep, int element, int64_t *size_bytes,
                 struct weir_error *err);

/* Has the program's own function convert `items` elements from the `first`. */
int datarep_call(const struct datarep *datarep, enum direction direction, void *buffer,
                 MPI_Datatype type, int64_t first, int64_t items, char *file_bytes,
                 struct weir_error *err);

#endif
