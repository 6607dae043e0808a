#include "mpiio/collective/chunk_buffer.h"

#include <errno.h>
#include <string.h>

#include "access/layout/skew.h"
#include "common/fail.h"
#include "common/scratch.h"

enum {
    EXTENTS_AT_A_TIME = 1 << 16
};

static int read_chunk(struct chunk_buffer *b)
{
    int64_t size = b->chunk.high - b->chunk.low;
    struct transfer whole = { DIRECTION_READ, selection_contiguous(b->chunk.low, size),
                              selection_contiguous((intptr_t)b->image, size) };
    struct store_outcome outcome;
    int rc = b->store->ops->transfer(b->store, &whole, &outcome, &b->err);

    b->done_bytes = rc == 0 ? outcome.done_bytes : 0;
    return rc;
}

/* The store's planner decides how: in one call if there are no holes, and safely otherwise. */
static int write_chunk(struct chunk_buffer *b)
{
    struct weir_piece extent = coverage_next(&b->coverage, 0, b->filled_hole_bytes);
    struct store_outcome outcome;
    int rc = 0;

    for (int i = 2; i >= 0; i--)
        if (b->to_lock[i].low < b->to_lock[i].high)
            b->store->ops->lock_ahead(b->store, b->to_lock[i].low, b->to_lock[i].high, i == 0);
    while (extent.size_bytes > 0 && rc == 0) {
        struct layout_list list = { 0 };

        for (int i = 0; i < EXTENTS_AT_A_TIME && extent.size_bytes > 0; i++) {
            layout_list_add_extent(&list, extent.offset, extent.size_bytes);
            extent = coverage_next(&b->coverage, extent.offset + extent.size_bytes,
                                   b->filled_hole_bytes);
        }
        struct weir_layout *covered = layout_list_finish(&list);

        if (!covered)
            return weir_fail(&b->err, -ENOMEM, "out of memory");
        struct transfer transfer = { DIRECTION_WRITE, selection_whole(covered, b->chunk.low),
                                     selection_whole(covered, (intptr_t)b->image) };

        rc = b->store->ops->transfer(b->store, &transfer, &outcome, &b->err);
        weir_layout_destroy(covered);
    }
    return rc;
}

static void serve_store(void *context)
{
    struct chunk_buffer *b = context;

    b->rc = b->direction == DIRECTION_READ ? read_chunk(b) : write_chunk(b);
}

bool chunk_buffer_init(struct chunk_buffer *b, struct store *store, enum direction direction,
                       int64_t largest_bytes, int64_t grain)
{
    int unit_log2 = coverage_unit_log2(grain);
    int64_t image_bytes = round_up(largest_bytes, SKEW_PERIOD_BYTES) + SKEW_PERIOD_BYTES;

    *b = (struct chunk_buffer){
        .store = store,
        .direction = direction,
        .memory_bytes = image_bytes + coverage_storage_bytes(image_bytes, unit_log2),
        .task = { .run = serve_store, .context = b },
    };
    if (!(b->memory = weir_scratch_take(b->memory_bytes)))
        return false;
    b->coverage = (struct coverage){ (uint64_t *)(b->memory + image_bytes), unit_log2, 0 };
    return true;
}

void chunk_buffer_release(struct chunk_buffer *b)
{
    weir_task_wait(&b->task);
    weir_scratch_return(b->memory, b->memory_bytes);
}

void chunk_buffer_assign(struct chunk_buffer *b, struct chunk chunk, int64_t filled_hole_bytes)
{
    b->filled_hole_bytes = filled_hole_bytes;
    b->chunk = chunk;
    /* The kernel copies fastest between addresses that are aligned alike. */
    b->image = b->memory + chunk.low % SKEW_PERIOD_BYTES;
    if (b->direction == DIRECTION_WRITE)
        coverage_clear(&b->coverage, chunk.high - chunk.low);
    if (filled_hole_bytes > 0)
        memset(b->image, 0, chunk.high - chunk.low);
}

void chunk_buffer_start(struct chunk_buffer *b, bool on_a_thread)
{
    if (on_a_thread && b->chunk.low < b->chunk.high)
        weir_task_start(&b->task);
    else
        serve_store(b);
}

int chunk_buffer_finish(struct chunk_buffer *b, struct weir_error *err)
{
    weir_task_wait(&b->task);
    int rc = b->rc;

    if (rc < 0 && err)
        *err = b->err;
    b->rc = 0;
    return rc;
}
