/* Loads and stores through a shared mapping: exact bytes, with no call for each piece.
 *
 * A mapping does not know where in its last page the file ends: loads past the end give zeros and
 * stores are lost. A request therefore asks for the size, before and after. After any fault plain
 * calls do the request again, and they get the true count or error.
 *
 * Faults are a slow way to make new pages, and one write call is a fast one. So where the ranks'
 * views tile the file, the first to reach a hole seeds it: it writes the window whole, under a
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
#define SEED_BYTES (1 * MIB)

enum {
    FAULTED = -4096
};

static bool fills_pages(const struct job *job)
{
    return job->transfer->direction == DIRECTION_WRITE && method_fills_pages(&job->pattern);
}

static bool map_around(const struct job *job, int64_t low)
{
    struct weir_file *file = job->file;
    int64_t offset = round_down(low, HUGE_PAGE_BYTES);
    int64_t size = min64(round_up(job->pattern.high, HUGE_PAGE_BYTES) - offset, MAPPING_BYTES);

    if (mapping_covers(&file->mapping, low, low + 1))
        return true;
    if (!mapping_move(&file->mapping, file->fd, file->writable, offset, size))
        return false;
    /* One fault then brings in 2 MiB, and no read-ahead clears pages that others will fill. */
    if (method_suits_huge_pages(&job->pattern))
        madvise(file->mapping.start, size, MADV_HUGEPAGE);
    if (fills_pages(job) && !method_seeds(job) && file_is_hole(file, low, low + 1))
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
static bool fill_window(const struct job *job, const struct transfer *part)
{
    struct weir_file *file = job->file;
    struct pattern span = selection_pattern(&part->file);
    int64_t low = round_down(span.low, file->page_bytes), size = span.high - low;

    if (file->small_pages)
        madvise(mapping_address(&file->mapping, low), size, MADV_POPULATE_WRITE);
    long before = faults_so_far();
    bool copied = mapping_copy(&file->mapping, part, repack_aim_for(job->transfer->file.size), 0);

    if (size > SEED_BYTES / 2 && faults_so_far() - before > size / file->page_bytes / 4)
        file->small_pages = true;
    return copied;
}

static int64_t copy_window(const struct job *job, const struct transfer *part, void *unused)
{
    (void)unused;
    if (fills_pages(job) && job->file->small_pages && method_needs_huge_pages(job))
        return method_fall_back(job, part, "large pieces, and a page cache of small pages");
    if (!map_around(job, selection_offset(&part->file, 0)))
        return FAULTED;
    if (fills_pages(job)
            ? fill_window(job, part)
            : mapping_copy(&job->file->mapping, part, repack_aim_for(job->transfer->file.size), 0))
        return part->file.size;
    return FAULTED;
}

/* Unlike a search for holes, this does not wait for another's write call to end. */
static bool is_resident(const struct job *job, int64_t offset)
{
    unsigned char resident = 0;

    offset = round_down(offset, job->file->page_bytes);
    if (map_around(job, offset))
        mincore(mapping_address(&job->file->mapping, offset), 1, &resident);
    return resident & 1;
}

static int64_t seed_or_copy_window(const struct job *job, const struct transfer *part, void *unused)
{
    struct pattern span = selection_pattern(&part->file);
    int64_t window = round_down(span.low, SEED_BYTES), done = 0;

    if (!is_resident(job, span.high - 1))
        done = sieve_into_hole(job, part, max64(window, job->pattern.low),
                               min64(window + SEED_BYTES, job->pattern.high));
    if (done != 0 || (done = guard_enter(&job->file->guard, GUARD_SHARED, span.low, span.high)) < 0)
        return done;
    done = copy_window(job, part, unused);
    guard_leave(&job->file->guard);
    return done;
}

static int64_t transfer_large(const struct job *job, bool seeds)
{
    struct weir_file *file = job->file;
    struct transfer present = *job->transfer;
    struct job clipped = *job;
    int64_t size;

    if (!fault_arm() || file_size_for_mapping(file, present.direction, &size) < 0)
        return FAULTED;
    if (size < job->pattern.high && present.direction == DIRECTION_READ) {
        present = transfer_within(&present, 0, size);
        if (present.file.size == 0)
            return 0;
        clipped.transfer = &present;
        clipped.pattern = selection_pattern(&present.file);
    } else if (size < job->pattern.high && fallocate(file->fd, 0, job->pattern.high - 1, 1) < 0) {
        /* Unlike ftruncate, fallocate cannot cut off what another writer has just added. */
        return FAULTED;
    }
    mapping_release(&file->mapping);
    int64_t done = seeds ? method_each_window_in_turns(job, SEED_BYTES, seed_or_copy_window)
                         : method_each_window(&clipped, HUGE_PAGE_BYTES, copy_window, NULL);

    mapping_release(&file->mapping);
    if (done >= 0 && (file_get_size(file, &size, NULL) < 0 || size < clipped.pattern.high))
        return FAULTED;
    return done;
}

static int64_t transfer_exactly(const struct job *job)
{
    struct guard *guard = &job->file->guard;
    bool reading = job->transfer->direction == DIRECTION_READ;
    int64_t done = guard_enter(guard, reading ? GUARD_READ : GUARD_EXACT_WRITE, job->pattern.low,
                               job->pattern.high);

    if (done < 0)
        return done;
    if (map_small_fits(job->file, &job->pattern))
        done = map_small_transfer(job) ? job->pattern.size : FAULTED;
    else
        done = transfer_large(job, false);
    guard_leave(guard);
    return done;
}

int64_t map_transfer(const struct job *job)
{
    int64_t done = method_seeds(job) ? transfer_large(job, true) : transfer_exactly(job);

    if (done != FAULTED)
        return done;
    mapping_release(&job->file->mapping);
    job->file->known_size = 0;
    return method_fall_back(job, job->transfer,
                            "the file could not be mapped, or the mapping faulted");
}
