/* One system call for each extent of the file, several at once if the plan says so. Scattered
 * memory is packed first. */
#include <errno.h>

#include "access/layout/skew.h"
#include "access/method/call.h"
#include "access/method/method.h"
#include "common/scratch.h"
#include "common/shallow.h"
#include "common/units.h"

#define STAGE_BYTES (1 * MIB)
/* A local call is cheap, so its buffer can stay in the cache. A remote one should fill an RPC. */
#define LOCAL_BOUNCE_BYTES (256 * KIB)
#define REMOTE_BOUNCE_BYTES (4 * MIB)

enum {
    END_OF_FILE = 1
};

/* By way of a buffer that is aligned like the file. */
static int64_t call_through(char *bounce, int64_t bounce_bytes, struct weir_file *file,
                            enum direction direction, char *buffer, int64_t size, int64_t offset)
{
    int64_t done = 0;

    while (done < size) {
        int64_t skip = (offset + done) % SKEW_PERIOD_BYTES;
        int64_t step = min64(bounce_bytes - (offset + done) % bounce_bytes, size - done);
        struct selection theirs = selection_contiguous((intptr_t)buffer + done, step);
        struct selection ours = selection_contiguous((intptr_t)bounce + skip, step);

        if (direction == DIRECTION_WRITE)
            selection_repack(&ours, &theirs, INTO_CACHE);
        int64_t moved = call_file(file, direction, bounce + skip, step, offset + done, 1);
        if (moved < 0)
            return moved;
        theirs.size = ours.size = moved;
        if (direction == DIRECTION_READ)
            selection_repack(&theirs, &ours, repack_aim_for(file->buffer_bytes));
        done += moved;
        if (moved < step)
            break;
    }
    return done;
}

WEIR_SHALLOW int64_t move_extent(struct weir_file *file, enum direction direction, char *buffer,
                                 int64_t size, int64_t offset)
{
    int64_t bounce_bytes = file->storage.local ? LOCAL_BOUNCE_BYTES : REMOTE_BOUNCE_BYTES;
    char *bounce;

    if (!call_is_skewed(direction, buffer, size, offset) ||
        !(bounce = weir_scratch_take(bounce_bytes)))
        return call_file(file, direction, buffer, size, offset, 1);
    int64_t done = call_through(bounce, bounce_bytes, file, direction, buffer, size, offset);

    weir_scratch_return(bounce, bounce_bytes);
    return done;
}

struct progress {
    struct weir_file *file;
    enum direction direction;
    char *packed;
    int64_t done;
};

static int move_run(void *context, const struct run *run)
{
    struct progress *progress = context;

    for (int64_t i = 0; i < run->count; i++) {
        int64_t done =
            move_extent(progress->file, progress->direction, progress->packed + progress->done,
                        run->size, run->offset + i * run->stride);
        if (done < 0)
            return (int)done;
        progress->done += done;
        if (done < run->size)
            return END_OF_FILE;
    }
    return 0;
}

static int64_t move_packed(struct weir_file *file, const struct transfer *transfer, char *packed)
{
    struct progress progress = { file, transfer->direction, packed, 0 };
    int rc = selection_walk(&transfer->file, move_run, &progress);

    return rc < 0 ? rc : progress.done;
}

/* Cuts fall on round offsets, which suits stripes and the page cache alike. */
static int64_t stage_size(const struct transfer *transfer, int64_t position)
{
    int64_t offset = selection_offset(&transfer->file, position);

    return min64(STAGE_BYTES - offset % STAGE_BYTES, transfer->file.size - position);
}

static int64_t move_staged(struct weir_file *file, const struct transfer *transfer, char *stage)
{
    int64_t position = 0;

    while (position < transfer->file.size) {
        struct transfer part = transfer_slice(transfer, position, stage_size(transfer, position));

        if (part.direction == DIRECTION_WRITE)
            selection_pack(&part.memory, stage, PACK);
        int64_t done = move_packed(file, &part, stage);
        if (done < 0)
            return done;
        part.memory.size = done;
        if (part.direction == DIRECTION_READ)
            selection_pack(&part.memory, stage, UNPACK);
        position += done;
        if (done < part.file.size)
            break;
    }
    return position;
}

WEIR_SHALLOW int64_t move(struct weir_file *file, const struct transfer *transfer)
{
    if (selection_is_block(&transfer->memory) && selection_is_block(&transfer->file))
        return move_extent(file, transfer->direction,
                           (char *)selection_block_offset(&transfer->memory), transfer->file.size,
                           selection_block_offset(&transfer->file));
    if (selection_is_block(&transfer->memory))
        return move_packed(file, transfer, (char *)selection_block_offset(&transfer->memory));
    char *stage = weir_scratch_take(STAGE_BYTES);
    int64_t done = stage ? move_staged(file, transfer, stage) : -ENOMEM;

    weir_scratch_return(stage, STAGE_BYTES);
    return done;
}

int64_t plain_transfer(const struct io_request *request)
{
    struct weir_file *file = request->file;
    bool reading = request->transfer->direction == DIRECTION_READ;
    int64_t done = range_lock_enter(&file->locks, reading ? LOCK_FOR_READ : LOCK_FOR_EXACT_WRITE,
                                    request->pattern.low, request->pattern.high);

    if (done < 0)
        return done;
    done = request->plan->depth > 1 ? spans_transfer(request, request->transfer, 0)
                                    : move(file, request->transfer);
    range_lock_leave(&file->locks);
    return done;
}

int64_t plain_instead(const struct io_request *request, const struct transfer *part)
{
    if (part->file.size == 0)
        return 0;
    struct circumstances how = { part->direction, { .method = WEIR_METHOD_PLAIN }, .ranks = 1 };
    struct method_plan plan = plan_method(&request->file->storage, &how, &part->file);

    return plain_transfer(&(struct io_request){ request->file, part, selection_pattern(&part->file),
                                                &plan, request->outcome });
}

int64_t method_fall_back(const struct io_request *request, const struct transfer *part,
                         const char *why)
{
    request->outcome->method = WEIR_METHOD_PLAIN;
    request->outcome->why = why;
    return plain_instead(request, part);
}
