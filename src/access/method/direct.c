/* Fine-grained direct I/O: the pages that hold the pieces go down in deep batches, past the cache.
 *
 * A page that is written in part is read first, under the guard. Where that is not allowed, and
 * where padding would move the end of the file, its bytes go exactly, through the page cache.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "access/method/batch.h"
#include "access/method/method.h"
#include "common/scratch.h"

#define LARGEST_FOLIO_BYTES (2 * MIB)

void direct_release(struct weir_file *file)
{
    ring_destroy(file->ring);
    if (file->direct_fd >= 0)
        close(file->direct_fd);
    file->ring = NULL;
    file->direct_fd = -1;
}

const char *direct_prepare(struct weir_file *file)
{
    int access = !file->writable ? O_RDONLY : file->guard.readable ? O_RDWR : O_WRONLY;
    char link[32];

    if (file->ring || file->no_direct)
        return file->no_direct;
    /* Through /proc, since the path may name another file by now. */
    snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
    if (!(file->ring = ring_create()))
        file->no_direct = "io_uring is not available";
    else if ((file->direct_fd = open(link, access | O_DIRECT | O_CLOEXEC)) < 0)
        file->no_direct = "the file system refuses O_DIRECT";
    if (file->no_direct)
        direct_release(file);
    return file->no_direct;
}

struct flight {
    const struct job *job;
    char *arena;
    struct batch batch;
    char *images[RING_DEPTH]; /* where each extent lies in memory; NULL: it goes by plain calls */
    struct ring_request requests[RING_DEPTH];
};

static struct transfer part_in(const struct flight *flight, int index)
{
    const struct extent *extent = &flight->batch.extents[index];

    return transfer_slice(flight->job->transfer, extent->position, extent->size);
}

static bool is_in_arena(const struct flight *flight, const char *image)
{
    return (uintptr_t)image - (uintptr_t)flight->arena < (uintptr_t)BATCH_BYTES;
}

/* The caller's own memory serves where it is aligned and contiguous. */
static void place_images(struct flight *flight, bool may_use_callers)
{
    char *next = flight->arena;

    for (int i = 0; i < flight->batch.count; i++) {
        const struct extent *extent = &flight->batch.extents[i];
        struct selection memory = part_in(flight, i).memory;

        if (may_use_callers && !extent->padded && selection_is_block(&memory) &&
            selection_block_offset(&memory) % flight->job->file->page_bytes == 0) {
            flight->images[i] = (char *)selection_block_offset(&memory);
        } else {
            flight->images[i] = next;
            next += extent->high - extent->low;
        }
    }
}

/* Moves whole extents. What a read does not deliver lay past the end, and is cleared. */
static int submit(struct flight *flight, enum direction direction, bool only_padded)
{
    struct weir_file *file = flight->job->file;
    int count = 0;

    for (int i = 0; i < flight->batch.count; i++) {
        const struct extent *extent = &flight->batch.extents[i];

        if (flight->images[i] && (extent->padded || !only_padded))
            flight->requests[count++] = (struct ring_request){ flight->images[i], extent->low,
                                                               extent->high - extent->low, 0 };
    }
    if (ring_run(file->ring, file->direct_fd, direction, flight->requests, count) < 0)
        return -EINVAL;
    for (struct ring_request *r = flight->requests; r < flight->requests + count; r++) {
        if (r->result < 0 && r->result != -EAGAIN && r->result != -EINTR)
            return (int)r->result;
        /* Only a plain call can tell a short answer from the end of the file or of the disk. */
        int64_t done = max64(r->result, 0);
        int64_t more =
            plain_piece(file, direction, r->buffer + done, r->size - done, r->offset + done);
        if (more < 0)
            return (int)more;
        r->result = done + more;
        if (r->result < r->size && is_in_arena(flight, r->buffer))
            memset(r->buffer + r->result, 0, r->size - r->result);
    }
    return 0;
}

static int64_t read_batch(struct flight *flight)
{
    int64_t done = 0, file_size;
    int rc = file_get_size(flight->job->file, &file_size, NULL);

    /* A direct read may fill the rest of a page past the end of the file. */
    place_images(flight, flight->batch.high <= file_size);
    if (rc < 0 || (rc = submit(flight, DIRECTION_READ, false)) < 0)
        return rc;
    for (int i = 0; i < flight->batch.count; i++) {
        const struct ring_request *request = &flight->requests[i];
        struct transfer part = part_in(flight, i);
        int64_t present = request->result == request->size
                              ? part.file.size
                              : selection_position(&part.file, request->offset + request->result);

        part = transfer_slice(&part, 0, present);
        if (is_in_arena(flight, request->buffer))
            transfer_on_image(&part, request->buffer, request->offset, INTO_CACHE);
        done += present;
        if (present < flight->batch.extents[i].size)
            break;
    }
    return done;
}

static int64_t write_exactly(const struct flight *flight, const struct transfer *part)
{
    return part->file.size > 0 ? plain_transfer(flight->job->file, part) : 0;
}

/* Hands to plain calls what must not be padded. */
static int leave_out_edges(struct flight *flight, bool may_pad, int64_t file_size)
{
    int64_t page = flight->job->file->page_bytes;

    for (int i = 0; i < flight->batch.count; i++) {
        struct extent *extent = &flight->batch.extents[i];
        struct transfer part = part_in(flight, i);
        int64_t end = selection_offset(&part.file, extent->size - 1) + 1;

        if (!extent->padded || (may_pad && extent->high <= max64(file_size, end)))
            continue;
        int64_t cut = may_pad ? extent->high - page : extent->low;
        int64_t kept = selection_position(&part.file, cut);
        part = transfer_slice(&part, kept, extent->size - kept);
        int64_t done = write_exactly(flight, &part);

        if (done < 0)
            return (int)done;
        extent->high = cut;
        extent->size = kept;
        if (kept == 0)
            flight->images[i] = NULL;
    }
    return 0;
}

static int64_t write_batch(struct flight *flight, bool may_pad, int64_t file_size)
{
    int64_t size = flight->batch.end - flight->batch.extents[0].position;
    int rc;

    place_images(flight, true);
    if ((rc = leave_out_edges(flight, may_pad, file_size)) < 0 ||
        (rc = submit(flight, DIRECTION_READ, true)) < 0)
        return rc;
    for (int i = 0; i < flight->batch.count; i++)
        if (flight->images[i] && is_in_arena(flight, flight->images[i])) {
            struct transfer part = part_in(flight, i);

            transfer_on_image(&part, flight->images[i], flight->batch.extents[i].low, INTO_CACHE);
        }
    rc = submit(flight, DIRECTION_WRITE, false);
    return rc < 0 ? rc : size;
}

static bool wants_padding(const struct flight *flight)
{
    bool padded = false;

    for (int i = 0; i < flight->batch.count; i++)
        padded |= flight->batch.extents[i].padded;
    /* A single piece has two edges at most. */
    return padded && flight->job->pattern.pieces > 1 && flight->job->file->guard.readable;
}

static int64_t write_guarded(struct flight *flight, int64_t position)
{
    const struct job *job = flight->job;
    struct guard *guard = &job->file->guard;
    /* A local page cache cannot drop part of a folio. If a buffered writer dirties it during a
     * direct write, the stale bytes come back: so there, keep others out of whole folios. */
    bool shares_folios = job->file->filesystem.local, pads = wants_padding(flight);
    int64_t unit = shares_folios ? LARGEST_FOLIO_BYTES : 1, file_size;
    /* A lock from further out covers only the bytes themselves. */
    bool exclusive = guard->depth == 0 && (pads || shares_folios);
    int64_t done =
        guard_enter(guard, exclusive ? GUARD_EXCLUSIVE : GUARD_EXACT_WRITE,
                    round_down(flight->batch.low, unit), round_up(flight->batch.high, unit));

    if (done < 0)
        return done;
    bool alone = exclusive && guard_may_pad(guard);
    if (shares_folios && !alone) {
        struct transfer part =
            transfer_slice(job->transfer, position, flight->batch.end - position);

        done = method_fall_back(job, &part, "buffered writers cannot be locked out");
    } else if ((done = file_get_size(job->file, &file_size, NULL)) == 0) {
        done = write_batch(flight, pads && alone, file_size);
    }
    guard_leave(guard);
    return done;
}

static int64_t run_batches(struct flight *flight)
{
    const struct job *job = flight->job;
    int64_t position = 0;

    do {
        batch_fill(&flight->batch, job->transfer, position, job->file->page_bytes);
        int64_t done = job->transfer->direction == DIRECTION_READ ? read_batch(flight)
                                                                  : write_guarded(flight, position);
        if (done < 0)
            return done;
        position += done;
    } while (position == flight->batch.end && position < job->pattern.size);
    return position;
}

int64_t direct_transfer(const struct job *job)
{
    struct flight flight = { .job = job, .arena = weir_scratch_take(BATCH_BYTES) };
    int64_t done = flight.arena ? run_batches(&flight) : -ENOMEM;

    weir_scratch_return(flight.arena, BATCH_BYTES);
    if (done != -EINVAL && done != -EOPNOTSUPP)
        return done;
    direct_release(job->file);
    job->file->no_direct = "the kernel refused a direct request";
    return method_fall_back(job, job->transfer, job->file->no_direct);
}
