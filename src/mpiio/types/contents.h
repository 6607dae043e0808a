/* The arguments that a datatype was made with. */
#ifndef WEIR_MPIIO_TYPES_CONTENTS_H
#define WEIR_MPIIO_TYPES_CONTENTS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct contents {
    int combiner;
    MPI_Count int_count, address_count, large_count, type_count;
    int *ints;
    MPI_Aint *addresses;
    MPI_Count *larges;
    MPI_Datatype *types;
};

/* False if memory is short. Release the contents either way. */
bool contents_get(MPI_Datatype type, struct contents *contents);
void contents_release(struct contents *contents);

bool type_is_predefined(MPI_Datatype type);

/* The constructor's numbers in the order of its parameters, whichever form of it was called. */
static inline int64_t contents_number(const struct contents *contents, int64_t index)
{
    int64_t ints_first = contents->combiner == MPI_COMBINER_SUBARRAY ? 1
                         : contents->combiner == MPI_COMBINER_DARRAY ? 3
                                                                     : 0;

    if (index >= ints_first + contents->large_count)
        index -= contents->large_count;
    else if (index >= ints_first)
        return contents->larges[index - ints_first];
    return index < contents->int_count ? contents->ints[index]
                                       : contents->addresses[index - contents->int_count];
}

#endif
