#include "access/method/queue.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/workers.h"

struct shared_batch {
    int fd;
    enum direction direction;
    struct ring_request *requests;
    int count;
    atomic_int next;
};

static void work(void *context, int worker)
{
    struct shared_batch *batch = context;

    (void)worker;
    for (int i; (i = batch->next++) < batch->count;) {
        struct ring_request *r = &batch->requests[i];

        r->result = batch->direction == DIRECTION_READ
                        ? pread(batch->fd, r->buffer, r->size, r->offset)
                        : pwrite(batch->fd, r->buffer, r->size, r->offset);
        if (r->result < 0)
            r->result = -errno;
    }
}

void queue_run(struct queue *queue, int fd, enum direction direction, struct ring_request *requests,
               int count)
{
    /* One call gains nothing from a ring. */
    if (count > 1 && !queue->tried_ring) {
        queue->ring = ring_create();
        queue->tried_ring = true;
    }
    if (queue->ring && ring_run(queue->ring, fd, direction, requests, count) == 0)
        return;
    queue_release(queue);
    weir_workers_run((int)min64(count, WEIR_MOST_WORKERS), work,
                     &(struct shared_batch){ fd, direction, requests, count, 0 });
}

void queue_release(struct queue *queue)
{
    ring_destroy(queue->ring);
    queue->ring = NULL;
}
