/* The buffer: a store on a store, which holds bursts of small writes and reads ahead of bursts of
 * small reads.
 *
 * Only `buffer_transfer` does either. The store's own operations take effect at once, and come
 * after all that the process has written to the file, through whichever buffer. Other processes
 * see held writes after a flush: the caller flushes before each call that releases, and a thread
 * does so after half a second. What was read ahead is dropped when an epoch of the watch ends.
 *
 * A flush that fails leaves its error with the buffer that held the writes. The next operation
 * returns it, and so does the next `flush`.
 */
#ifndef WEIR_ACCESS_BUFFER_BUFFER_H
#define WEIR_ACCESS_BUFFER_BUFFER_H

#include <pthread.h>

#include "access/store.h"
#include "common/call_watch.h"

/* Before any other. Nothing is buffered unless the watch sees the MPI. */
void buffers_start(struct call_watch *watch);

/* Takes over `below`, a file store, unless memory is short: then NULL. The buffer's transfers on it
 * share `gate`. */
struct store *buffer_create(struct store *below, pthread_rwlock_t *gate);

int buffer_transfer(struct store *store, const struct transfer *transfer,
                    struct store_outcome *outcome, struct weir_error *err);

bool buffer_holds(struct store *store);

/* Writes out what it holds, and keeps any error for later. */
void buffer_write_alone(struct store *store);

/* As the next operation would. */
int buffer_take_error(struct store *store, struct weir_error *err);

/* How long it is worth waiting for other ranks to write what it holds together; 0 if not at all.
 */
int64_t buffer_patience_ns(struct store *store);

/* Returns 0, a negative errno, or BUFFER_DECLINED to have the buffer write the bytes itself. */
typedef int buffer_writer(void *context, const struct transfer *held, struct store_outcome *outcome,
                          struct weir_error *err);
enum {
    BUFFER_DECLINED = 1
};

/* Calls `writer` once, with an ordered transfer that may be empty. It must use the store below. */
void buffer_hand_over(struct store *store, buffer_writer *writer, void *context);

struct buffer_tally {
    int64_t alone, together; /* its flushes */
    int64_t time_ns;         /* of those outside its transfers */
    double predicted_ns;
};

struct buffer_tally buffer_tally(struct store *store);

/* Returns once all that the process holds now is in its files. */
void buffers_flush(void);

/* Likewise, but on Weir's thread: for a caller that may be a signal handler, or a child of vfork.
 * Such a caller may hold what the flush needs, so it gives up after a long while, with a warning.
 */
bool buffers_flush_elsewhere(void);

/* Does that if the name leads to a file with held writes. */
void buffers_flush_named(int folder, const char *name);

/* Has Weir's thread begin at once. */
void buffers_flush_soon(void);

/* For a process that ends, perhaps in a signal handler, or that tries to become another program.
 * False, after a warning, if it has lost a write and the program has not been told. */
bool buffers_end(bool for_good);

#endif
