/* Batches of reads or writes through io_uring. */
#ifndef WEIR_ACCESS_METHOD_RING_H
#define WEIR_ACCESS_METHOD_RING_H

#include "access/transfer.h"

enum {
    RING_DEPTH = 256
};

struct ring;

struct ring_request {
    char *buffer;
    int64_t offset, size;
    int64_t result; /* bytes, or a negative errno */
};

/* NULL where io_uring is forbidden, too old, or was left out of the build. */
struct ring *ring_create(void);
void ring_destroy(struct ring *ring);

/* Submits up to RING_DEPTH requests at once and waits for all. After a failure, which is that of
 * the ring and not of a request, nothing is in flight and the ring is good only to destroy. */
int ring_run(struct ring *ring, int fd, enum direction direction, struct ring_request *requests,
             int count);

#endif
