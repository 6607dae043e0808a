/* Loads and stores through a shared mapping: exact bytes, with no call for each extent.
 *
 * A mapping does not know where in its last page the file ends: loads past the end give zeros and
 * stores are lost. A request therefore asks for the size, before and after. After any fault plain
 * calls do the request again, and they get the true count or error.
 *
 * Faults are a slow way to make new pages, and one write call is a fast one. So where the ranks'
 * views tile the file, the first to reach a hole pre-fills it: it writes the window whole, under a
 * lock. The others then store into pages that exist.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "access/method/fault.h"
#include "access/method/method.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; older ones refuse it, and plain faults serve */
#endif

/* Mapped pages count towards the process's memory, so only this much is mapped at a time. */
#define MAPPING_BYTES (16 * MIB)
#define PREFILL_BYTES (1 * MIB)

enum {
    FAULTED = -4096
};

static bool fills_pages(const struct io_request *request)
{
    return request->transfer->direction == DIRECTION_WRITE &&
           pattern_fills_pages(&request->pattern);
}

/* Whether the pattern is long and close enough to use most of what a huge page brings in. */
static bool suits_huge_pages(const struct pattern *pattern)
{
    return pattern_fills_pages(pattern) ||
           (pattern_span(pattern) >= MIB && pattern_is_fine(pattern));
}

/* Whether the plan counted on huge pages, and loses to plain calls without them. */
static bool needs_huge_pages(const struct io_request *request)
{
    return request->file->options.hints[DIRECTION_WRITE].method == WEIR_METHOD_AUTO &&
           !pattern_is_fine(&request->pattern);
}

static bool map_around(const struct io_request *request, int64_t low)
{
    struct weir_file *file = request->file;
    int64_t offset = round_down(low, HUGE_PAGE_BYTES);
    int64_t size = min64(round_up(request->pattern.high, HUGE_PAGE_BYTES) - offset, MAPPING_BYTES);

    if (mapping_covers(&file->mapping, low, low + 1))
        return true;
    if (!mapping_move(&file->mapping, file->fd, file->writable, offset, size))
        return false;
    /* One fault then brings in 2 MiB, and no read-ahead clears pages that others will fill. */
    if (suits_huge_pages(&request->pattern))
        madvise(file->mapping.start, size, MADV_HUGEPAGE);
    if (fills_pages(request) && !request->plan->prefills && file_is_hole(file, low, low + 1))
        madvise(file->mapping.start, size, MADV_RANDOM);
    return true;
}

static long faults_so_far(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* Writes to most pages of a window, and learns whether they come one by one. */
static bool fill_window(const struct io_request *request, const struct transfer *part)
{
    struct weir_file *file = request->file;
    struct pattern span = selection_pattern(&part->file);
    int64_t low = round_down(span.low, file->page_bytes), size = span.high - low;

    if (file->small_pages)
        madvise(mapping_address(&file->mapping, low), size, MADV_POPULATE_WRITE);
    long before = faults_so_far();
    bool copied =
        mapping_copy(&file->mapping, part, repack_aim_for(request->transfer->file.size), 0);

    if (size > PREFILL_BYTES / 2 && faults_so_far() - before > size / file->page_bytes / 4)
        file->small_pages = true;
    return copied;
}

static int64_t copy_window(const struct io_request *request, const struct transfer *part,
                           void *unused)
{
    (void)unused;
    if (fills_pages(request) && request->file->small_pages && needs_huge_pages(request))
        return method_fall_back(request, part, "large extents, and a page cache of small pages");
    if (!map_around(request, selection_offset(&part->file, 0)))
        return FAULTED;
    if (fills_pages(request) ? fill_window(request, part)
                             : mapping_copy(&request->file->mapping, part,
                                            repack_aim_for(request->transfer->file.size), 0))
        return part->file.size;
    return FAULTED;
}

/* Unlike a search for holes, this does not wait for another's write call to end. */
static bool is_resident(const struct io_request *request, int64_t offset)
{
    unsigned char resident = 0;

    offset = round_down(offset, request->file->page_bytes);
    if (map_around(request, offset))
        mincore(mapping_address(&request->file->mapping, offset), 1, &resident);
    return resident & 1;
}

static int64_t prefill_or_copy_window(const struct io_request *request, const struct transfer *part,
                                      void *unused)
{
    struct pattern span = selection_pattern(&part->file);
    int64_t window = round_down(span.low, PREFILL_BYTES), done = 0;

    if (!is_resident(request, span.high - 1))
        done = prefill_window(request, part, max64(window, request->pattern.low),
                              min64(window + PREFILL_BYTES, request->pattern.high));
    if (done != 0 || (done = range_lock_enter(&request->file->locks, LOCK_FOR_EXACT_WRITE_UNMARKED,
                                              span.low, span.high)) < 0)
        return done;
    done = copy_window(request, part, unused);
    range_lock_leave(&request->file->locks);
    return done;
}

static int64_t transfer_large(const struct io_request *request, bool prefills)
{
    struct weir_file *file = request->file;
    struct transfer present = *request->transfer;
    struct io_request clipped = *request;
    int64_t size;

    if (!fault_arm() || file_size_for_mapping(file, present.direction, &size) < 0)
        return FAULTED;
    if (size < request->pattern.high && present.direction == DIRECTION_READ) {
        present = transfer_within(&present, 0, size);
        if (present.file.size == 0)
            return 0;
        clipped.transfer = &present;
        clipped.pattern = selection_pattern(&present.file);
    } else if (size < request->pattern.high &&
               fallocate(file->fd, 0, request->pattern.high - 1, 1) < 0) {
        /* Unlike ftruncate, fallocate cannot cut off what another writer has just added. */
        return FAULTED;
    }
    mapping_release(&file->mapping);
    int64_t done = prefills
                       ? method_each_window_in_turns(request, PREFILL_BYTES, prefill_or_copy_window)
                       : method_each_window(&clipped, HUGE_PAGE_BYTES, 0, copy_window, NULL);

    mapping_release(&file->mapping);
    if (done >= 0 && (file_get_size(&file->store, &size, NULL) < 0 || size < clipped.pattern.high))
        return FAULTED;
    return done;
}

static int64_t transfer_exactly(const struct io_request *request)
{
    struct range_lock *locks = &request->file->locks;
    bool reading = request->transfer->direction == DIRECTION_READ;
    int64_t done = range_lock_enter(locks, reading ? LOCK_FOR_READ : LOCK_FOR_EXACT_WRITE,
                                    request->pattern.low, request->pattern.high);

    if (done < 0)
        return done;
    if (map_small_fits(request->file, &request->pattern))
        done = map_small_transfer(request) ? request->pattern.size : FAULTED;
    else
        done = transfer_large(request, false);
    range_lock_leave(locks);
    return done;
}

int64_t map_transfer(const struct io_request *request)
{
    int64_t done =
        request->plan->prefills ? transfer_large(request, true) : transfer_exactly(request);

    if (done != FAULTED)
        return done;
    mapping_release(&request->file->mapping);
    request->file->known_size = 0;
    return method_fall_back(request, request->transfer,
                            "the file could not be mapped, or the mapping faulted");
}
