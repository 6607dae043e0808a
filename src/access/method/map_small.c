/* Small requests through a mapping that outlives them, with no system call at all.
 *
 * They cannot afford to ask for the file's size. Each touches the following page instead, which
 * faults unless the file reaches into it.
 */
#include <stdatomic.h>

#include "access/method/fault.h"
#include "access/method/method.h"
#include "common/quota.h"

#define MAPPING_BYTES (4 * MIB)
#define SPAN_BYTES (16 * KIB)

enum {
    MOST_MAPPINGS = 4,
    NEARBY_REQUESTS = 16,
    REQUESTS_AFTER_REFUSAL = 256,
    REQUESTS_BETWEEN_ARMING = 256
};

/* Mapped pages count towards the process's memory, however many files it has open. */
static struct quota lasting_mappings = { .most = MOST_MAPPINGS };

static atomic_uint epoch;

void map_small_distrust(void)
{
    epoch++;
}

void map_small_release(struct weir_file *file)
{
    mapping_release(&file->mapping);
    quota_return(&lasting_mappings, &file->keeps_mapping);
}

/* The start of the page after the last that the pattern touches. */
static int64_t probe_offset(const struct weir_file *file, const struct pattern *pattern)
{
    return ((pattern->high - 1) | (file->page_bytes - 1)) + 1;
}

bool map_small_fits(const struct weir_file *file, const struct pattern *pattern)
{
    return pattern->high - pattern->low <= SPAN_BYTES &&
           probe_offset(file, pattern) < file->known_size;
}

bool map_small_notice(const struct io_request *request)
{
    struct weir_file *file = request->file;
    const struct pattern *pattern = &request->pattern;
    int64_t distance = pattern->low - file->previous_end, probe = probe_offset(file, pattern);

    file->previous_end = pattern->high;
    if (pattern->high - pattern->low > SPAN_BYTES)
        return false;
    if (mapping_covers(&file->mapping, pattern->low, probe + 1) && probe < file->known_size)
        return true;
    if (distance < -SPAN_BYTES || distance > SPAN_BYTES)
        file->nearby_requests = 0;
    if (++file->nearby_requests < NEARBY_REQUESTS)
        return false;
    /* Just short of the end, a fault would cost more than the few requests could gain. */
    bool inside =
        file_size_for_mapping(file, request->transfer->direction, &file->known_size) == 0 &&
        probe + SPAN_BYTES < file->known_size &&
        quota_take(&lasting_mappings, &file->keeps_mapping);

    file->known_size = inside ? file->known_size : 0;
    file->nearby_requests = inside ? 0 : -REQUESTS_AFTER_REFUSAL;
    return inside;
}

bool map_small_transfer(const struct io_request *request)
{
    struct weir_file *file = request->file;
    int64_t probe = probe_offset(file, &request->pattern);

    if (!mapping_covers(&file->mapping, request->pattern.low, probe + 1)) {
        file->mapped_requests = 0;
        if (!mapping_move(&file->mapping, file->fd, file->writable,
                          round_down(request->pattern.low, HUGE_PAGE_BYTES), MAPPING_BYTES))
            return false;
    }
    if (!pthread_equal(file->armed_thread, pthread_self()) || file->armed_epoch != epoch)
        file->mapped_requests = 0;
    file->armed_epoch = epoch;
    file->armed_thread = pthread_self();
    if (file->mapped_requests++ % REQUESTS_BETWEEN_ARMING == 0 && !fault_arm())
        return false;
    return mapping_copy(&file->mapping, request->transfer, INTO_CACHE, probe);
}
