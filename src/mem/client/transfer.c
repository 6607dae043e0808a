#include "mem/client/transfer.h"

#include <errno.h>

#include "common/fail.h"
#include "common/scratch.h"
#include "mem/base/extents.h"
#include "mem/client/redundancy.h"
#include "mem/client/remote.h"
#include "mem/node/fragment.h"

struct sweep {
    struct mem_file *file;
    unsigned flags;
    extent_list lost;
    int64_t reached; /* the end of the furthest part that was moved */
    struct weir_error *err;
};

static int recover(struct sweep *sweep, uint32_t index)
{
    struct mem_file *file = sweep->file;
    uint32_t length;

    if (!file->recovered && !(file->recovered = weir_scratch_take(FRAGMENT_BYTES)))
        return mem_no_memory(sweep->err);
    int rc = redundancy_recover(file, index, file->recovered, &length, sweep->err);

    file->recovered_number = rc == 0 ? index + 1 : 0;
    return rc;
}

static int move_part(struct sweep *sweep, const struct transfer *whole, uint32_t index,
                     const struct transfer *part)
{
    struct mem_file *file = sweep->file;
    struct place place;
    int rc = mem_locate(file, index, sweep->flags & PASSING ? NULL : whole, &place, sweep->err);

    if (rc < 0)
        return rc;
    if (place.owner == OWNER_LOST)
        rc = -EBADMSG;
    else if (place.owner && place.owner - 1 != file->cluster->self)
        rc = remote_transfer(file, place.owner - 1, index, part, sweep->flags, sweep->err);
    else
        rc = fragment_transfer(&file->ref, index, part, sweep->flags | (place.owner ? 0 : PASSING),
                               sweep->err);
    /* An open for writing has restored whatever could be, and since then parity is out of date. */
    if (rc == -EBADMSG && part->direction == DIRECTION_READ &&
        file->ref.session->session.role != ROLE_WRITING &&
        (file->recovered_number == index + 1 || (rc = recover(sweep, index)) == 0)) {
        transfer_on_image(part, file->recovered, fragment_start(index), INTO_CACHE);
        return 0;
    }
    if (rc == -EBADMSG)
        list_add(&sweep->lost, { index, 1 });
    return rc == -EBADMSG ? 0 : rc;
}

static int move_range(struct sweep *sweep, const struct transfer *whole, int64_t position,
                      int64_t end)
{
    int rc = 0;

    while (position < end && rc == 0) {
        uint32_t index = fragment_at(selection_offset(&whole->file, position));
        int64_t next = min64(selection_position(&whole->file, fragment_start(index + 1)), end);
        struct transfer part = transfer_slice(whole, position, next - position);

        if ((rc = move_part(sweep, whole, index, &part)) == 0)
            sweep->reached = max64(sweep->reached, selection_offset(&whole->file, next - 1) + 1);
        position = next;
    }
    return rc;
}

/* Ranks whose pieces interleave start in different fragments, so as not to queue for locks. */
static int move_ordered(struct sweep *sweep, const struct transfer *whole)
{
    const struct selection *in_file = &whole->file;
    int64_t start = 0;

    if (!selection_is_block(in_file) && in_file->size > 0) {
        int64_t share = (int64_t)(sweep->file->share * (double)(in_file->size - 1));

        start = selection_position(in_file,
                                   round_down(selection_offset(in_file, share), FRAGMENT_BYTES));
    }
    int rc = move_range(sweep, whole, start, in_file->size);

    return rc < 0 ? rc : move_range(sweep, whole, 0, start);
}

/* Pieces that overlap or go back, one at a time. */
struct piecewise {
    struct sweep *sweep;
    const struct transfer *transfer;
    int64_t end, done;
};

static int move_run(void *context, const struct run *run)
{
    struct piecewise *pieces = context;
    int rc = 0;

    for (int64_t i = 0; i < run->count && rc == 0; i++) {
        int64_t offset = run->offset + i * run->stride;
        int64_t size = max64(min64(run->size, pieces->end - offset), 0);

        if (size > 0)
            rc = move_ordered(pieces->sweep,
                              &(struct transfer){
                                  pieces->transfer->direction, selection_contiguous(offset, size),
                                  selection_slice(&pieces->transfer->memory, pieces->done, size) });
        pieces->done += size;
        rc = rc == 0 && size < run->size ? 1 : rc;
    }
    return rc;
}

static int compare_extents(const void *a, const void *b)
{
    return weir_order(((const struct extent *)a)->first, ((const struct extent *)b)->first);
}

static int fail_lost(struct sweep *sweep, enum direction direction)
{
    extent_list merged = { 0 };

    weir_sort(&sweep->lost, compare_extents);
    EXTENTS_EACH (index, &sweep->lost)
        extents_add(&merged, index);
    mem_learn_size(sweep->file, NULL);
    int rc = extents_fail_lost(&merged, sweep->file->known_bytes, sweep->file->path,
                               direction_name(direction), sweep->err);

    free(merged.at);
    return rc;
}

static int move(struct sweep *sweep, const struct transfer *transfer, int64_t *done_bytes)
{
    struct mem_file *file = sweep->file;
    struct pattern pattern = selection_pattern(&transfer->file);
    bool writes = transfer->direction == DIRECTION_WRITE;
    int rc = 0;

    if (writes && pattern.high > MEM_LIMIT_BYTES)
        return weir_fail(sweep->err, -EFBIG, "%.240s: cannot write: a memory file ends at %s",
                         file->path, weir_size_format(MEM_LIMIT_BYTES).text);
    if (writes && (rc = mem_check_whole(file, MEM_LIMIT_BYTES, sweep->err)) < 0)
        return rc;
    if (!writes && pattern.high > file->known_bytes && (rc = mem_learn_size(file, sweep->err)) < 0)
        return rc;
    int64_t end = writes ? pattern.high : file->known_bytes;

    if (pattern.ordered) {
        struct transfer inside =
            pattern.high <= end ? *transfer : transfer_within(transfer, 0, end);

        rc = move_ordered(sweep, &inside);
        *done_bytes = inside.file.size;
    } else {
        struct piecewise pieces = { sweep, transfer, end, 0 };

        rc = (int)min64(selection_walk(&transfer->file, move_run, &pieces), 0);
        *done_bytes = pieces.done;
    }
    /* What a write did before it failed is part of the file, and a truncation must find it. */
    int noted = writes ? mem_note_end(file, sweep->reached, rc < 0 ? NULL : sweep->err) : 0;

    if (rc == 0 && (sweep->lost.count > 0 || sweep->lost.failed))
        rc = fail_lost(sweep, transfer->direction);
    return rc < 0 ? rc : noted;
}

int transfer_run(struct mem_file *file, const struct transfer *transfer, bool passing,
                 int64_t *done_bytes, struct weir_error *err)
{
    struct sweep sweep = { file, .err = err };

    *done_bytes = 0;
    if (transfer->file.size == 0)
        return 0;
    struct transfer narrowed = transfer_slice(transfer, 0, transfer->file.size);

    sweep.flags = passing ? PASSING : repack_aim_for(transfer->file.size) == PAST_CACHE ? LARGE : 0;
    int rc = mem_file_lock(file, err);

    if (rc == 0)
        rc = move(&sweep, &narrowed, done_bytes);
    pthread_mutex_unlock(&file->mutex);
    free(sweep.lost.at);
    return rc;
}

int transfer_read_passing(struct mem_file *file, void *bytes, int64_t size, int64_t offset,
                          int64_t *done_bytes, struct weir_error *err)
{
    struct transfer transfer = { DIRECTION_READ, selection_contiguous(offset, size),
                                 selection_contiguous((intptr_t)bytes, size) };

    return transfer_run(file, &transfer, true, done_bytes, err);
}
