/* The buffer's table of operations. */
#include <stdlib.h>

#include "access/buffer/held.h"
#include "access/buffer/inode.h"
#include "access/buffer/read_ahead.h"
#include "access/buffer/through.h"
#include "access/buffer/write_behind.h"
#include "common/unwatched.h"

static struct store *below(struct store *store)
{
    return buffer_of(store)->below;
}

static int take_error(struct buffer *buffer, bool clears, struct weir_error *err)
{
    if (!clears && !buffer->error_is_new)
        return 0;
    UNWATCHED;
    UNINTERRUPTED;

    pthread_mutex_lock(&buffer->inode->mutex);
    int rc = held_take_error(buffer, clears, err);

    pthread_mutex_unlock(&buffer->inode->mutex);
    return rc;
}

int buffer_take_error(struct store *store, struct weir_error *err)
{
    return take_error(buffer_of(store), false, err);
}

bool buffer_holds(struct store *store)
{
    return buffer_of(store)->inode->holder == buffer_of(store);
}

void buffer_write_alone(struct store *store)
{
    UNWATCHED;

    through_flush(buffer_of(store)->inode);
}

static int settle(struct store *store, struct weir_error *err)
{
    buffer_write_alone(store);
    return buffer_take_error(store, err);
}

static int buffer_flush(struct store *store, struct weir_error *err)
{
    buffer_write_alone(store);
    return take_error(buffer_of(store), true, err);
}

WEIR_SHALLOW int transfer_at_once(struct store *store, const struct transfer *transfer,
                                  struct store_outcome *outcome, struct weir_error *err)
{
    struct buffer *buffer = buffer_of(store);
    UNWATCHED;
    int rc = through_transfer(buffer, transfer, outcome, err);

    return rc < 0 || !buffer->error_is_new ? rc : take_error(buffer, false, err);
}

static int transfer_unbuffered(struct store *store, const struct transfer *transfer,
                               struct store_outcome *outcome, struct weir_error *err)
{
    return transfer_at_once(store, transfer, outcome, err);
}

int buffer_transfer(struct store *store, const struct transfer *transfer,
                    struct store_outcome *outcome, struct weir_error *err)
{
    struct buffer *buffer = buffer_of(store);
    bool writing = transfer->direction == DIRECTION_WRITE, fills = false;
    UNWATCHED;

    if (buffer->mode == BUFFERING_NEVER || transfer->file.size == 0 || buffer->error_is_new ||
        !(writing ? write_behind(buffer, transfer, &fills)
                  : buffer->reads_ahead && read_ahead(buffer, transfer)))
        return transfer_at_once(store, transfer, outcome, err);
    *outcome =
        (struct store_outcome){ transfer->file.size, METHOD_BUFFER, writing ? "held" : "read ahead",
                                (double)transfer->file.size * COST_COPY_BYTE_NS, fills };
    /* Reading ahead may have needed a flush. */
    return writing ? 0 : take_error(buffer, false, err);
}

static void buffer_describe(struct store *store, struct store_traits *traits)
{
    *traits = buffer_describe_below(buffer_of(store));
}

static void buffer_configure(struct store *store, const struct store_options *options)
{
    struct buffer *buffer = buffer_of(store);

    buffer_write_alone(store);
    UNWATCHED;
    UNINTERRUPTED;

    buffer->below->ops->configure(buffer->below, options);
    struct store_traits traits = store_describe(buffer->below);

    buffer->mode = buffers_watch->sees_mpi && traits.regular ? options->buffering : BUFFERING_NEVER;
    buffer->meets = options->meets;
    buffer->ranks = options->ranks;
    buffer->reads_ahead = buffer->mode == BUFFERING_ALWAYS || plan_may_read_ahead(&traits.storage);
}

static int buffer_sync(struct store *store, struct weir_error *err)
{
    int rc = settle(store, err);

    return rc < 0 ? rc : below(store)->ops->sync(below(store), err);
}

static int buffer_get_size(struct store *store, int64_t *size_bytes, struct weir_error *err)
{
    int rc = settle(store, err);
    UNWATCHED;
    UNINTERRUPTED;

    *size_bytes = -1;
    return rc < 0 ? rc : below(store)->ops->get_size(below(store), size_bytes, err);
}

static int resize(struct store *store, int (*change)(struct store *, int64_t, struct weir_error *),
                  int64_t size_bytes, struct weir_error *err)
{
    int rc = settle(store, err);
    UNWATCHED;
    UNINTERRUPTED;

    if (rc == 0)
        rc = change(below(store), size_bytes, err);
    epoch_end(&buffer_of(store)->inode->changes);
    return rc;
}

static int buffer_set_size(struct store *store, int64_t size_bytes, struct weir_error *err)
{
    return resize(store, below(store)->ops->set_size, size_bytes, err);
}

static int buffer_preallocate(struct store *store, int64_t size_bytes, struct weir_error *err)
{
    return resize(store, below(store)->ops->preallocate, size_bytes, err);
}

static int buffer_lock(struct store *store, enum direction direction, int64_t low, int64_t high,
                       bool in_turn, struct weir_error *err)
{
    int rc = settle(store, err);
    UNWATCHED;

    return rc < 0 ? rc : below(store)->ops->lock(below(store), direction, low, high, in_turn, err);
}

static void buffer_unlock(struct store *store)
{
    below(store)->ops->unlock(below(store));
}

static void buffer_invalidate(struct store *store)
{
    UNINTERRUPTED;

    epoch_end(&buffer_of(store)->inode->changes);
    store_invalidate(below(store));
}

static void buffer_advise(struct store *store, enum write_advice advice)
{
    UNINTERRUPTED;

    store_advise(below(store), advice);
}

static int buffer_close(struct store *store, bool removes, struct weir_error *err)
{
    struct buffer *buffer = buffer_of(store);
    int rc = buffer_flush(store, err);
    UNINTERRUPTED;
    int closed = store_close(buffer->below, removes, rc < 0 ? NULL : err);
    UNWATCHED;

    read_ahead_forget(buffer);
    inode_release(buffer->inode);
    free(buffer);
    return rc < 0 ? rc : closed;
}

static const struct store_ops BUFFER_OPS = {
    .describe = buffer_describe,
    .configure = buffer_configure,
    .transfer = transfer_unbuffered,
    .sync = buffer_sync,
    .get_size = buffer_get_size,
    .set_size = buffer_set_size,
    .preallocate = buffer_preallocate,
    .lock = buffer_lock,
    .unlock = buffer_unlock,
    .close = buffer_close,
    .flush = buffer_flush,
    .invalidate = buffer_invalidate,
    .advise = buffer_advise,
};

struct store *buffer_create(struct store *below, pthread_rwlock_t *gate)
{
    struct buffer *buffer = malloc(sizeof(*buffer));
    struct inode *inode = buffer ? inode_acquire(store_describe(below).id) : NULL;

    if (!inode) {
        free(buffer);
        return NULL;
    }
    *buffer = (struct buffer){ .store.ops = &BUFFER_OPS,
                               .below = below,
                               .gate = gate,
                               .inode = inode,
                               .mode = BUFFERING_NEVER,
                               .read_mutex = PTHREAD_MUTEX_INITIALIZER };
    return &buffer->store;
}

struct buffer_tally buffer_tally(struct store *store)
{
    return buffer_of(store)->tally;
}
