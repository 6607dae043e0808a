#include "access/layout/lanes.h"

#include "common/units.h"

enum {
    CACHE_LINE = 64,
    CELLS_AT_A_TIME = 16,
    WAITING_STRETCHES = 2
};

bool lanes_find(const struct selection *selection, struct lanes *lanes)
{
    const struct weir_layout *loop = selection->layout, *lane = loop->body;

    if (loop->kind != LAYOUT_LOOP || loop->stride <= 0 || loop->stride >= CACHE_LINE ||
        lane->extents < CELLS_AT_A_TIME || lane->size / lane->extents > loop->stride ||
        selection->first % lane->size != 0 || selection->size % lane->size != 0)
        return false;
    int64_t skipped = selection->first / lane->size;

    lanes->first = selection_whole(lane, selection->origin + loop->shift + skipped * loop->stride);
    lanes->count = selection->size / lane->size;
    lanes->step = loop->stride;
    return lanes->count > 1;
}

/* Each stretch of cells waits its turn while it is fetched: the processor cannot foresee it. */
struct transposition {
    const struct lanes *lanes;
    char *packed;
    int64_t pitch;
    enum pack_way way;
    struct run waiting[WAITING_STRETCHES];
    int next;
};

static void transpose(struct transposition *t, const struct run *cells)
{
    if (cells->count > 0)
        grid_pack((struct copy_grid){ (char *)cells->offset, t->lanes->step, cells->stride },
                  (struct copy_grid){ t->packed, t->pitch, cells->size }, cells->size,
                  t->lanes->count, cells->count, t->way);
    t->packed += cells->count * cells->size;
}

static void take_turn(struct transposition *t, const struct run *cells)
{
    int64_t cell_bytes = t->lanes->count * t->lanes->step;

    for (int64_t i = 0; i < cells->count; i++)
        for (int64_t at = 0; at < cell_bytes; at += CACHE_LINE)
            __builtin_prefetch((const char *)(cells->offset + i * cells->stride + at));
    transpose(t, &t->waiting[t->next]);
    t->waiting[t->next] = *cells;
    t->next = (t->next + 1) % WAITING_STRETCHES;
}

static int transpose_run(void *context, const struct run *run)
{
    for (int64_t done = 0; done < run->count; done += CELLS_AT_A_TIME)
        take_turn(context, &(struct run){ run->offset + done * run->stride, run->size,
                                          min64(CELLS_AT_A_TIME, run->count - done), run->stride });
    return 0;
}

void lanes_pack(const struct lanes *lanes, char *packed, int64_t pitch, enum pack_way way)
{
    struct transposition t = { .lanes = lanes, .pitch = pitch, .way = way };

    t.packed = packed;
    selection_walk(&lanes->first, transpose_run, &t);
    for (int i = 0; i < WAITING_STRETCHES; i++)
        take_turn(&t, &(struct run){ 0 });
}
