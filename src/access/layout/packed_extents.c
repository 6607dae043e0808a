#include "access/layout/packed_extents.h"

#include "common/units.h"

enum {
    FULL = 1,
    CUT_BYTES = 4096,
    PADDING_BYTES = 8
};

struct description {
    struct packed_extents *packed;
    int64_t room;
};

static int add_run(void *context, const struct run *run)
{
    struct description *d = context;
    int64_t size = run->size, count = run->count;
    bool fits = size * count <= (d->room -= (int64_t)sizeof(struct packed_run));

    if (d->room <= 0)
        return FULL;
    if (!fits) {
        if (size > d->room && (size = round_down(d->room, CUT_BYTES)) == 0)
            return FULL;
        count = d->room / size;
    }
    d->packed->runs[d->packed->run_count++] =
        (struct packed_run){ (uint32_t)run->offset, (uint32_t)size, (uint32_t)count,
                             (uint32_t)run->stride };
    d->packed->data_bytes += (uint32_t)(size * count);
    d->room -= size * count;
    return fits ? 0 : FULL;
}

int64_t packed_extents_describe(struct packed_extents *packed, const struct selection *in_file,
                                int64_t chunk_low, int64_t room)
{
    struct description d = { packed, room - (int64_t)sizeof(*packed) - PADDING_BYTES };
    struct selection in_chunk = *in_file;

    if (d.room <= 0)
        return 0;
    in_chunk.origin -= chunk_low;
    *packed = (struct packed_extents){ 0 };
    selection_walk(&in_chunk, add_run, &d);
    return packed->data_bytes;
}

void packed_extents_pack(const struct packed_extents *packed, char *image, char *data,
                         enum pack_way way)
{
    const struct copy_kernels *kernels = copy_kernels_fastest();

    for (const struct packed_run *run = packed->runs; run < packed->runs + packed->run_count;
         run++) {
        char *in_image = image + run->offset;

        if (run->count == 1)
            kernels->block(way == PACK ? data : in_image, way == PACK ? in_image : data, run->size);
        else
            grid_pack((struct copy_grid){ in_image, 0, run->stride },
                      (struct copy_grid){ data, 0, run->size }, run->size, 1, run->count, way);
        data += (int64_t)run->size * run->count;
    }
}
