#include "access/layout/packed_extents.h"

#include "common/units.h"

/* The head, padding, and the runs that a cut at either end leaves short. */
enum {
    PACKED_OVERHEAD_BYTES = 16 + 6 * sizeof(struct packed_run),
    GRAIN_BYTES = 4096
};

int64_t packed_extents_budget(const struct selection *in_file, int64_t room, int chunks)
{
    int64_t run_bytes = min64(in_file->layout->shortest_run, room);

    room -= chunks * PACKED_OVERHEAD_BYTES;
    return round_down(room * run_bytes / (run_bytes + (int64_t)sizeof(struct packed_run)),
                      GRAIN_BYTES);
}

static int add_run(void *context, const struct run *run)
{
    struct packed_extents *packed = context;

    packed->runs[packed->run_count++] =
        (struct packed_run){ (uint32_t)run->offset, (uint32_t)run->size, (uint32_t)run->count,
                             (uint32_t)run->stride };
    return 0;
}

void packed_extents_describe(struct packed_extents *packed, const struct selection *in_file,
                             int64_t chunk_low)
{
    struct selection in_chunk = *in_file;

    in_chunk.origin -= chunk_low;
    *packed = (struct packed_extents){ .data_bytes = (uint32_t)in_file->size };
    selection_walk(&in_chunk, add_run, packed);
}

void packed_extents_pack(const struct packed_extents *packed, char *image, char *data,
                         enum pack_way way)
{
    for (const struct packed_run *run = packed->runs; run < packed->runs + packed->run_count;
         run++) {
        grid_pack((struct copy_grid){ image + run->offset, 0, run->stride },
                  (struct copy_grid){ data, 0, run->size }, run->size, 1, run->count, way);
        data += (int64_t)run->size * run->count;
    }
}
