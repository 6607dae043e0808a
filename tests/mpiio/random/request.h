/* A random request for each rank, and what MPI_Pack says that it must do. */
#ifndef WEIR_TESTS_RANDOM_REQUEST_H
#define WEIR_TESTS_RANDOM_REQUEST_H

#include "harness/harness.h"

struct request {
    MPI_Offset displacement;
    MPI_Datatype etype;
    MPI_Datatype filetype;
    MPI_Offset offset; /* in etypes */
    MPI_Datatype memory_type;
    int count;
    int size_bytes;
    uint64_t seed; /* of the bytes to write */
};

/* One request for each rank; the same seed gives the same on every rank. Writers' bytes interleave
 * and never overlap. */
void requests_create(const struct test *test, uint64_t seed, bool writes, struct request *requests);
void requests_destroy(const struct test *test, struct request *requests);

/* The length of an image of the file that holds all tiles that the request touches. */
int64_t request_image_bytes(const struct request *request);
/* Copy the request's bytes out of an image, or into one. */
uint8_t *request_gather(const struct request *request, const uint8_t *image);
void request_scatter(const struct request *request, const uint8_t *stream, uint8_t *image);

/* A buffer for the request, exactly as large as its data spans. */
struct buffer {
    uint8_t *bytes;
    int64_t size_bytes;
    void *origin; /* what to pass to MPI */
};

/* Its first `stream_bytes` of data come from `stream`; all else is UNTOUCHED. Free `bytes`. */
struct buffer request_buffer(const struct request *request, const uint8_t *stream,
                             int stream_bytes);

#endif
