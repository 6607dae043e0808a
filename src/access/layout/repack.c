#include "access/layout/repack.h"

#include "access/layout/pack.h"
#include "common/units.h"

enum {
    BOUNCE_BYTES = 16384
};

/* A run, and how many of its bytes are done. */
struct cursor {
    struct run run;
    int64_t done;
};

static int64_t rest_of_extent(const struct cursor *cursor)
{
    return cursor->run.size - cursor->done % cursor->run.size;
}

/* How many blocks of `size` bytes come next at an even stride, and where. */
static int64_t next_blocks(const struct cursor *cursor, int64_t size, struct copy_grid *grid)
{
    const struct run *run = &cursor->run;
    int64_t extent = cursor->done / run->size;

    grid->start = (char *)(run->offset + extent * run->stride + cursor->done % run->size);
    grid->outer_stride = 0;
    grid->inner_stride = size == run->size ? run->stride : size;
    return size == run->size ? run->count - extent : rest_of_extent(cursor) / size;
}

struct lockstep {
    copy_grid_kernel *kernel;
    const struct selection *from;
    int64_t position;
    struct cursor to;
};

static int copy_source_run(void *context, const struct run *run)
{
    struct lockstep *step = context;
    struct cursor from = { *run, 0 };

    while (from.done < run->size * run->count) {
        int64_t size = min64(rest_of_extent(&from), rest_of_extent(&step->to));
        struct copy_grid source, target;
        int64_t count =
            min64(next_blocks(&from, size, &source), next_blocks(&step->to, size, &target));

        step->kernel(target, source, size, 1, count);
        from.done += size * count;
        step->to.done += size * count;
    }
    return 0;
}

static int fill_target_run(void *context, const struct run *run)
{
    struct lockstep *step = context;
    struct selection part = selection_slice(step->from, step->position, run->size * run->count);

    step->to = (struct cursor){ *run, 0 };
    step->position += part.size;
    return selection_walk(&part, copy_source_run, step);
}

static void copy_in_step(const struct selection *to, const struct selection *from,
                         copy_grid_kernel *kernel)
{
    selection_walk(to, fill_target_run, &(struct lockstep){ .kernel = kernel, .from = from });
}

static bool has_large_extents(const struct selection *selection)
{
    return selection->layout->size / COPY_STREAMED_BYTES >= selection->layout->extents;
}

/* With small extents, two passes through the first-level cache beat keeping two layouts in step. */
static void copy_by_bounce(const struct selection *to, const struct selection *from, bool streamed)
{
    _Alignas(64) char bounce[BOUNCE_BYTES];

    for (int64_t done = 0; done < to->size; done += BOUNCE_BYTES) {
        struct selection packed =
            selection_contiguous((intptr_t)bounce, min64(BOUNCE_BYTES, to->size - done));
        struct selection source = selection_slice(from, done, packed.size);
        struct selection target = selection_slice(to, done, packed.size);

        selection_pack(&source, bounce, PACK);
        if (streamed)
            copy_in_step(&target, &packed, copy_kernels_fastest()->stream);
        else
            selection_pack(&target, bounce, UNPACK);
    }
}

void selection_repack(const struct selection *to, const struct selection *from, enum repack_aim aim)
{
    const struct copy_kernels *kernels = copy_kernels_fastest();
    bool streamed = aim == PAST_CACHE && has_large_extents(to);

    if (!streamed && selection_is_block(to) && selection_is_block(from))
        kernels->block((char *)selection_block_offset(to),
                       (const char *)selection_block_offset(from), to->size);
    else if (!streamed && selection_is_block(to))
        selection_pack(from, (char *)selection_block_offset(to), PACK);
    else if (!streamed && selection_is_block(from))
        selection_pack(to, (char *)selection_block_offset(from), UNPACK);
    else if (has_large_extents(to) && has_large_extents(from))
        copy_in_step(to, from, streamed ? kernels->stream : kernels->grid);
    else
        copy_by_bounce(to, from, streamed);
    if (streamed)
        copy_fence();
}
