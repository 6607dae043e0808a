/* Batches of direct reads or writes, all in flight at once: through io_uring, or else on threads.
 */
#ifndef WEIR_ACCESS_METHOD_QUEUE_H
#define WEIR_ACCESS_METHOD_QUEUE_H

#include "access/method/ring.h"

/* Start from { 0 }. */
struct queue {
    struct ring *ring;
    bool tried_ring;
};

/* As ring_run, except that the queue stays usable. */
void queue_run(struct queue *queue, int fd, enum direction direction, struct ring_request *requests,
               int count);
void queue_release(struct queue *queue);

#endif
