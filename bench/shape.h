/* Access patterns, each described once, as MPI datatypes made of bytes. */
#ifndef BENCH_SHAPE_H
#define BENCH_SHAPE_H

#include <mpi.h>
#include <stdint.h>

enum shape_kind {
    SHAPE_CONTIGUOUS, /* a region for each rank; a call for each block */
    SHAPE_STRIDED,    /* blocks dealt to the ranks in turn */
    SHAPE_SPARSE,     /* the same, with a hole after each block */
    SHAPE_TINY,       /* strided without a view; a call for each block */
    SHAPE_TILES,      /* part of a square array whose elements are blocks */
    SHAPE_CUBES,      /* part of a cubic array, with ghost cells in memory */
    SHAPE_VARIABLES,  /* a block holds a cell's doubles, which the file keeps apart */
    SHAPE_IRREGULAR,  /* pieces of random owner and length; the mean is a block */
    SHAPE_STRUCTS,    /* some members of an array of structs, packed into strided blocks */
    SHAPE_RECORDS,    /* strided at the start of each record; the rest is a hole */
    SHAPE_E3SM_F,     /* very short irregular pieces that fill the file */
    SHAPE_E3SM_G,     /* longer ones */
    SHAPE_E3SM_I,     /* irregular pieces that leave holes in a new file */
};

/* Bytes that no rank accesses. */
enum shape_holes {
    HOLES_NONE,
    HOLES_KEPT,      /* hold older data, which must survive a write */
    HOLES_UNWRITTEN, /* lie in a new file, where MPI leaves their content undefined */
};

extern const char *const shape_names[];

struct shape_request {
    int kind;
    int64_t file_bytes; /* rounded down to fit the shape */
    int64_t block_bytes;
    int64_t stride_bytes; /* of a sparse shape's blocks, or of records */
    int64_t fill_bytes;   /* of each record */
};

struct shape_items {
    MPI_Datatype type;
    int count;
};

/* One rank's part. */
struct shape {
    int64_t file_bytes, buffer_bytes, data_bytes;
    int64_t displacement;
    struct shape_items in_file, in_buffer;
    enum shape_holes holes;
    int64_t call_bytes;        /* 0: one call through a view */
    int64_t call_stride_bytes; /* in the file */
};

struct shape shape_create(const struct shape_request *request, int rank, int ranks);
void shape_destroy(struct shape *shape);

/* Moves data as MPI's messages would, which makes MPI the judge of what I/O must give. */
void shape_copy(const char *from, struct shape_items picked, char *to, struct shape_items placed);

#endif
