/* Operations under way in the kernel, through io_uring. One thread does everything with a ring. */
#ifndef WEIR_POOL_RING_H
#define WEIR_POOL_RING_H

#include "pool/live/device.h"

enum {
    RING_DEPTH = 512
};

struct ring;

struct completion {
    struct operation *operation;
    int error;
};

/* Where io_uring is missing or forbidden, it does the operations itself, one after another. */
struct ring *ring_create(struct devices *devices);
/* No operation may be under way. */
void ring_destroy(struct ring *ring);

/* 0, or the negative errno for which it does without io_uring. */
int ring_handicap(const struct ring *ring);

/* How many more operations ring_add takes. */
int ring_room(const struct ring *ring);
void ring_add(struct ring *ring, struct operation *operation);

/* Starts what was added, and waits until some operation ends, the eventfd `doorbell` is written
 * to, or the time is up. Returns the number of completions, which hold until the next call on the
 * ring. */
int ring_wait(struct ring *ring, int doorbell, int64_t timeout_ns,
              const struct completion **completions);

#endif
