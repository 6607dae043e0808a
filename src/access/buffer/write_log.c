#include "access/buffer/write_log.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/thread.h"

enum {
    /* A shorter run is spelt out, which takes less memory than a loop. */
    LOOP_EXTENTS = 8,
    /* An extent that is spelt out or sorted, and a run of any length. */
    EXTENT_BYTES = 128,
    RUN_BYTES = LOOP_EXTENTS * EXTENT_BYTES
};

static bool stays_ordered(const struct write_log *log, const struct pattern *pattern)
{
    return !log->unordered && pattern->ordered && (log->size == 0 || pattern->low >= log->high);
}

int64_t write_log_bytes_with(const struct write_log *log, const struct selection *in_file,
                             const struct pattern *pattern)
{
    int64_t extents = min64(pattern->extents, WRITE_LOG_BYTES);
    int64_t bytes = log->size + min64(pattern->size, WRITE_LOG_BYTES) + extents * EXTENT_BYTES;

    if (!stays_ordered(log, pattern))
        return bytes + log->extents * EXTENT_BYTES;
    if (extents > 1 && selection_runs(in_file) < extents / LOOP_EXTENTS)
        bytes += selection_runs(in_file) * RUN_BYTES - extents * EXTENT_BYTES;
    return bytes + log->index_bytes;
}

static void forget_layouts(struct write_log *log)
{
    weir_layout_destroy(log->in_file);
    weir_layout_destroy(log->in_data);
    log->in_file = log->in_data = NULL;
}

static bool joins(struct write_log *log, struct run *last, const struct run *run)
{
    if (last->count == 1 && run->offset == last->offset + last->size) {
        last->size += run->size;
        return true;
    }
    if (run->size != last->size || run->offset < last->offset + last->size)
        return false;
    if (last->count == 1)
        last->stride = run->offset - last->offset;
    if (run->offset != last->offset + last->count * last->stride)
        return false;
    atomic_signal_fence(memory_order_release);
    log->extents++;
    if (last->count++ < LOOP_EXTENTS)
        log->index_bytes += EXTENT_BYTES;
    return true;
}

static int add_run(void *context, const struct run *run)
{
    struct write_log *log = context;

    if (run->count == 1 && log->run_count > 0 && joins(log, &log->runs[log->run_count - 1], run))
        return 0;
    if (log->run_count == log->run_capacity) {
        DEFER_SIGNALS_IF(log->runs); /* a handler's flush would follow the old pointer */
        int64_t capacity = 2 * log->run_capacity + 16;
        struct run *runs = reallocarray(log->runs, capacity, sizeof(*runs));

        if (!runs)
            return -1;
        log->runs = runs;
        log->run_capacity = capacity;
    }
    log->runs[log->run_count] = *run;
    atomic_signal_fence(memory_order_release);
    log->run_count++;
    log->extents += run->count;
    log->index_bytes += min64(run->count, LOOP_EXTENTS) * EXTENT_BYTES;
    return 0;
}

static bool add_runs(struct write_log *log, const struct selection *in_file)
{
    struct write_log before = *log;
    struct run last = log->run_count > 0 ? log->runs[log->run_count - 1] : (struct run){ 0 };

    if (selection_walk(in_file, add_run, log) == 0)
        return true;
    before.runs = log->runs;
    before.run_capacity = log->run_capacity;
    *log = before;
    if (log->run_count > 0)
        log->runs[log->run_count - 1] = last;
    return false;
}

bool write_log_add(struct write_log *log, const struct transfer *transfer,
                   const struct pattern *pattern)
{
    if (log->in_file)
        forget_layouts(log);
    if (selection_is_block(&transfer->file)
            ? add_run(log, &(struct run){ pattern->low, pattern->size, 1, 0 }) < 0
            : !add_runs(log, &transfer->file))
        return false;
    if (selection_is_block(&transfer->memory))
        memcpy(log->data + log->size, (void *)selection_block_offset(&transfer->memory),
               pattern->size);
    else
        selection_pack(&transfer->memory, log->data + log->size, PACK);
    log->unordered = !stays_ordered(log, pattern);
    log->low = log->size == 0 ? pattern->low : min64(log->low, pattern->low);
    log->high = max64(log->high, pattern->high);
    atomic_signal_fence(memory_order_release);
    log->size += pattern->size;
    return true;
}

/* The runs may be ahead of the size. */
void write_log_repair(struct write_log *log)
{
    int64_t rest = log->size, kept = 0;

    log->extents = 0;
    for (struct run *run = log->runs; rest > 0 && kept < log->run_count; run++, kept++) {
        run->size = min64(run->size, rest);
        run->count = min64(run->count, rest / run->size);
        log->extents += run->count;
        rest -= run->count * run->size;
    }
    log->run_count = kept;
    log->in_file = log->in_data = NULL;
}

static void lay_out_in_order(const struct write_log *log, struct layout_list *in_file,
                             struct layout_list *in_data)
{
    for (const struct run *run = log->runs; run < log->runs + log->run_count; run++)
        if (run->count >= LOOP_EXTENTS)
            layout_list_add(in_file, run->offset,
                            layout_loop(run->count, run->stride, layout_block(0, run->size)));
        else
            for (int64_t i = 0; i < run->count; i++)
                layout_list_add_extent(in_file, run->offset + i * run->stride, run->size);
    layout_list_add_extent(in_data, 0, log->size);
}

/* A later write has a higher position. */
struct extent {
    int64_t offset;
    int32_t size, position;
};

static int by_offset(const void *a, const void *b)
{
    return weir_order(((const struct extent *)a)->offset, ((const struct extent *)b)->offset);
}

/* A heap, with the latest write on top. */
static void heap_push(struct extent *heap, int64_t *count, struct extent extent)
{
    int64_t at = (*count)++;

    for (; at > 0 && heap[(at - 1) / 2].position < extent.position; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = extent;
}

static void heap_pop(struct extent *heap, int64_t *count)
{
    struct extent last = heap[--*count];
    int64_t at = 0;

    for (int64_t child = 1; child < *count; at = child, child = 2 * at + 1) {
        child += child + 1 < *count && heap[child + 1].position > heap[child].position;
        if (heap[child].position < last.position)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
}

/* Sweeps over the extents by offset. Those that have begun are kept in a heap, which takes the
 * places that they have left at the start of the array. */
static void lay_out_latest(struct extent *extents, int64_t count, struct layout_list *in_file,
                           struct layout_list *in_data)
{
    int64_t next = 0, begun = 0, at = 0;

    while (next < count || begun > 0) {
        if (begun == 0)
            at = extents[next].offset;
        while (next < count && extents[next].offset == at)
            heap_push(extents, &begun, extents[next++]);
        struct extent top = extents[0];
        int64_t end = min64(top.offset + top.size, next < count ? extents[next].offset : INT64_MAX);

        layout_list_add_extent(in_file, at, end - at);
        layout_list_add_extent(in_data, top.position + (at - top.offset), end - at);
        at = end;
        while (begun > 0 && extents[0].offset + extents[0].size <= at)
            heap_pop(extents, &begun);
    }
}

static bool lay_out_sorted(const struct write_log *log, struct layout_list *in_file,
                           struct layout_list *in_data)
{
    struct extent *extents = calloc(log->extents, sizeof(*extents));
    int64_t count = 0, position = 0;

    if (!extents)
        return false;
    for (const struct run *run = log->runs; run < log->runs + log->run_count; run++)
        for (int64_t i = 0; i < run->count; i++, position += run->size)
            extents[count++] = (struct extent){ run->offset + i * run->stride, (int32_t)run->size,
                                                (int32_t)position };
    qsort(extents, count, sizeof(*extents), by_offset);
    lay_out_latest(extents, count, in_file, in_data);
    free(extents);
    return true;
}

bool write_log_transfer(struct write_log *log, struct transfer *transfer)
{
    struct layout_list in_file = { 0 }, in_data = { 0 };

    if (!log->in_file) {
        if (!log->unordered)
            lay_out_in_order(log, &in_file, &in_data);
        else if (!lay_out_sorted(log, &in_file, &in_data))
            return false;
        log->in_file = layout_list_finish(&in_file);
        log->in_data = layout_list_finish(&in_data);
    }
    if (!log->in_file || !log->in_data) {
        forget_layouts(log);
        return false;
    }
    *transfer = (struct transfer){ DIRECTION_WRITE, selection_whole(log->in_file, 0),
                                   selection_whole(log->in_data, (intptr_t)log->data) };
    return true;
}

void write_log_clear(struct write_log *log)
{
    forget_layouts(log);
    free(log->runs);
    *log = (struct write_log){ .data = log->data };
}
