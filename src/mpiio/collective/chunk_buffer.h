/* The image of one chunk in an aggregator's memory, and the store's work on it, which a thread may
 * do while the aggregator exchanges another. */
#ifndef WEIR_MPIIO_COLLECTIVE_CHUNK_BUFFER_H
#define WEIR_MPIIO_COLLECTIVE_CHUNK_BUFFER_H

#include "access/layout/coverage.h"
#include "access/plan/domains.h"
#include "access/store.h"
#include "common/workers.h"

struct chunk_buffer {
    struct store *store;
    enum direction direction;
    char *memory;
    int64_t memory_bytes;

    struct chunk chunk;
    char *image;              /* of the chunk's first byte */
    struct coverage coverage; /* for a write */
    int64_t filled_hole_bytes;
    /* Before a write: this chunk and the two after it, or empty ones where there is no need. */
    struct chunk to_lock[3];

    struct weir_task task;
    int64_t done_bytes; /* of a read */
    int rc;
    struct weir_error err;
};

/* `grain` is as in struct weir_layout. False if memory is short. */
bool chunk_buffer_init(struct chunk_buffer *buffer, struct store *store, enum direction direction,
                       int64_t largest_bytes, int64_t grain);

/* Waits for the store first. Accepts a buffer that is all zero. */
void chunk_buffer_release(struct chunk_buffer *buffer);

/* Starts on a chunk, of which nothing is covered yet. If the file is known to hold nothing there,
 * holes up to a given width may be written as zeros; give 0 otherwise. */
void chunk_buffer_assign(struct chunk_buffer *buffer, struct chunk chunk,
                         int64_t filled_hole_bytes);

/* Reads the chunk, or writes what is covered of it. */
void chunk_buffer_start(struct chunk_buffer *buffer, bool on_a_thread);

/* The result of the work that was started, once: 0 or a negative errno. */
int chunk_buffer_finish(struct chunk_buffer *buffer, struct weir_error *err);

#endif
