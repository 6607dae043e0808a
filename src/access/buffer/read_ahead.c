/* A byte is served only once, and never one past the end of the file. So a program that polls the
 * file always gets an answer from the file system. */
#include "access/buffer/read_ahead.h"

#include "access/buffer/burst.h"
#include "access/buffer/through.h"
#include "common/clock.h"
#include "common/scratch.h"

#define WINDOW_BYTES (2 * MIB)
#define OLDEST_NS SECOND_NS

enum {
    WINDOWS = 4,
    MOST_DOUBLINGS = 12
};

/* Records that lie at equal distances in the file, packed. A contiguous window is one record. */
struct window {
    pthread_mutex_t mutex;
    const struct buffer *owner;
    char *data;
    int64_t low, record_bytes, stride_bytes, size_bytes;
    int64_t filled_ns;
    uint64_t acquires, posix_calls, changes; /* tickets from before it was read */
};

static struct window windows[WINDOWS] = { { .mutex = PTHREAD_MUTEX_INITIALIZER },
                                          { .mutex = PTHREAD_MUTEX_INITIALIZER },
                                          { .mutex = PTHREAD_MUTEX_INITIALIZER },
                                          { .mutex = PTHREAD_MUTEX_INITIALIZER } };

static bool is_fresh(const struct window *window, const struct buffer *buffer)
{
    return window->owner == buffer && window->acquires == buffers_watch->acquires &&
           window->posix_calls == buffers_watch->posix_calls &&
           window->changes == buffer->inode->changes &&
           weir_clock_ns() - window->filled_ns < OLDEST_NS;
}

static bool copy_out(const struct window *window, const struct transfer *transfer,
                     const struct pattern *pattern)
{
    int64_t index = (pattern->low - window->low) / window->stride_bytes;
    int64_t start = window->low + index * window->stride_bytes;
    int64_t position = index * window->record_bytes;

    if (pattern->high - start > min64(window->record_bytes, window->size_bytes - position))
        return false;
    transfer_on_image(transfer, window->data + position, start, INTO_CACHE);
    return true;
}

static bool fill(struct window *window, struct buffer *buffer, int64_t low,
                 const struct read_ahead_plan *plan)
{
    struct weir_layout *records =
        layout_loop(plan->count, plan->stride_bytes, layout_block(0, plan->record_bytes));
    struct store_outcome outcome;
    bool filled = false;
    UNINTERRUPTED;

    if (!window->data)
        window->data = weir_scratch_take(WINDOW_BYTES);
    window->acquires = epoch_ticket(&buffers_watch->acquires);
    window->posix_calls = buffer->inode->private_since;
    window->changes = epoch_ticket(&buffer->inode->changes);
    if (records && window->data && layout_in_range(low + records->high)) {
        struct transfer transfer = { DIRECTION_READ, selection_whole(records, low),
                                     selection_contiguous((intptr_t)window->data, records->size) };

        /* If this fails, the program's own read will say why. */
        filled = through_transfer(buffer, &transfer, &outcome, NULL) == 0;
    }
    weir_layout_destroy(records);
    window->owner = buffer;
    window->low = low;
    window->record_bytes = plan->record_bytes;
    window->stride_bytes = plan->stride_bytes;
    window->size_bytes = filled ? outcome.done_bytes : 0;
    buffer->read_middle = low + ((plan->count - 1) * plan->stride_bytes + plan->record_bytes) / 2;
    window->filled_ns = weir_clock_ns();
    return filled;
}

/* Locked. The buffer's own if it still has one, or else the next in turn. */
static struct window *take_window(struct buffer *buffer)
{
    static atomic_uint turn;

    if (buffer->window) {
        pthread_mutex_lock(&buffer->window->mutex);
        if (buffer->window->owner == buffer)
            return buffer->window;
        pthread_mutex_unlock(&buffer->window->mutex);
    }
    buffer->window = &windows[turn++ % WINDOWS];
    pthread_mutex_lock(&buffer->window->mutex);
    return buffer->window;
}

static void drop_window(struct buffer *buffer)
{
    struct window *window = buffer->window;

    if (!window)
        return;
    UNINTERRUPTED;

    pthread_mutex_lock(&window->mutex);
    if (window->owner == buffer) {
        weir_scratch_return(window->data, WINDOW_BYTES);
        window->data = NULL;
        window->owner = NULL;
    }
    pthread_mutex_unlock(&window->mutex);
    buffer->window = NULL;
}

/* False if the read does not continue the burst. */
static bool follow(struct buffer *buffer, const struct pattern *pattern)
{
    struct read_burst *steps = &buffer->steps;
    int64_t step = pattern->low - buffer->read_low, span = pattern_span(pattern);
    bool forwards =
        pattern->low >= buffer->read_high && pattern->ordered && span <= WINDOW_BYTES / 4;

    steps->regular = step == steps->step_bytes && span == steps->record_bytes;
    steps->step_bytes = max64(step, span);
    steps->record_bytes = span;
    buffer->read_low = pattern->low;
    buffer->read_high = pattern->high;
    return forwards;
}

enum lookup {
    SERVED,
    USED_UP,
    MISSED /* or there is none */
};

static enum lookup look_in_window(struct buffer *buffer, const struct transfer *transfer,
                                  const struct pattern *pattern, int64_t reached)
{
    struct window *window = buffer->window;
    enum lookup result = MISSED;

    pthread_mutex_lock(&window->mutex);
    if (is_fresh(window, buffer) && copy_out(window, transfer, pattern))
        result = SERVED;
    else if (is_fresh(window, buffer) && reached >= buffer->read_middle)
        result = USED_UP;
    pthread_mutex_unlock(&window->mutex);
    return result;
}

static void note_use(struct buffer *buffer, int64_t reached)
{
    bool was_used = reached >= buffer->read_middle;

    if (was_used && buffer->wasted_windows > 0)
        buffer->wasted_windows--;
    else if (!was_used && buffer->wasted_windows < MOST_DOUBLINGS)
        buffer->wasted_windows++;
}

static bool serve(struct buffer *buffer, const struct transfer *transfer)
{
    struct pattern pattern = selection_pattern(&transfer->file);
    struct burst *burst = &buffer->reads;
    int64_t reached = buffer->read_high;
    bool forwards = follow(buffer, &pattern);
    enum lookup found =
        forwards && buffer->window ? look_in_window(buffer, transfer, &pattern, reached) : MISSED;

    if (buffer->window && found != SERVED)
        note_use(buffer, reached);
    if (found != MISSED) {
        burst->calls++;
    } else {
        if (!forwards || buffer->window)
            burst->calls = 0;
        drop_window(buffer);
        burst_note(burst, buffer, DIRECTION_READ, &buffers_watch->acquires);
    }
    if (found == SERVED || !forwards)
        return found == SERVED;
    buffer->steps.calls = burst->calls;
    struct read_ahead_plan plan =
        plan_read_ahead(&burst->storage.costs, &buffer->steps, WINDOW_BYTES);

    if (buffer->mode == BUFFERING_ALWAYS && plan.count == 0)
        plan = (struct read_ahead_plan){ 1, WINDOW_BYTES / 4, WINDOW_BYTES / 4 };
    else if (buffer->mode != BUFFERING_ALWAYS && burst->calls <= BURST_CALLS
                                                                     << buffer->wasted_windows)
        return false;
    if (plan.count == 0 || !burst_is_ripe(burst, buffer, DIRECTION_READ))
        return false;
    struct window *window = take_window(buffer);
    bool served = fill(window, buffer, pattern.low, &plan) && copy_out(window, transfer, &pattern);

    pthread_mutex_unlock(&window->mutex);
    return served;
}

bool read_ahead(struct buffer *buffer, const struct transfer *transfer)
{
    pthread_mutex_lock(&buffer->read_mutex);
    bool served = serve(buffer, transfer);

    pthread_mutex_unlock(&buffer->read_mutex);
    return served;
}

void read_ahead_forget(struct buffer *buffer)
{
    pthread_mutex_lock(&buffer->read_mutex);
    drop_window(buffer);
    pthread_mutex_unlock(&buffer->read_mutex);
}
