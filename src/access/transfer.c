/* The path of a request: transpose interleaved memory if need be, then dispatch it. */
#include <errno.h>

#include "access/dispatch.h"
#include "access/layout/lanes.h"
#include "common/fail.h"
#include "common/scratch.h"
#include "common/shallow.h"
#include "common/units.h"

#define PANEL_BYTES (8 * MIB)
#define CACHED_PANEL_BYTES (2 * MIB)
#define LANES_WORTH_BYTES (32 * KIB)

enum {
    PANEL_LANES = 32
};

/* Some lanes, or the same stretch of each, packed side by side in a buffer. */
struct panel {
    struct lanes lanes;
    int64_t position; /* in the transfer, of the first lane's stretch */
    int64_t lane_bytes, pitch;
    char *buffer;
};

/* 0, a negative errno, or 1 if a read came short. */
static int move_panel(struct weir_file *file, const struct transfer *transfer,
                      const struct panel *panel, struct store_outcome *outcome)
{
    bool joined = panel->pitch == panel->lane_bytes && panel->lanes.first.size == panel->lane_bytes;
    int64_t parts = joined ? 1 : panel->lanes.count;
    int64_t size = panel->lanes.first.size * (joined ? panel->lanes.count : 1);

    if (transfer->direction == DIRECTION_WRITE)
        lanes_pack(&panel->lanes, panel->buffer, panel->pitch, PACK);
    for (int64_t i = 0; i < parts; i++) {
        struct transfer part = {
            transfer->direction,
            selection_slice(&transfer->file, panel->position + i * panel->lane_bytes, size),
            selection_contiguous((intptr_t)panel->buffer + i * panel->pitch, size),
        };
        int64_t done = dispatch(file, &part, outcome);

        if (done != size)
            return done < 0 ? (int)done : 1;
    }
    if (transfer->direction == DIRECTION_READ)
        lanes_pack(&panel->lanes, panel->buffer, panel->pitch, UNPACK);
    return 0;
}

static int move_panels(struct weir_file *file, const struct transfer *transfer,
                       const struct lanes *all, char *buffer, struct store_outcome *outcome)
{
    int64_t lane_bytes = all->first.size;
    /* Only local calls are cheap enough to be cut to what the processor's cache holds. */
    int64_t room = file->storage.local ? CACHED_PANEL_BYTES : PANEL_BYTES;
    int64_t width = min64(all->count, max64(PANEL_LANES, room / lane_bytes));
    /* A power of two, which suits the page cache. */
    int64_t stretch = min64(lane_bytes, INT64_C(1) << (63 - __builtin_clzll(room / width)));
    struct pattern in_file = selection_pattern(&transfer->file);
    struct panel panel = { .lane_bytes = lane_bytes, .buffer = buffer };
    int rc = 0;

    if (width * lane_bytes <= room)
        stretch = lane_bytes;
    panel.pitch = stretch;
    dispatch_reserve(file, transfer->direction, &in_file);
    for (int64_t lane = 0; lane < all->count && rc == 0; lane += width)
        for (int64_t at = 0; at < lane_bytes && rc == 0; at += stretch) {
            panel.lanes = (struct lanes){
                selection_slice(&all->first, at, min64(stretch, lane_bytes - at)),
                min64(width, all->count - lane),
                all->step,
            };
            panel.lanes.first.origin += lane * all->step;
            panel.position = lane * lane_bytes + at;
            rc = move_panel(file, transfer, &panel, outcome);
        }
    return rc;
}

/* Lanes are read out of order, so the end of the file must not fall among them. */
static bool may_reorder(struct weir_file *file, const struct transfer *transfer)
{
    int64_t size;

    return transfer->direction == DIRECTION_WRITE ||
           (file_get_size(&file->store, &size, NULL) == 0 &&
            selection_pattern(&transfer->file).high <= size);
}

WEIR_SHALLOW int64_t move(struct weir_file *file, const struct transfer *transfer,
                          struct store_outcome *outcome)
{
    struct lanes lanes;
    char *buffer;

    if (transfer->file.size >= LANES_WORTH_BYTES && lanes_find(&transfer->memory, &lanes) &&
        may_reorder(file, transfer) && (buffer = weir_scratch_take(PANEL_BYTES))) {
        int rc = move_panels(file, transfer, &lanes, buffer, outcome);

        weir_scratch_return(buffer, PANEL_BYTES);
        if (rc <= 0)
            return rc < 0 ? rc : transfer->file.size;
    }
    return dispatch(file, transfer, outcome);
}

/* Once the program has given up its lock, a read-modify-write may have undone part of a write. */
static int64_t move_until_safe(struct weir_file *file, const struct transfer *transfer,
                               struct store_outcome *outcome)
{
    file->locks.uncovered = false;
    for (;;) {
        int64_t done = move(file, transfer, outcome);
        int again = done >= 0 && transfer->direction == DIRECTION_WRITE
                        ? range_lock_recheck(&file->locks)
                        : 0;

        if (again <= 0)
            return again < 0 ? again : done;
    }
}

static void follow_buffer(struct weir_file *file, const struct selection *memory)
{
    int64_t start = selection_is_block(memory) ? selection_block_offset(memory) : 0;

    file->buffer_bytes =
        start == 0 ? 0 : memory->size + (start == file->buffer_end ? file->buffer_bytes : 0);
    file->buffer_end = start + memory->size;
}

int file_transfer(struct store *store, const struct transfer *transfer,
                  struct store_outcome *outcome, struct weir_error *err)
{
    struct weir_file *file = file_of(store);

    *outcome = (struct store_outcome){ .method = WEIR_METHOD_PLAIN, .why = "nothing to move" };
    if (transfer->file.size == 0)
        return 0;
    struct transfer narrowed;

    if (!selection_is_block(&transfer->file) || !selection_is_block(&transfer->memory)) {
        narrowed = transfer_slice(transfer, 0, transfer->file.size);
        transfer = &narrowed;
    }
    pthread_mutex_lock(&file->mutex);
    follow_buffer(file, &transfer->memory);
    if (file->lockahead.unexpanded && selection_pattern(&transfer->file).low < file->lockahead.low)
        lockahead_end(&file->lockahead, file->fd);
    /* A rank then sees another node's write as soon as that has returned. */
    bool fresh = transfer->direction == DIRECTION_READ &&
                 (file->reads_fresh || writers_seen(&file->writers));
    int64_t done = file_activate(file);

    if (done == 0 && fresh)
        done = file_read_fresh(file);
    if (done == 0)
        done = move_until_safe(file, transfer, outcome);
    if (file->direct_fd >= 0)
        direct_rest(file);
    pthread_mutex_unlock(&file->mutex);
    if (done < 0)
        return weir_fail_errno(err, (int)done, file->path, direction_name(transfer->direction));
    outcome->done_bytes = done;
    return 0;
}
