#include "access/method/method.h"
#include "common/units.h"

static int64_t sweep(const struct job *job, int64_t from, int64_t to, int64_t window_bytes,
                     window_visitor *visit, void *context)
{
    const struct selection *in_file = &job->transfer->file;
    int64_t position = from;

    while (position < to) {
        int64_t low = round_down(selection_offset(in_file, position), window_bytes);
        int64_t size = min64(selection_position(in_file, low + window_bytes), to) - position;
        struct transfer part = transfer_slice(job->transfer, position, size);
        int64_t done = visit(job, &part, context);

        if (done < 0)
            return done;
        position += done;
        if (done < size)
            break;
    }
    return position - from;
}

static int64_t starting_position(const struct job *job, int64_t window_bytes)
{
    const struct file_options *options = &job->file->options;

    if (job->transfer->direction == DIRECTION_READ || options->neighbour_index == 0 ||
        job->pattern.pieces == 1)
        return 0;
    int64_t share = job->pattern.size / options->neighbour_count * options->neighbour_index;
    int64_t offset = selection_offset(&job->transfer->file, share);

    return selection_position(&job->transfer->file, round_down(offset, window_bytes));
}

int64_t method_each_window(const struct job *job, int64_t window_bytes, window_visitor *visit,
                           void *context)
{
    int64_t start = starting_position(job, window_bytes);
    int64_t tail = sweep(job, start, job->pattern.size, window_bytes, visit, context);

    if (tail < job->pattern.size - start)
        return tail;
    int64_t head = sweep(job, 0, start, window_bytes, visit, context);
    return head < 0 ? head : head + tail;
}
