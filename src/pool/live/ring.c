#include "pool/live/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/units.h"

struct ring {
    struct io_uring uring;
    struct devices *devices;
    int handicap;
    int taken; /* operations that were added, and not yet handed back */
    int ended;
    struct completion completions[RING_DEPTH];
};

struct ring *ring_create(struct devices *devices)
{
    struct ring *ring = weir_new(struct ring, 1);

    ring->devices = devices;
    ring->handicap = io_uring_queue_init(RING_DEPTH, &ring->uring, 0);
    /* This feature came in Linux 5.6, together with the opcodes that are used here. */
    if (ring->handicap == 0 && !(ring->uring.features & IORING_FEAT_RW_CUR_POS)) {
        io_uring_queue_exit(&ring->uring);
        ring->handicap = -ENOSYS;
    }
    return ring;
}

void ring_destroy(struct ring *ring)
{
    if (ring && !ring->handicap)
        io_uring_queue_exit(&ring->uring);
    free(ring);
}

int ring_handicap(const struct ring *ring)
{
    return ring->handicap;
}

int ring_room(const struct ring *ring)
{
    return RING_DEPTH - ring->taken;
}

static void prepare(struct io_uring_sqe *entry, int fd, struct operation *operation)
{
    int64_t size = operation->blocks * BLOCK_BYTES, offset = operation->block * BLOCK_BYTES;

    switch (operation->kind) {
    case OPERATION_READ:
        io_uring_prep_read(entry, fd, operation->bytes, size, offset);
        break;
    case OPERATION_WRITE:
        io_uring_prep_write(entry, fd, operation->bytes, size, offset);
        break;
    case OPERATION_SYNC:
        io_uring_prep_fsync(entry, fd, IORING_FSYNC_DATASYNC);
        break;
    case OPERATION_ERASE: /* the reactor keeps these for a thread */
        io_uring_prep_nop(entry);
        break;
    }
    io_uring_sqe_set_data(entry, operation);
}

void ring_add(struct ring *ring, struct operation *operation)
{
    struct device *device = &ring->devices->at[operation->channel];

    ring->taken++;
    if (!ring->handicap && device_must_work(device, operation))
        prepare(io_uring_get_sqe(&ring->uring), device->fd, operation);
    else
        ring->completions[ring->ended++] =
            (struct completion){ operation, device_perform(device, operation) };
}

static void reap(struct ring *ring)
{
    struct io_uring_cqe *entry;

    while (!ring->handicap && io_uring_peek_cqe(&ring->uring, &entry) == 0) {
        struct operation *operation = io_uring_cqe_get_data(entry);
        struct device *device = &ring->devices->at[operation->channel];

        ring->completions[ring->ended++] =
            (struct completion){ operation, device_conclude(device, operation, entry->res) };
        io_uring_cqe_seen(&ring->uring, entry);
    }
}

int ring_wait(struct ring *ring, int doorbell, int64_t timeout_ns,
              const struct completion **completions)
{
    struct pollfd watched[] = { { .fd = doorbell, .events = POLLIN },
                                { .fd = -1, .events = POLLIN } };

    if (!ring->handicap) {
        watched[1].fd = ring->uring.ring_fd;
        io_uring_submit(&ring->uring);
        /* Short of memory, the kernel leaves entries for the next call. */
        if (io_uring_sq_ready(&ring->uring) > 0)
            timeout_ns = min64(timeout_ns, MILLISECOND_NS);
    }
    reap(ring);
    if (ring->ended == 0 && timeout_ns > 0) {
        struct timespec timeout = weir_timespec(timeout_ns);

        ppoll(watched, 2, &timeout, NULL);
        if (watched[0].revents)
            eventfd_read(doorbell, &(eventfd_t){ 0 });
        reap(ring);
    }
    int count = ring->ended;

    ring->taken -= count;
    ring->ended = 0;
    *completions = ring->completions;
    return count;
}
