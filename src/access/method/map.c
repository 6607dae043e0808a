/* Loads and stores through a shared mapping: exact bytes, with no call for each piece.
 *
 * A mapping does not know where in its last page the file ends: loads past the end give zeros and
 * stores are lost. A large request therefore asks for the size. A small one cannot afford to, and
 * touches the following page instead, which faults unless the file reaches into it.
 * After any fault plain calls do the request again, and they get the true count or error.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "access/method/fault.h"
#include "access/method/method.h"
#include "common/units.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; older ones refuse it, and plain faults serve */
#endif

#define HUGE_PAGE_BYTES (2 * MIB)
/* Mapped pages count towards the process's memory, so only this much is mapped at a time. */
#define LARGE_MAPPING_BYTES (16 * MIB)
#define SMALL_MAPPING_BYTES (4 * MIB)
#define SMALL_SPAN_BYTES (16 * KIB)

enum {
    NEARBY_REQUESTS = 16,
    REQUESTS_AFTER_REFUSAL = 256,
    REQUESTS_BETWEEN_ARMING = 64,
    FAULTED = -4096
};

void map_release(struct weir_file *file)
{
    if (file->mapping.start)
        munmap(file->mapping.start, file->mapping.size);
    file->mapping.start = NULL;
}

static bool covers(const struct mapping *mapping, int64_t low, int64_t high)
{
    return mapping->start && low >= mapping->offset && high <= mapping->offset + mapping->size;
}

static bool map_range(struct weir_file *file, int64_t offset, int64_t size)
{
    int protection = PROT_READ | (file->writable ? PROT_WRITE : 0);

    map_release(file);
    char *start = mmap(NULL, size, protection, MAP_SHARED, file->fd, offset);
    if (start != MAP_FAILED)
        file->mapping = (struct mapping){ start, offset, size };
    return start != MAP_FAILED;
}

struct mapped_copy {
    const struct mapping *mapping;
    const struct transfer *transfer;
    enum repack_aim aim;
    int64_t probe; /* an offset that must lie in the file; 0: none */
};

static void copy(void *context)
{
    const struct mapped_copy *c = context;

    if (c->probe)
        (void)*(volatile char *)(c->mapping->start + (c->probe - c->mapping->offset));
    transfer_on_image(c->transfer, c->mapping->start, c->mapping->offset, c->aim);
}

static bool try_copy(const struct job *job, const struct transfer *part, int64_t probe)
{
    const struct mapping *mapping = &job->file->mapping;

    return fault_try(mapping->start, mapping->size, copy,
                     &(struct mapped_copy){ mapping, part, transfer_aim(job->transfer), probe });
}

/* The start of the page after the last that the pattern touches. */
static int64_t probe_offset(const struct weir_file *file, const struct pattern *pattern)
{
    return ((pattern->high - 1) | (file->page_bytes - 1)) + 1;
}

bool map_notice_small(struct weir_file *file, const struct pattern *pattern)
{
    int64_t distance = pattern->low - file->previous_end, probe = probe_offset(file, pattern);

    file->previous_end = pattern->high;
    if (pattern->high - pattern->low > SMALL_SPAN_BYTES)
        return false;
    if (covers(&file->mapping, pattern->low, probe + 1) && probe < file->known_size)
        return true;
    if (distance < -SMALL_SPAN_BYTES || distance > SMALL_SPAN_BYTES)
        file->nearby_requests = 0;
    if (++file->nearby_requests < NEARBY_REQUESTS)
        return false;
    /* Just short of the end, a fault would cost more than the few requests could gain. */
    bool inside = file_get_size(file, &file->known_size, NULL) == 0 &&
                  probe + SMALL_SPAN_BYTES < file->known_size;

    file->nearby_requests = inside ? 0 : -REQUESTS_AFTER_REFUSAL;
    return inside;
}

static bool transfer_small(const struct job *job, int64_t probe)
{
    struct weir_file *file = job->file;

    if (!covers(&file->mapping, job->pattern.low, probe + 1)) {
        file->mapped_requests = 0;
        if (!map_range(file, round_down(job->pattern.low, HUGE_PAGE_BYTES), SMALL_MAPPING_BYTES))
            return false;
    }
    if (file->mapped_requests++ % REQUESTS_BETWEEN_ARMING == 0 && !fault_arm())
        return false;
    return try_copy(job, job->transfer, probe);
}

static long faults_so_far(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* Writes most of every page in a window, and learns whether the pages come one by one. */
static bool fill_window(const struct job *job, const struct transfer *part)
{
    struct weir_file *file = job->file;
    struct pattern span = selection_pattern(&part->file);
    int64_t low = round_down(span.low, file->page_bytes), size = span.high - low;

    if (file->small_pages)
        madvise(file->mapping.start + (low - file->mapping.offset), size, MADV_POPULATE_WRITE);
    long before = faults_so_far();
    bool copied = try_copy(job, part, 0);

    if (size > HUGE_PAGE_BYTES / 2 && faults_so_far() - before > size / file->page_bytes / 4)
        file->small_pages = true;
    return copied;
}

static int64_t copy_window(const struct job *job, const struct transfer *part, void *context)
{
    struct weir_file *file = job->file;
    int64_t low = selection_offset(&part->file, 0);
    bool fills = part->direction == DIRECTION_WRITE && method_fills_pages(&job->pattern);

    (void)context;
    if (fills && file->small_pages && method_needs_huge_pages(job))
        return method_fall_back(job, part, "large pieces, and a page cache without huge pages");
    if (!covers(&file->mapping, low, low + 1)) {
        int64_t offset = round_down(low, HUGE_PAGE_BYTES);
        int64_t rest = round_up(job->pattern.high, HUGE_PAGE_BYTES) - offset;

        if (!map_range(file, offset, min64(rest, LARGE_MAPPING_BYTES)))
            return FAULTED;
        /* One fault then brings in 2 MiB, and no read-ahead clears pages that others will fill. */
        if (method_suits_huge_pages(&job->pattern))
            madvise(file->mapping.start, file->mapping.size, MADV_HUGEPAGE);
        if (fills)
            madvise(file->mapping.start, file->mapping.size, MADV_RANDOM);
    }
    return (fills ? fill_window(job, part) : try_copy(job, part, 0)) ? part->file.size : FAULTED;
}

static int64_t transfer_large(const struct job *job)
{
    struct weir_file *file = job->file;
    struct transfer present = *job->transfer;
    struct job clipped = *job;
    int64_t size;

    if (!fault_arm() || file_get_size(file, &size, NULL) < 0)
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
    map_release(file);
    int64_t done = method_each_window(&clipped, HUGE_PAGE_BYTES, copy_window, NULL);
    map_release(file);
    /* A cut within the last page raises no fault. */
    if (done >= 0 && (file_get_size(file, &size, NULL) < 0 || size < clipped.pattern.high))
        return FAULTED;
    return done;
}

int64_t map_transfer(const struct job *job)
{
    struct weir_file *file = job->file;
    const struct pattern *pattern = &job->pattern;
    bool reading = job->transfer->direction == DIRECTION_READ;
    int64_t probe = probe_offset(file, pattern);
    int64_t done = guard_enter(&file->guard, reading ? GUARD_READ : GUARD_EXACT_WRITE, pattern->low,
                               pattern->high);

    if (done < 0)
        return done;
    if (pattern->high - pattern->low <= SMALL_SPAN_BYTES && probe < file->known_size)
        done = transfer_small(job, probe) ? pattern->size : FAULTED;
    else
        done = transfer_large(job);
    if (done == FAULTED) {
        map_release(file);
        file->known_size = 0;
        done = method_fall_back(job, job->transfer, "the mapping failed or faulted");
    }
    guard_leave(&file->guard);
    return done;
}
