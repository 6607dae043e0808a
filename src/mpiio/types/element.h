/* The predefined datatypes. */
#ifndef WEIR_MPIIO_TYPES_ELEMENT_H
#define WEIR_MPIIO_TYPES_ELEMENT_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum element_form {
    FORM_SIGNED,
    FORM_UNSIGNED, /* and IEEE floating point: only the order of the bytes can differ */
    FORM_LONG_DOUBLE,
};

struct element {
    MPI_Datatype type;
    enum element_form form;
    int parts; /* 2 for a complex number */
    int external32_bytes;
    int native_bytes;
};

/* A small number for a predefined type that is not a pair; -1 if it is not known. */
int element_index(MPI_Datatype type);
const struct element *element_at(int index);

/* The types of MPI_MINLOC, which are structs in all but name. */
struct element_pair {
    MPI_Datatype type, first, second;
    int64_t second_offset;
};

bool element_pair(MPI_Datatype type, struct element_pair *pair);

#endif
