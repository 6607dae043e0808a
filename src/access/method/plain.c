/* One system call for each extent of the file. Scattered memory is packed first. */
#include <errno.h>
#include <unistd.h>

#include "access/layout/skew.h"
#include "access/method/method.h"
#include "common/scratch.h"
#include "common/shallow.h"
#include "common/units.h"

#define STAGE_BYTES (1 * MIB)
/* A local call is cheap, so its buffer can stay in the cache. A remote one should fill an RPC. */
#define LOCAL_BOUNCE_BYTES (256 * KIB)
#define REMOTE_BOUNCE_BYTES (4 * MIB)
#define SKEWED_BYTES (1 * KIB)

enum {
    END_OF_FILE = 1
};

WEIR_SHALLOW int64_t call_until_done(int fd, enum direction direction, char *buffer, int64_t size,
                                     int64_t offset)
{
    int64_t done = 0;

    while (done < size) {
        ssize_t step = direction == DIRECTION_READ
                           ? pread(fd, buffer + done, size - done, offset + done)
                           : pwrite(fd, buffer + done, size - done, offset + done);

        if (step > 0)
            done += step;
        else if (step == 0)
            return direction == DIRECTION_READ ? done : -ENOSPC;
        else if (errno != EINTR)
            return -errno;
    }
    return done;
}

/* By way of a buffer that is aligned like the file. */
static int64_t call_through(char *bounce, int64_t bounce_bytes, const struct weir_file *file,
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
        int64_t moved = call_until_done(file->fd, direction, bounce + skip, step, offset + done);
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

static bool is_skewed(enum direction direction, const char *buffer, int64_t offset)
{
    return direction == DIRECTION_READ ? skew_is_slow((intptr_t)buffer, offset)
                                       : skew_is_slow(offset, (intptr_t)buffer);
}

WEIR_SHALLOW int64_t move_extent(const struct weir_file *file, enum direction direction,
                                 char *buffer, int64_t size, int64_t offset)
{
    int64_t bounce_bytes =
        file->filesystem.local && !file->options.shared ? LOCAL_BOUNCE_BYTES : REMOTE_BOUNCE_BYTES;
    char *bounce;

    if (size < SKEWED_BYTES || !is_skewed(direction, buffer, offset) ||
        !(bounce = weir_scratch_take(bounce_bytes)))
        return call_until_done(file->fd, direction, buffer, size, offset);
    int64_t done = call_through(bounce, bounce_bytes, file, direction, buffer, size, offset);

    weir_scratch_return(bounce, bounce_bytes);
    return done;
}

int64_t plain_extent(const struct weir_file *file, enum direction direction, char *buffer,
                     int64_t size, int64_t offset)
{
    return move_extent(file, direction, buffer, size, offset);
}

struct progress {
    const struct weir_file *file;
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

static int64_t move_packed(const struct weir_file *file, const struct transfer *transfer,
                           char *packed)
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

static int64_t move_staged(const struct weir_file *file, const struct transfer *transfer,
                           char *stage)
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

WEIR_SHALLOW int64_t move(const struct weir_file *file, const struct transfer *transfer)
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

int64_t plain_transfer(struct weir_file *file, const struct transfer *transfer)
{
    struct pattern pattern = selection_pattern(&transfer->file);
    bool reading = transfer->direction == DIRECTION_READ;
    int rc = range_lock_enter(&file->locks, reading ? LOCK_FOR_READ : LOCK_FOR_EXACT_WRITE,
                              pattern.low, pattern.high);

    if (rc < 0)
        return rc;
    int64_t done = move(file, transfer);
    range_lock_leave(&file->locks);
    return done;
}

int64_t method_fall_back(const struct io_request *request, const struct transfer *part,
                         const char *why)
{
    request->outcome->method = WEIR_METHOD_PLAIN;
    request->outcome->why = why;
    return plain_transfer(request->file, part);
}
