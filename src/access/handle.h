/* The inside of an open file, for the engine's own use. */
#ifndef WEIR_ACCESS_HANDLE_H
#define WEIR_ACCESS_HANDLE_H

#include <pthread.h>

#include "access/file.h"
#include "access/fs/range_lock.h"
#include "access/method/mapping.h"

struct ring;

struct weir_file {
    char *path;
    int fd;
    bool writable, write_only; /* as the caller asked */
    int64_t page_bytes;
    struct filesystem filesystem;
    struct file_options options;

    /* Recursive, and held throughout a request. It protects all that follows. */
    pthread_mutex_t mutex;
    struct range_lock locks;
    enum write_advice advice;

    /* The contiguous memory that the requests up to this one have passed through, in a row. */
    int64_t buffer_end, buffer_bytes;

    struct mapping mapping;
    int64_t previous_end; /* of the last small request */
    int nearby_requests;  /* small ones in a row, each close to the one before */
    unsigned mapped_requests;
    pthread_t armed_thread;
    bool small_pages;   /* a mapped write was seen to fault page by page */
    int64_t known_size; /* a guess: others may have changed it */

    int direct_fd; /* -1: not open */
    struct ring *ring;
    const char *no_direct; /* why direct I/O cannot be had, once that is known */
};

/* What the file system allows, less what the options forbid. */
struct filesystem file_traits(const struct weir_file *file);

/* Whether the file surely holds no data in a range. Only a local file system is asked. */
bool file_is_hole(const struct weir_file *file, int64_t low, int64_t high);

/* The size, up to which a mapping may be used. -ENODATA if a mapping would fill the file's holes.
 */
int file_size_for_mapping(struct weir_file *file, enum direction direction, int64_t *size_bytes);

#endif
