/* Several calls in flight: threads take a request's spans one after another, each into a buffer of
 * its own, so that one thread's copying overlaps the others' waiting. */
#include "access/layout/cluster.h"
#include "access/layout/skew.h"
#include "access/method/call.h"
#include "access/method/method.h"
#include "common/scratch.h"
#include "common/workers.h"

struct sweep {
    const struct io_request *request;
    const struct transfer *part;
    int64_t gap_bytes;
    struct costs costs; /* a copy, since the file's change with every call */
    char *buffers;

    pthread_mutex_t mutex;
    int64_t position; /* of the next span */
    int64_t end;      /* the size, or where a read came short */
    int error;
};

struct worker {
    const struct sweep *sweep;
    char *buffer;
    int in_flight; /* as call_file takes it */
};

static int64_t call(const struct worker *worker, enum direction direction, char *buffer,
                    const struct pattern *span)
{
    return call_file(worker->sweep->request->file, direction, buffer, pattern_span(span), span->low,
                     worker->in_flight);
}

/* The kernel copies fastest between addresses that are aligned alike. */
static char *image_of(const struct worker *worker, const struct pattern *span)
{
    return worker->buffer + span->low % SKEW_PERIOD_BYTES;
}

/* Takes in the small gap at a window's edge, since read-ahead stops at any gap between calls. */
static struct pattern widen(const struct sweep *sweep, struct pattern span)
{
    int64_t window = sweep->request->plan->window_bytes;
    int64_t low = max64(round_down(span.low, window), sweep->request->pattern.low);
    int64_t high = min64(round_up(span.high, window), sweep->request->pattern.high);

    if (span.low - low <= sweep->gap_bytes)
        span.low = low;
    if (high - span.high <= sweep->gap_bytes)
        span.high = high;
    return span;
}

static int64_t read_span(const struct worker *worker, const struct transfer *part,
                         const struct pattern *span)
{
    char *image = image_of(worker, span);
    int64_t got = call(worker, DIRECTION_READ, image, span);
    struct transfer present = *part;

    if (got < 0)
        return got;
    if (span->low + got < span->high)
        present = transfer_within(part, span->low, span->low + got);
    transfer_on_image(&present, image, span->low,
                      repack_aim_for(worker->sweep->request->pattern.size));
    return present.file.size;
}

static int64_t write_span(const struct worker *worker, const struct transfer *part,
                          const struct pattern *span)
{
    char *image = image_of(worker, span);

    if (span->size < pattern_span(span)) {
        int rc = call_read_to_modify(worker->sweep->request->file, image, pattern_span(span),
                                     span->low, worker->in_flight);

        if (rc < 0)
            return rc;
    }
    transfer_on_image(part, image, span->low, INTO_CACHE);
    int64_t done = call(worker, DIRECTION_WRITE, image, span);

    return done < 0 ? done : span->size;
}

static int64_t move_whole(const struct worker *worker, const struct transfer *part,
                          const struct pattern *span)
{
    if (span->size == pattern_span(span) && selection_is_block(&part->memory)) {
        char *bytes = (char *)selection_block_offset(&part->memory);

        if (!call_is_skewed(part->direction, bytes, span->size, span->low))
            return call(worker, part->direction, bytes, span);
    }
    if (part->direction == DIRECTION_WRITE)
        return write_span(worker, part, span);
    struct pattern widened = span->size < pattern_span(span) ? widen(worker->sweep, *span) : *span;

    return read_span(worker, part, &widened);
}

static int64_t move_span(const struct worker *worker, const struct transfer *part)
{
    const struct sweep *sweep = worker->sweep;
    struct pattern span = selection_pattern(&part->file);
    int64_t position = 0;

    if (span.size == pattern_span(&span) || sweep->gap_bytes == LAYOUT_LIMIT ||
        plan_sieves(&sweep->costs, part->direction, &span))
        return move_whole(worker, part, &span);
    for (bool whole = true; position < part->file.size && whole;) {
        struct transfer extent =
            transfer_slice(part, position, selection_cluster(&part->file, position, 0).size);

        span = selection_pattern(&extent.file);
        int64_t done = move_whole(worker, &extent, &span);

        if (done < 0)
            return done;
        position += done;
        whole = done == span.size;
    }
    return position;
}

static struct transfer span_at(const struct sweep *sweep, int64_t position)
{
    const struct selection *in_file = &sweep->part->file;
    int64_t window = sweep->request->plan->window_bytes;
    int64_t high = round_down(selection_offset(in_file, position), window) + window;
    struct selection in_window =
        selection_slice(in_file, position, selection_position(in_file, high) - position);

    return transfer_slice(sweep->part, position,
                          selection_cluster(&in_window, 0, sweep->gap_bytes).size);
}

static void work(void *context, int number)
{
    struct sweep *sweep = context;
    const struct method_plan *plan = sweep->request->plan;
    struct worker worker = { sweep, sweep->buffers + number * plan->window_bytes,
                             number == 0 ? plan->depth : 0 };

    pthread_mutex_lock(&sweep->mutex);
    while (sweep->position < sweep->end && !sweep->error) {
        int64_t position = sweep->position;
        struct transfer span = span_at(sweep, position);

        sweep->position += span.file.size;
        pthread_mutex_unlock(&sweep->mutex);
        int64_t done = move_span(&worker, &span);

        pthread_mutex_lock(&sweep->mutex);
        if (done < 0 && !sweep->error)
            sweep->error = (int)done;
        else if (done >= 0 && done < span.file.size)
            sweep->end = min64(sweep->end, position + done);
    }
    pthread_mutex_unlock(&sweep->mutex);
}

int64_t spans_transfer(const struct io_request *request, const struct transfer *part,
                       int64_t gap_bytes)
{
    int depth = (int)min64(request->plan->depth, WEIR_MOST_WORKERS);
    int64_t buffer_bytes = depth * request->plan->window_bytes;
    struct sweep sweep = {
        .request = request,
        .part = part,
        .gap_bytes = gap_bytes,
        .costs = request->file->storage.costs,
        .buffers = weir_scratch_take(buffer_bytes),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .end = part->file.size,
    };

    if (!sweep.buffers)
        return -ENOMEM;
    weir_workers_run(depth, work, &sweep);
    weir_scratch_return(sweep.buffers, buffer_bytes);
    return sweep.error ? sweep.error : sweep.end;
}
