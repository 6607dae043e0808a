#include "access/method/method.h"
#include "common/units.h"

static int64_t sweep(const struct io_request *request, int64_t from, int64_t to,
                     int64_t window_bytes, int64_t batch_bytes, window_visitor *visit,
                     void *context)
{
    const struct selection *in_file = &request->transfer->file;
    int64_t position = from;

    while (position < to) {
        int64_t low = round_down(selection_offset(in_file, position), window_bytes);
        int64_t last = selection_offset(in_file, min64(position + batch_bytes, to - 1));
        int64_t high = max64(round_down(last + window_bytes / 2, window_bytes), low + window_bytes);
        int64_t size = min64(selection_position(in_file, high), to) - position;
        struct transfer part = transfer_slice(request->transfer, position, size);
        int64_t done = visit(request, &part, context);

        if (done < 0)
            return done;
        position += done;
        if (done < size)
            break;
    }
    return position - from;
}

static int64_t starting_position(const struct io_request *request, int64_t window_bytes)
{
    const struct store_options *options = &request->file->options;

    if (request->transfer->direction == DIRECTION_READ || file_contenders(request->file) == 1 ||
        request->pattern.extents == 1)
        return 0;
    int64_t share = request->pattern.size / options->ranks * options->rank;
    int64_t offset = selection_offset(&request->transfer->file, share);

    return selection_position(&request->transfer->file, round_down(offset, window_bytes));
}

int64_t method_each_window(const struct io_request *request, int64_t window_bytes,
                           int64_t batch_bytes, window_visitor *visit, void *context)
{
    int64_t start = starting_position(request, window_bytes);
    int64_t tail =
        sweep(request, start, request->pattern.size, window_bytes, batch_bytes, visit, context);

    if (tail < request->pattern.size - start)
        return tail;
    int64_t head = sweep(request, 0, start, window_bytes, batch_bytes, visit, context);
    return head < 0 ? head : head + tail;
}

static int64_t visit_window(const struct io_request *request, int64_t low, int64_t window_bytes,
                            window_visitor *visit)
{
    struct transfer part = transfer_within(request->transfer, low, low + window_bytes);

    return part.file.size > 0 ? visit(request, &part, NULL) : 0;
}

int64_t method_each_window_in_turns(const struct io_request *request, int64_t window_bytes,
                                    window_visitor *visit)
{
    const struct store_options *options = &request->file->options;
    int64_t row_bytes = options->ranks * window_bytes;
    int64_t own = options->rank * window_bytes, done = 0;
    int64_t first_row = round_down(request->pattern.low, row_bytes);

    for (int64_t row = first_row; row - row_bytes < request->pattern.high && done >= 0;
         row += row_bytes) {
        done = visit_window(request, row + own, window_bytes, visit);
        for (int64_t at = 0; row > first_row && at < row_bytes && done >= 0; at += window_bytes)
            if (at != own)
                done = visit_window(request, row - row_bytes + at, window_bytes, visit);
    }
    return done < 0 ? done : request->pattern.size;
}
