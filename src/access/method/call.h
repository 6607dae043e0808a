/* pread and pwrite, repeated until they are through, and timed for the planner. They take no lock.
 * Each returns all of `size`, less if a read met the end of the file, or a negative errno. */
#ifndef WEIR_ACCESS_METHOD_CALL_H
#define WEIR_ACCESS_METHOD_CALL_H

#include <errno.h>
#include <unistd.h>

#include "access/handle.h"
#include "common/shallow.h"

WEIR_SHALLOW int64_t call_until_done(int fd, enum direction direction, char *buffer, int64_t size,
                                     int64_t offset)
{
    int64_t done = 0;

    while (done < size) {
        ssize_t step = direction == DIRECTION_READ
                           ? pread(fd, buffer + done, size - done, offset + done)
                           : pwrite(fd, buffer + done, size - done, offset + done);

        if (step > 0)
            done += step;
        else if (step == 0)
            return direction == DIRECTION_READ ? done : -ENOSPC;
        else if (errno != EINTR)
            return -errno;
    }
    return done;
}

/* For a file that is not local. See call_file. */
int64_t call_remote(struct weir_file *file, enum direction direction, char *buffer, int64_t size,
                    int64_t offset, int in_flight);

/* The thread that holds the file's mutex gives the number of calls in flight, and its call then
 * corrects the costs. Other threads give 0. */
WEIR_SHALLOW int64_t call_file(struct weir_file *file, enum direction direction, char *buffer,
                               int64_t size, int64_t offset, int in_flight)
{
    return file->storage.local ? call_until_done(file->fd, direction, buffer, size, offset)
                               : call_remote(file, direction, buffer, size, offset, in_flight);
}

/* Reads a span that is about to be written back; zeros where the file has nothing. */
int call_read_to_modify(struct weir_file *file, char *image, int64_t size, int64_t offset,
                        int in_flight);

/* Whether the kernel would copy slowly between this buffer and this offset; see skew.h. */
bool call_is_skewed(enum direction direction, const char *buffer, int64_t size, int64_t offset);

#endif
