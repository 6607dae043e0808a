#include "access/dispatch.h"

#include <errno.h>
#include <sys/uio.h>

/* Samples the page cache. Where the file system will not tell, scattered extents rarely are in it.
 * A writer does not read a hole, since read-ahead would fill it with small pages. */
static enum residency residency_of(struct weir_file *file, const struct transfer *transfer)
{
    enum {
        SAMPLES = 4
    };
    bool writing = transfer->direction == DIRECTION_WRITE;
    int64_t step = transfer->file.size / SAMPLES;
    int misses = 0;
    char byte;

    if (writing && file->small_pages)
        return RESIDENCY_COLD;
    for (int i = 0; i < SAMPLES; i++) {
        int64_t offset = selection_offset(&transfer->file, step * i + step / 2);

        if (writing && file_is_hole(file, offset, offset + 1))
            misses++;
        else if (preadv2(file->fd, &(struct iovec){ &byte, 1 }, 1, offset, RWF_NOWAIT) < 0)
            misses += errno == EAGAIN || !file->filesystem.local;
    }
    return misses <= SAMPLES / 2 ? RESIDENCY_CACHED : RESIDENCY_COLD;
}

static bool would_fill_holes(struct weir_file *file, enum direction direction)
{
    int64_t size;

    return file->filesystem.fills_mapped_holes && direction == DIRECTION_READ &&
           file_size_for_mapping(file, DIRECTION_READ, &size) < 0;
}

/* What takes a system call to find out is asked only once a plan depends on it. */
static struct method_plan plan_for(struct weir_file *file, const struct transfer *transfer)
{
    struct storage storage = file->storage;
    struct circumstances how = {
        .direction = transfer->direction,
        .hints = file->options.hints[transfer->direction],
        .ranks = file_contenders(file),
        .tiled = file->advice == ADVICE_TILED,
    };

    for (;;) {
        struct method_plan plan = plan_method(&storage, &how, &transfer->file);

        if (plan.asks_residency)
            how.residency = residency_of(file, transfer);
        else if (plan.method == WEIR_METHOD_DIRECT && !direct_prepare(file))
            storage.no_direct = file->storage.no_direct;
        else if (plan.method == WEIR_METHOD_MAP && would_fill_holes(file, how.direction))
            storage.no_map = "a mapping would fill the file's holes with memory";
        else
            return plan;
    }
}

void dispatch_reserve(struct weir_file *file, enum direction direction,
                      const struct pattern *pattern)
{
    if (direction == DIRECTION_WRITE && pattern_fills_pages(pattern) &&
        (pattern_span(pattern) - pattern->size < pattern->extents * (PLAN_PAGE_BYTES / 2) ||
         file->advice == ADVICE_TILED))
        file_reserve(&file->store, pattern->low, pattern->high);
}

static int64_t follow_plan(struct weir_file *file, const struct transfer *stretch,
                           struct store_outcome *outcome)
{
    struct method_plan plan = plan_for(file, stretch);
    struct io_request request = { file, stretch, selection_pattern(&stretch->file), &plan,
                                  outcome };

    outcome->method = plan.method;
    outcome->why = plan.why;
    outcome->predicted_ns += plan.predicted_ns;
    dispatch_reserve(file, stretch->direction, &request.pattern);
    if (plan.prefetches)
        return prefetch_transfer(&request);
    if (plan.unaligned) {
        int64_t done = unaligned_transfer(&request);

        return done == -EINVAL ? follow_plan(file, stretch, outcome) : done;
    }
    switch (plan.method) {
    case WEIR_METHOD_SIEVE:
        return sieve_transfer(&request);
    case WEIR_METHOD_MAP:
        return map_transfer(&request);
    case WEIR_METHOD_DIRECT:
        return direct_transfer(&request);
    default:
        return plain_transfer(&request);
    }
}

/* The outcome names the method of the largest stretch. */
int64_t dispatch_planned(struct weir_file *file, const struct transfer *transfer,
                         struct store_outcome *outcome)
{
    int64_t position = 0, largest = 0;

    while (position < transfer->file.size) {
        struct selection rest =
            selection_slice(&transfer->file, position, transfer->file.size - position);
        struct transfer stretch = transfer_slice(
            transfer, position, plan_stretch(&file->storage, transfer->direction, &rest));
        struct store_outcome before = *outcome;
        int64_t done = follow_plan(file, &stretch, outcome);

        if (done < 0)
            return done;
        if (stretch.file.size <= largest) {
            outcome->method = before.method;
            outcome->why = before.why;
        }
        largest = max64(largest, stretch.file.size);
        position += done;
        if (done < stretch.file.size)
            break;
    }
    return position;
}
