/* Fine-grained direct I/O: the pages that hold the extents go down in deep batches, past the cache.
 *
 * A page that is written in part is read first, under the lock. Where that is not allowed,
 * where it would move the end of the file, and at both ends of the request, its bytes go exactly,
 * through the page cache.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "access/method/batch.h"
#include "access/method/call.h"
#include "access/method/method.h"
#include "access/method/queue.h"
#include "common/descriptor.h"
#include "common/quota.h"
#include "common/scratch.h"

#define LARGEST_FOLIO_BYTES (2 * MIB)

static int open_direct(const struct weir_file *file, int access)
{
    return descriptor_mark(open(descriptor_link(file->fd).path, access | O_DIRECT | O_CLOEXEC));
}

bool direct_prepare(struct weir_file *file)
{
    int access = !file->writable ? O_RDONLY : file->locks.readable ? O_RDWR : O_WRONLY;

    if (file->direct_fd >= 0)
        return !file->storage.no_direct;
    if ((file->direct_fd = open_direct(file, access)) < 0)
        file->storage.no_direct = "the file system refuses O_DIRECT";
    else
        return true;
    /* The file may have been made read-only since its open, and fresh reads still need this. */
    if (errno == EACCES && access == O_RDWR)
        file->direct_fd = open_direct(file, O_RDONLY);
    return false;
}

enum {
    MOST_KEPT_DESCRIPTORS = 8
};

static struct quota kept_descriptors = { .most = MOST_KEPT_DESCRIPTORS };

void direct_close(struct weir_file *file)
{
    if (file->direct_fd >= 0)
        close(file->direct_fd);
    quota_return(&kept_descriptors, &file->keeps_direct);
    file->direct_fd = -1;
    file->read_fd = file->fd;
}

void direct_rest(struct weir_file *file)
{
    /* Closing any descriptor would give up the program's own lockf locks. */
    if (file->direct_fd >= 0 && file->locks.depth == 0 &&
        !quota_take(&kept_descriptors, &file->keeps_direct) &&
        range_lock_of_program(&file->locks) == F_UNLCK)
        direct_close(file);
}

struct flight {
    const struct io_request *request;
    char *arena;
    struct queue queue;
    struct batch batch;
    char *images[RING_DEPTH]; /* where each range lies in memory; NULL: it goes by plain calls */
    struct ring_request requests[RING_DEPTH];
};

static struct transfer part_in(const struct flight *flight, int index)
{
    const struct page_range *range = &flight->batch.ranges[index];

    return transfer_slice(flight->request->transfer, range->position, range->size);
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
        const struct page_range *range = &flight->batch.ranges[i];
        struct selection memory = part_in(flight, i).memory;

        if (may_use_callers && !range->partial && selection_is_block(&memory) &&
            selection_block_offset(&memory) % flight->request->file->page_bytes == 0) {
            flight->images[i] = (char *)selection_block_offset(&memory);
        } else {
            flight->images[i] = next;
            next += range->high - range->low;
        }
    }
}

/* Moves whole ranges. What a read does not deliver lay past the end, and is cleared. */
static int submit(struct flight *flight, enum direction direction, bool only_partial)
{
    struct weir_file *file = flight->request->file;
    int count = 0;

    for (int i = 0; i < flight->batch.count; i++) {
        const struct page_range *range = &flight->batch.ranges[i];

        if (flight->images[i] && (range->partial || !only_partial))
            flight->requests[count++] =
                (struct ring_request){ flight->images[i], range->low, range->high - range->low, 0 };
    }
    queue_run(&flight->queue, file->direct_fd, direction, flight->requests, count);
    for (struct ring_request *r = flight->requests; r < flight->requests + count; r++) {
        if (r->result < 0 && r->result != -EAGAIN && r->result != -EINTR)
            return (int)r->result;
        /* Only a plain call can tell a short answer from the end of the file or of the disk. */
        bool doubtful =
            direction == DIRECTION_READ && r->result < r->size && file_has_unsound_eof(file);
        int64_t done = doubtful ? 0 : max64(r->result, 0);
        int64_t more =
            call_file(file, direction, r->buffer + done, r->size - done, r->offset + done, 0);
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
    int rc = file_get_size(&flight->request->file->store, &file_size, NULL);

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
        if (present < flight->batch.ranges[i].size)
            break;
    }
    return done;
}

/* Hands to plain calls what must not be rewritten. */
static int leave_out_edges(struct flight *flight, bool may_rmw, int64_t file_size)
{
    int64_t page = flight->request->file->page_bytes;

    for (int i = 0; i < flight->batch.count; i++) {
        struct page_range *range = &flight->batch.ranges[i];
        struct transfer part = part_in(flight, i);
        int64_t end = selection_offset(&part.file, range->size - 1) + 1;

        if (!range->partial || (may_rmw && range->high <= max64(file_size, end)))
            continue;
        int64_t cut = may_rmw ? range->high - page : range->low;
        int64_t kept = selection_position(&part.file, cut);
        part = transfer_slice(&part, kept, range->size - kept);
        int64_t done = plain_instead(flight->request, &part);

        if (done < 0)
            return (int)done;
        range->high = cut;
        range->size = kept;
        if (kept == 0)
            flight->images[i] = NULL;
    }
    return 0;
}

static int64_t write_batch(struct flight *flight, bool may_rmw, int64_t file_size)
{
    int64_t size = flight->batch.end - flight->batch.ranges[0].position;
    int rc;

    place_images(flight, true);
    if ((rc = leave_out_edges(flight, may_rmw, file_size)) < 0 ||
        (rc = submit(flight, DIRECTION_READ, true)) < 0)
        return rc;
    for (int i = 0; i < flight->batch.count; i++)
        if (flight->images[i] && is_in_arena(flight, flight->images[i])) {
            struct transfer part = part_in(flight, i);

            transfer_on_image(&part, flight->images[i], flight->batch.ranges[i].low, INTO_CACHE);
        }
    rc = submit(flight, DIRECTION_WRITE, false);
    return rc < 0 ? rc : size;
}

static bool wants_rmw(const struct flight *flight)
{
    bool partial = false;

    for (int i = 0; i < flight->batch.count; i++)
        partial |= flight->batch.ranges[i].partial;
    /* A single extent has two edges at most. */
    return partial && flight->request->pattern.ordered && flight->request->pattern.extents > 1 &&
           flight->request->file->locks.readable && !flight->request->file->locks.sparing;
}

static int64_t write_locked(struct flight *flight, int64_t position)
{
    const struct io_request *request = flight->request;
    struct range_lock *locks = &request->file->locks;
    /* A local page cache cannot drop part of a folio. If a buffered writer dirties it during a
     * direct write, the stale bytes come back: so there, keep others out of whole folios. */
    bool shares_folios = request->file->filesystem.local, rmw = wants_rmw(flight);
    int64_t unit = shares_folios ? LARGEST_FOLIO_BYTES : 1, file_size;
    /* A lock from further out covers only the bytes themselves, unless it is a claim. */
    bool may_lock = locks->depth == 0 || (locks->claimed && !shares_folios);
    bool exclusive = may_lock && (rmw || shares_folios);
    int64_t done =
        range_lock_enter(locks, exclusive ? LOCK_FOR_EXCLUSIVE : LOCK_FOR_EXACT_WRITE,
                         round_down(flight->batch.low, unit), round_up(flight->batch.high, unit));

    if (done < 0)
        return done;
    bool alone = exclusive && range_lock_may_rmw(locks);
    if (shares_folios && !alone) {
        struct transfer part =
            transfer_slice(request->transfer, position, flight->batch.end - position);

        done = method_fall_back(request, &part, "buffered writers cannot be locked out");
    } else if ((done = file_get_size(&request->file->store, &file_size, NULL)) == 0) {
        done = write_batch(flight, rmw && alone, file_size);
    }
    range_lock_leave(locks);
    return done;
}

static int64_t run_batches(struct flight *flight)
{
    const struct io_request *request = flight->request;
    int64_t position = 0;

    do {
        batch_fill(&flight->batch, request->transfer, position, request->file->page_bytes);
        int64_t done = request->transfer->direction == DIRECTION_READ
                           ? read_batch(flight)
                           : write_locked(flight, position);
        if (done < 0)
            return done;
        position += done;
    } while (position == flight->batch.end && position < request->pattern.size);
    return position;
}

static int64_t move_pages(const struct io_request *request, const struct transfer *part)
{
    if (part->file.size == 0)
        return 0;
    struct io_request pages = { request->file, part, selection_pattern(&part->file), request->plan,
                                request->outcome };
    struct flight flight = { .request = &pages, .arena = weir_scratch_take(BATCH_BYTES) };
    int64_t done = flight.arena ? run_batches(&flight) : -ENOMEM;

    queue_release(&flight.queue);
    weir_scratch_return(flight.arena, BATCH_BYTES);
    if (done != -EINVAL && done != -EOPNOTSUPP)
        return done;
    request->file->storage.no_direct = "the kernel refused a direct request";
    return method_fall_back(request, part, request->file->storage.no_direct);
}

/* Another program's header may lie just before the request's first byte, or after its last. */
static int64_t write_within_ends(const struct io_request *request)
{
    const struct pattern *pattern = &request->pattern;
    int64_t low = round_up(pattern->low, request->file->page_bytes);
    int64_t high = max64(round_down(pattern->high, request->file->page_bytes), low);
    struct transfer head = transfer_within(request->transfer, pattern->low, low);
    struct transfer pages = transfer_within(request->transfer, low, high);
    struct transfer tail = transfer_within(request->transfer, high, max64(pattern->high, high));
    int64_t done;

    if ((done = plain_instead(request, &head)) < 0 || (done = move_pages(request, &pages)) < 0 ||
        (done = plain_instead(request, &tail)) < 0)
        return done;
    return pattern->size;
}

int64_t direct_transfer(const struct io_request *request)
{
    /* A short direct read is finished by ordinary calls. */
    int rc = file_read_fresh(request->file);

    if (rc < 0)
        return rc;
    return request->transfer->direction == DIRECTION_WRITE && request->pattern.ordered
               ? write_within_ends(request)
               : move_pages(request, request->transfer);
}
