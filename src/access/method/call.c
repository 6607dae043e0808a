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

/* One try, which a short answer ends. */
static int64_t read_once(int fd, char *buffer, int64_t size, int64_t offset)
{
    int64_t done = 0;

    while (done < size) {
        int64_t wanted = min64(size - done, GIB),
                got = pread(fd, buffer + done, wanted, offset + done);

        if (got < 0 && errno != EINTR)
            return -errno;
        done += max64(got, 0);
        if (got >= 0 && got < wanted)
            break;
    }
    return done;
}

/* If a file grows while a read meets its end, Ceph's client can return later bytes in place of the
 * first ones, and FUSE can stop before bytes that exist. Both give a short count, and the size that
 * the server gives is right. So a short read is made again, of no more than that size allows. */
static int64_t read_within_size(struct weir_file *file, char *buffer, int64_t size, int64_t offset)
{
    for (int tries = 0; tries < MOST_REREADS; tries++) {
        int64_t file_size, got = file_get_size(&file->store, &file_size, NULL);
        int64_t present = min64(max64(file_size - offset, 0), size);

        if (got < 0 || (got = read_once(file->read_fd, buffer, present, offset)) < 0 ||
            got == present)
            return got;
    }
    return -ESTALE;
}

int64_t call_remote(struct weir_file *file, enum direction direction, char *buffer, int64_t size,
                    int64_t offset, int in_flight)
{
    struct costs *costs = &file->storage.costs;
    bool wary = direction == DIRECTION_READ && file_has_unsound_eof(file);
    /* The costs name a page's fetch apart, and a small call would blame it on the call. */
    bool may_mislead = costs->partial_page_ns > 0 && size < ALWAYS_TIMED_BYTES;
    bool timed = in_flight > 0 && !may_mislead &&
                 (file->calls_made++ % CALLS_PER_SAMPLE == 0 || size >= ALWAYS_TIMED_BYTES ||
                  costs_are_remote(costs, direction));
    int64_t start_ns = timed ? weir_clock_ns() : 0;
    int64_t done = wary ? read_once(file->read_fd, buffer, size, offset)
                        : call_until_done(file->fd, direction, buffer, size, offset);

    if (timed && done == size)
        costs_observe(costs, &file->filesystem.costs, direction, size, in_flight,
                      weir_clock_ns() - start_ns);
    return wary && done >= 0 && done < size ? read_within_size(file, buffer, size, offset) : done;
}

int call_read_to_modify(struct weir_file *file, char *image, int64_t size, int64_t offset,
                        int in_flight)
{
    /* A writer is likely to be past the end, where the first try would be in vain. */
    int64_t got = file_has_unsound_eof(file) && offset + size > file->seen_size
                      ? read_within_size(file, image, size, offset)
                      : call_file(file, DIRECTION_READ, image, size, offset, in_flight);

    if (got < 0)
        return (int)got;
    memset(image + got, 0, size - got);
    return 0;
}

bool call_is_skewed(enum direction direction, const char *buffer, int64_t size, int64_t offset)
{
    return size >= SKEWED_BYTES &&
           (direction == DIRECTION_READ ? skew_is_slow((intptr_t)buffer, offset)
                                        : skew_is_slow(offset, (intptr_t)buffer));
}
