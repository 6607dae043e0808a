#include "access/method/ring.h"

#include <errno.h>
#include <liburing.h>
#include <stdlib.h>

struct ring {
    struct io_uring uring;
};

struct ring *ring_create(void)
{
    struct ring *ring = malloc(sizeof(*ring));

    if (!ring || io_uring_queue_init(RING_DEPTH, &ring->uring, 0) < 0) {
        free(ring);
        return NULL;
    }
    /* This feature came with plain reads and writes, in Linux 5.6. */
    if (!(ring->uring.features & IORING_FEAT_RW_CUR_POS)) {
        ring_destroy(ring);
        return NULL;
    }
    return ring;
}

void ring_destroy(struct ring *ring)
{
    if (ring)
        io_uring_queue_exit(&ring->uring);
    free(ring);
}

int ring_run(struct ring *ring, int fd, enum direction direction, struct ring_request *requests,
             int count)
{
    int submitted = 0, failure = 0;

    for (struct ring_request *r = requests; r < requests + count; r++) {
        struct io_uring_sqe *entry = io_uring_get_sqe(&ring->uring);

        if (direction == DIRECTION_READ)
            io_uring_prep_read(entry, fd, r->buffer, (unsigned)r->size, r->offset);
        else
            io_uring_prep_write(entry, fd, r->buffer, (unsigned)r->size, r->offset);
        io_uring_sqe_set_data(entry, r);
    }
    while (submitted < count && !failure) {
        int rc = io_uring_submit(&ring->uring);

        if (rc > 0)
            submitted += rc;
        else if (rc != -EINTR)
            failure = rc < 0 ? rc : -EIO;
    }
    /* The kernel owns the buffers until it answers, so no error may end this wait. */
    while (submitted > 0) {
        struct io_uring_cqe *answer;

        if (io_uring_wait_cqe_nr(&ring->uring, &answer, submitted) < 0 &&
            io_uring_peek_cqe(&ring->uring, &answer) < 0)
            continue;
        ((struct ring_request *)io_uring_cqe_get_data(answer))->result = answer->res;
        io_uring_cqe_seen(&ring->uring, answer);
        submitted--;
    }
    return failure;
}
