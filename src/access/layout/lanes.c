#include "access/layout/lanes.h"

#include "common/units.h"

enum {
    CACHE_LINE = 64,
    CELLS_AT_A_TIME = 16
};

bool lanes_find(const struct selection *selection, struct lanes *lanes)
{
    const struct weir_layout *loop = selection->layout, *lane = loop->body;

    if (loop->kind != LAYOUT_LOOP || loop->stride <= 0 || loop->stride >= CACHE_LINE ||
        lane->pieces < CELLS_AT_A_TIME || lane->size / lane->pieces > loop->stride ||
        selection->first % lane->size != 0 || selection->size % lane->size != 0)
        return false;
    int64_t skipped = selection->first / lane->size;

    lanes->first = selection_whole(lane, selection->origin + loop->shift + skipped * loop->stride);
    lanes->count = selection->size / lane->size;
    lanes->step = loop->stride;
    return lanes->count > 1;
}

struct transposition {
    const struct lanes *lanes;
    char *packed;
    int64_t pitch;
    enum pack_way way;
};

static int transpose_run(void *context, const struct run *run)
{
    struct transposition *t = context;

    for (int64_t done = 0; done < run->count; done += CELLS_AT_A_TIME) {
        int64_t cells = min64(CELLS_AT_A_TIME, run->count - done);
        char *start = (char *)(run->offset + done * run->stride);

        grid_pack((struct copy_grid){ start, t->lanes->step, run->stride },
                  (struct copy_grid){ t->packed, t->pitch, run->size }, run->size, t->lanes->count,
                  cells, t->way);
        t->packed += cells * run->size;
    }
    return 0;
}

void lanes_pack(const struct lanes *lanes, char *packed, int64_t pitch, enum pack_way way)
{
    selection_walk(&lanes->first, transpose_run,
                   &(struct transposition){ lanes, packed, pitch, way });
}
