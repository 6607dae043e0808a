#include "access/layout/pack.h"

#include "common/units.h"

enum {
    FEW_EXTENTS = 16,
    TILE_BYTES = 8192
};

static void pack(const struct weir_layout *layout, int64_t origin, int64_t position, int64_t size,
                 char *packed, enum pack_way way);

static void pack_extent(int64_t address, int64_t size, char *packed, enum pack_way way)
{
    if (way == PACK)
        copy_kernels_fastest()->block(packed, (const char *)address, size);
    else
        copy_kernels_fastest()->block((char *)address, packed, size);
}

struct few_runs {
    struct run runs[FEW_EXTENTS];
    int count;
};

static int note_run(void *context, const struct run *run)
{
    struct few_runs *few = context;

    few->runs[few->count++] = *run;
    return 0;
}

/* An array of small structs: one field at a time, over as many structs as stay in the cache. */
static void pack_by_field(const struct weir_layout *body, int64_t origin, int64_t stride,
                          int64_t count, char *packed, enum pack_way way)
{
    struct selection one = selection_whole(body, 0);
    struct few_runs few = { .count = 0 };
    int64_t tile = max64(TILE_BYTES / max64(max64(stride, -stride), body->size), 4);

    selection_walk(&one, note_run, &few);
    for (int64_t done = 0; done < count; done += tile) {
        char *field = packed + done * body->size;

        for (const struct run *run = few.runs; run < few.runs + few.count; run++) {
            char *start = (char *)(origin + done * stride + run->offset);

            grid_pack((struct copy_grid){ start, run->stride, stride },
                      (struct copy_grid){ field, run->size, body->size }, run->size, run->count,
                      min64(tile, count - done), way);
            field += run->count * run->size;
        }
    }
}

static void pack_iterations(const struct weir_layout *body, int64_t origin, int64_t stride,
                            int64_t count, char *packed, enum pack_way way)
{
    if (body->kind == LAYOUT_BLOCK) {
        grid_pack((struct copy_grid){ (char *)(origin + body->low), 0, stride },
                  (struct copy_grid){ packed, 0, body->size }, body->size, 1, count, way);
    } else if (body->kind == LAYOUT_LOOP && body->body->kind == LAYOUT_BLOCK && body->count >= 4) {
        char *start = (char *)(origin + body->shift + body->body->low);

        grid_pack((struct copy_grid){ start, stride, body->stride },
                  (struct copy_grid){ packed, body->size, body->body->size }, body->body->size,
                  count, body->count, way);
    } else if (body->extents <= FEW_EXTENTS && count >= 4) {
        pack_by_field(body, origin, stride, count, packed, way);
    } else {
        for (int64_t i = 0; i < count; i++)
            pack(body, origin + i * stride, 0, body->size, packed + i * body->size, way);
    }
}

static void pack_loop(const struct weir_layout *loop, int64_t origin, int64_t position,
                      int64_t size, char *packed, enum pack_way way)
{
    const struct weir_layout *body = loop->body;

    while (size > 0) {
        int64_t start = origin + loop->shift + position / body->size * loop->stride;
        int64_t skip = position % body->size, part = min64(size, body->size - skip);

        if (part < body->size) {
            pack(body, start, skip, part, packed, way);
        } else {
            part = round_down(size, body->size);
            pack_iterations(body, start, loop->stride, part / body->size, packed, way);
        }
        position += part;
        packed += part;
        size -= part;
    }
}

static void pack_list(const struct weir_layout *list, int64_t origin, int64_t position,
                      int64_t size, char *packed, enum pack_way way)
{
    int64_t end = position + size;
    int64_t whole_end = end == list->size ? list->count : layout_entry_at(list, end);

    for (int64_t index = layout_entry_at(list, position); position < end;) {
        const struct layout_entry *entry = &list->entries[index];
        const struct weir_layout *body = layout_entry_body(list, index);
        int64_t skip = position - entry->position, part;

        if (!list->branches && skip == 0 && index < whole_end) {
            if (way == PACK)
                copy_kernels_fastest()->gather(packed, origin, entry, whole_end - index);
            else
                copy_kernels_fastest()->scatter(origin, packed, entry, whole_end - index);
            index = whole_end;
            part = list->entries[index].position - position;
        } else {
            part = min64(entry[1].position, end) - position;
            pack(body ? body : &layout_stream, origin + entry->offset, skip, part, packed, way);
            index++;
        }
        position += part;
        packed += part;
    }
}

static void pack(const struct weir_layout *layout, int64_t origin, int64_t position, int64_t size,
                 char *packed, enum pack_way way)
{
    if (layout->kind == LAYOUT_BLOCK)
        pack_extent(origin + layout->low + position, size, packed, way);
    else if (layout->kind == LAYOUT_LOOP)
        pack_loop(layout, origin, position, size, packed, way);
    else
        pack_list(layout, origin, position, size, packed, way);
}

void selection_pack(const struct selection *selection, char *packed, enum pack_way way)
{
    if (selection->size > 0)
        pack(selection->layout, selection->origin, selection->first, selection->size, packed, way);
}
