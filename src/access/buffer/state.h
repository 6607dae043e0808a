/* The inside of the buffers. Locks are taken in this order: a buffer's `read_mutex`, a window's, an
 * inode's, and then either the gate or one of the process's lists. */
#ifndef WEIR_ACCESS_BUFFER_STATE_H
#define WEIR_ACCESS_BUFFER_STATE_H

#include "access/buffer/buffer.h"
#include "access/buffer/write_log.h"
#include "access/plan/buffer_plan.h"
#include "common/shallow.h"
#include "common/thread.h"

/* What the buffers of one file share. */
struct inode {
    struct file_id id;
    atomic_int references;
    struct inode *next_in_bucket;
    call_epoch changes; /* ended by each of this process's writes */
    /* A ticket for the POSIX calls, if the program then had no descriptor for the file. */
    _Atomic uint64_t private_since;

    pthread_mutex_t mutex;         /* for what follows, and for the write burst of each buffer */
    struct buffer *_Atomic holder; /* NULL: the log is empty */
    struct write_log log;
    int64_t allowance_bytes;
    int64_t last_end; /* of the last write */
    double alone_ns;  /* about what a flush would take */
    atomic_bool is_being_written;

    /* Under the mutex of the queue of held files. */
    struct inode *next_held;
    int64_t held_since_ns;
    uint64_t serial;
};

struct burst {
    int64_t calls, last_ns;
    uint64_t ticket;
    double missed_ns; /* what buffering would have saved, had the file been known to be private */
    struct storage storage; /* of the store below, a few calls ago */
    unsigned calls_since_costs;
};

struct buffer {
    struct store store; /* first, so that either pointer gives the other */
    struct store *below;
    pthread_rwlock_t *gate;
    struct inode *inode;
    _Atomic enum buffering mode;
    atomic_bool meets, reads_ahead;
    atomic_int ranks;

    /* Under the inode's mutex. */
    struct burst writes;
    struct method_hints write_hints; /* since it began to hold */
    struct buffer_tally tally;
    int error;
    atomic_bool error_is_new; /* no operation has returned it */
    struct weir_error sentence;

    pthread_mutex_t read_mutex; /* for what follows */
    struct burst reads;
    struct read_burst steps;
    int wasted_windows;          /* of late; each doubles the burst that is needed */
    int64_t read_low, read_high; /* of the last call */
    int64_t read_middle;   /* a burst that passes this offset has made good use of the window */
    struct window *window; /* that it filled last; another buffer may have taken it */
};

extern struct call_watch *buffers_watch;

/* A handler may end the process, and the last flush then needs every lock that the handler's thread
 * has. So while writes are held, only adding to a log can be interrupted; see `held_in_hand`. */
#define UNINTERRUPTED DEFER_SIGNALS_IF(buffers_watch->busy)

static inline struct buffer *buffer_of(struct store *store)
{
    return (struct buffer *)store;
}

static inline struct store_traits buffer_describe_below(const struct buffer *buffer)
{
    UNINTERRUPTED;

    return store_describe(buffer->below);
}

WEIR_SHALLOW int buffer_transfer_below(struct buffer *buffer, const struct transfer *transfer,
                                       struct store_outcome *outcome, struct weir_error *err)
{
    pthread_rwlock_rdlock(buffer->gate);
    int rc = buffer->below->ops->transfer(buffer->below, transfer, outcome, err);

    pthread_rwlock_unlock(buffer->gate);
    return rc;
}

#endif
