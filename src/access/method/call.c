#include "access/method/call.h"

#include <string.h>

#include "access/layout/skew.h"
#include "common/clock.h"

#define SKEWED_BYTES (1 * KIB)
/* Reading the clock would show in small calls that stay on this node, so only some are timed. */
#define ALWAYS_TIMED_BYTES (64 * KIB)

enum {
    CALLS_PER_SAMPLE = 16,
    MOST_REREADS = 10000
};

/* FUSE takes the end of the file from the kernel's copy of its size, and does not refresh that
 * while another process of the node extends the file. A read can thus stop before bytes that
 * another node has written. */
static int64_t read_to_true_end(struct weir_file *file, char *buffer, int64_t size, int64_t offset,
                                int64_t done)
{
    for (int tries = 0; done < size; tries++) {
        int64_t file_size, more = file_get_size(&file->store, &file_size, NULL);

        if (more < 0 || file_size <= offset + done)
            return more < 0 ? more : done;
        if (tries == MOST_REREADS)
            return -ESTALE;
        more = call_until_done(file->fd, DIRECTION_READ, buffer + done, size - done, offset + done);
        if (more < 0)
            return more;
        done += more;
    }
    return done;
}

static int64_t call_timed(struct weir_file *file, enum direction direction, char *buffer,
                          int64_t size, int64_t offset, int in_flight)
{
    struct costs *costs = &file->storage.costs;
    bool timed =
        in_flight > 0 && (file->calls_made++ % CALLS_PER_SAMPLE == 0 ||
                          size >= ALWAYS_TIMED_BYTES || costs_are_remote(costs, direction));
    int64_t start_ns = timed ? weir_clock_ns() : 0;
    int64_t done = call_until_done(file->fd, direction, buffer, size, offset);

    if (timed && done == size)
        costs_observe(costs, &file->filesystem.costs, direction, size, in_flight,
                      weir_clock_ns() - start_ns);
    return done;
}

int64_t call_remote(struct weir_file *file, enum direction direction, char *buffer, int64_t size,
                    int64_t offset, int in_flight)
{
    int64_t done = call_timed(file, direction, buffer, size, offset, in_flight);

    if (done >= 0 && done < size && file_has_stale_pages(file))
        return read_to_true_end(file, buffer, size, offset, done);
    return done;
}

/* A Ceph client can take the file for shorter than another has made it, even under a lock and after
 * asking for the size. Zeros would then replace that one's bytes. But it knows its own writes, so
 * once it has written the last byte, it reads all that lies before. */
int call_read_to_modify(struct weir_file *file, char *image, int64_t size, int64_t offset,
                        char last_byte, int in_flight)
{
    int64_t got = file->storage.local
                      ? call_until_done(file->fd, DIRECTION_READ, image, size, offset)
                      : call_timed(file, DIRECTION_READ, image, size, offset, in_flight);

    if (got < 0 || got == size)
        return got < 0 ? (int)got : 0;
    if (!file_has_stale_size(file)) {
        memset(image + got, 0, size - got);
        return 0;
    }
    int64_t rest = call_until_done(file->fd, DIRECTION_WRITE, &last_byte, 1, offset + size - 1);

    if (rest > 0)
        rest = call_remote(file, DIRECTION_READ, image + got, size - got, offset + got, 0);
    return rest < 0 ? (int)rest : got + rest < size ? -ESTALE : 0;
}

bool call_is_skewed(enum direction direction, const char *buffer, int64_t size, int64_t offset)
{
    return size >= SKEWED_BYTES &&
           (direction == DIRECTION_READ ? skew_is_slow((intptr_t)buffer, offset)
                                        : skew_is_slow(offset, (intptr_t)buffer));
}
