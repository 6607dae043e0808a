/* A buffer whose bytes cannot go to the file as they are passes through a stage, a slice at a time:
 * to be converted, or because it may lie in a GPU. */
#ifndef WEIR_MPIIO_TYPES_STAGE_H
#define WEIR_MPIIO_TYPES_STAGE_H

#include "mpiio/types/datarep.h"

/* An amount of data, measured three ways. */
struct amount {
    int64_t native_bytes, file_bytes, items;
};

struct stage {
    /* The caller sets these. */
    enum direction direction;
    const struct datarep *datarep;
    bool device;
    MPI_Comm comm; /* for MPI_Pack */
    void *buffer;
    MPI_Datatype type;
    struct selection memory;

    struct weir_layout *signature; /* of all the items */
    char *native, *stored;         /* the slice, packed and as the file holds it */
    struct amount done, slice;
};

/* Close the stage whether or not this succeeds. */
int stage_open(struct stage *stage, int64_t count, struct weir_error *err);
void stage_close(struct stage *stage);

/* Sizes the next slice and, for a write, fills `stored` with it. */
int stage_begin_slice(struct stage *stage, struct weir_error *err);

/* After that many bytes of the slice were moved; for a read, delivers them. */
int stage_end_slice(struct stage *stage, int64_t file_bytes, struct weir_error *err);

#endif
