#include "access/buffer/write_behind.h"

#include "access/buffer/burst.h"
#include "access/buffer/held.h"
#include "access/buffer/inode.h"
#include "common/unwatched.h"

/* A call with so many extents is a burst by itself. */
enum {
    BURST_EXTENTS = 16
};

static struct circumstances circumstances_of(const struct buffer *buffer, struct method_hints hints)
{
    return (struct circumstances){ DIRECTION_WRITE, hints, .ranks = buffer->ranks };
}

static int64_t patience_for(struct buffer *buffer, const struct selection *in_file)
{
    struct store_traits traits = buffer_describe_below(buffer);
    struct circumstances how = circumstances_of(buffer, traits.hints[DIRECTION_WRITE]);

    return plan_meeting_patience_ns(&traits.storage, &how, in_file);
}

static double added_ns(struct buffer *buffer, const struct selection *in_file,
                       const struct pattern *pattern)
{
    if (pattern->extents == 1)
        return plan_held_extent_ns(&buffer->writes.storage, pattern->size,
                                   pattern->low - buffer->inode->last_end);
    struct circumstances how = circumstances_of(buffer, buffer->write_hints);

    return plan_method(&buffer->writes.storage, &how, in_file).predicted_ns;
}

/* 0 unless the call is worth holding for the other ranks' sake. */
static int64_t worth_of_meeting(struct buffer *buffer, const struct transfer *transfer,
                                const struct pattern *pattern)
{
    return buffer->meets && pattern->extents >= BURST_EXTENTS && pattern->ordered &&
                   pattern->size < WRITE_LOG_BYTES
               ? patience_for(buffer, &transfer->file)
               : 0;
}

static bool is_small(const struct buffer *buffer, const struct pattern *pattern)
{
    return buffer->mode == BUFFERING_ALWAYS || plan_holds(&buffer->writes.storage.costs, pattern);
}

static bool starts_to_hold(struct buffer *buffer, const struct transfer *transfer,
                           const struct pattern *pattern)
{
    struct burst *burst = &buffer->writes;
    int64_t worth_ns;

    burst_note(burst, buffer, DIRECTION_WRITE, &buffers_watch->releases);
    if ((worth_ns = worth_of_meeting(buffer, transfer, pattern)) > 0)
        return inode_is_private(buffer->inode, &(double){ (double)worth_ns });
    if (is_small(buffer, pattern))
        return burst_is_ripe(burst, buffer, DIRECTION_WRITE);
    burst->calls = 0;
    return false;
}

static bool add(struct buffer *buffer, const struct transfer *transfer,
                const struct pattern *pattern)
{
    struct inode *inode = buffer->inode;

    if (pattern->size > WRITE_LOG_BYTES || held_is_overdue(inode) ||
        !held_allow(inode, write_log_bytes_with(&inode->log, &transfer->file, pattern)) ||
        !write_log_add(&inode->log, transfer, pattern))
        return false;
    inode->alone_ns += added_ns(buffer, &transfer->file, pattern);
    inode->last_end = pattern->high;
    return true;
}

/* Its time counts as that of the call. */
static void flush_in_call(struct buffer *buffer)
{
    int64_t time_ns = buffer->tally.time_ns;

    held_flush(buffer->inode, NULL, NULL);
    buffer->tally.time_ns = time_ns;
}

/* Starts a new log with the transfer. */
static bool begin(struct buffer *buffer, const struct transfer *transfer,
                  const struct pattern *pattern)
{
    DEFER_SIGNALS_IF(true);

    flush_in_call(buffer);
    /* The last flush may have corrected the costs. */
    struct store_traits traits = store_describe(buffer->below);

    buffer->writes.storage = traits.storage;
    buffer->write_hints = traits.hints[DIRECTION_WRITE];
    return !buffer->error_is_new && held_begin(buffer->inode, buffer) &&
           add(buffer, transfer, pattern);
}

static bool hold(struct buffer *buffer, const struct transfer *transfer)
{
    struct inode *inode = buffer->inode;
    struct pattern pattern = selection_pattern(&transfer->file);

    /* The program may have opened the file since. */
    if (inode->holder && !inode_is_private(inode, &(double){ 0 })) {
        held_flush(inode, NULL, NULL);
        buffer->writes.calls = 0;
    }
    if (inode->holder == buffer) {
        if (!is_small(buffer, &pattern) && worth_of_meeting(buffer, transfer, &pattern) == 0)
            return false;
        if (add(buffer, transfer, &pattern))
            return true;
    } else if (!starts_to_hold(buffer, transfer, &pattern)) {
        return false;
    }
    return begin(buffer, transfer, &pattern);
}

bool write_behind(struct buffer *buffer, const struct transfer *transfer, bool *fills)
{
    held_in_hand = buffer->inode;
    pthread_mutex_lock(&buffer->inode->mutex);
    /* After a failure the program should hear of each further one at once. */
    bool held = buffer->error == 0 && hold(buffer, transfer);

    *fills = held && plan_log_is_full(&buffer->writes.storage.costs, buffer->inode->log.size,
                                      buffer->inode->alone_ns);
    pthread_mutex_unlock(&buffer->inode->mutex);
    held_in_hand = NULL;
    if (held)
        epoch_end(&buffer->inode->changes);
    return held;
}

int64_t buffer_patience_ns(struct store *store)
{
    struct buffer *buffer = buffer_of(store);
    struct inode *inode = buffer->inode;
    struct transfer held;
    int64_t patience_ns = 0;

    if (inode->holder != buffer)
        return 0;
    UNWATCHED;
    UNINTERRUPTED;

    pthread_mutex_lock(&inode->mutex);
    if (inode->holder == buffer && inode->log.size > 0 && write_log_transfer(&inode->log, &held))
        patience_ns = patience_for(buffer, &held.file);
    pthread_mutex_unlock(&inode->mutex);
    return min64(patience_ns, HELD_OLDEST_NS);
}

void buffer_hand_over(struct store *store, buffer_writer *writer, void *context)
{
    struct buffer *buffer = buffer_of(store);
    struct inode *inode = buffer->inode;
    struct selection nothing = selection_contiguous(0, 0);
    struct transfer empty = { DIRECTION_WRITE, nothing, nothing };
    struct store_outcome outcome;
    struct weir_error err;
    UNWATCHED;
    UNINTERRUPTED;
    /* The other ranks must not wait while another thread writes the log out. */
    bool holds = inode->holder == buffer && pthread_mutex_trylock(&inode->mutex) == 0;

    if (holds) {
        if ((holds = inode->holder == buffer))
            held_flush(inode, writer, context);
        pthread_mutex_unlock(&inode->mutex);
    }
    int rc = holds ? 0 : writer(context, &empty, &outcome, &err);

    if (rc < 0) {
        pthread_mutex_lock(&inode->mutex);
        held_fail(buffer, rc, &err);
        pthread_mutex_unlock(&inode->mutex);
    }
}
