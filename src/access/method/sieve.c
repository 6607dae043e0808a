/* Data sieving: whole windows pass through a buffer that stays in the processor's cache. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "access/method/method.h"
#include "common/scratch.h"
#include "common/units.h"

/* A window that is written costs a lock, so it is larger. */
static const int64_t WINDOW_BYTES[] = {
    [DIRECTION_READ] = 256 * KIB, [DIRECTION_WRITE] = 512 * KIB
};

static int64_t read_window(const struct io_request *request, const struct transfer *part,
                           const struct pattern *span, char *image)
{
    int64_t got =
        plain_extent(request->file, DIRECTION_READ, image, span->high - span->low, span->low);
    struct transfer present = *part;

    if (got < 0)
        return got;
    if (span->low + got < span->high)
        present = transfer_within(part, span->low, span->low + got);
    transfer_on_image(&present, image, span->low, repack_aim_for(request->transfer->file.size));
    return present.file.size;
}

static int64_t write_window(const struct io_request *request, const struct transfer *part,
                            const struct pattern *span, char *image)
{
    int64_t size = span->high - span->low;

    if (!range_lock_may_rmw(&request->file->locks))
        return method_fall_back(request, part, "another open of the file writes without locks");
    int64_t done = plain_extent(request->file, DIRECTION_READ, image, size, span->low);
    if (done < 0)
        return done;
    memset(image + done, 0, size - done);
    transfer_on_image(part, image, span->low, INTO_CACHE);
    done = plain_extent(request->file, DIRECTION_WRITE, image, size, span->low);
    return done < 0 ? done : span->size;
}

static int64_t sieve_window(const struct io_request *request, const struct transfer *part,
                            void *buffer)
{
    struct weir_file *file = request->file;
    struct pattern span = selection_pattern(&part->file);
    bool reading = part->direction == DIRECTION_READ;
    bool forced = file->options.method[part->direction] == WEIR_METHOD_SIEVE;

    if (span.extents == 1 || !(forced || method_sieving_pays(&span)))
        return plain_transfer(file, part);
    int rc = range_lock_enter(&file->locks, reading ? LOCK_FOR_READ : LOCK_FOR_EXCLUSIVE, span.low,
                              span.high);
    if (rc < 0)
        return rc;
    /* The kernel copies fastest between addresses that are aligned alike. */
    char *image = (char *)buffer + span.low % file->page_bytes;
    int64_t done = (reading ? read_window : write_window)(request, part, &span, image);

    range_lock_leave(&file->locks);
    return done;
}

int64_t sieve_transfer(const struct io_request *request)
{
    enum direction direction = request->transfer->direction;
    int64_t page = request->file->page_bytes,
            limit = request->file->options.sieve_limit_bytes[direction];
    int64_t window =
        min64(WINDOW_BYTES[direction], limit ? round_up(min64(limit, GIB), page) : GIB);
    char *buffer = weir_scratch_take(window + page);
    int64_t done = buffer ? method_each_window(request, window, sieve_window, buffer) : -ENOMEM;

    weir_scratch_return(buffer, window + page);
    return done;
}

/* The image holds the part among zeros. Old data at its start is read, and the part laid over it.
 */
static int64_t write_onto_hole(struct weir_file *file, const struct transfer *part, char *image,
                               int64_t low, int64_t high)
{
    if (!file_is_hole(file, low, high)) {
        int64_t hole = lseek(file->fd, low, SEEK_HOLE);

        if (hole <= low || hole >= high || !file_is_hole(file, hole, high))
            return 0;
        int64_t got = plain_extent(file, DIRECTION_READ, image, hole - low, low);
        struct transfer start = transfer_within(part, low, hole);

        if (got < 0)
            return got;
        transfer_on_image(&start, image, low, INTO_CACHE);
    }
    return plain_extent(file, DIRECTION_WRITE, image, high - low, low);
}

int64_t sieve_into_hole(const struct io_request *request, const struct transfer *part, int64_t low,
                        int64_t high)
{
    struct weir_file *file = request->file;
    int64_t skip = low % file->page_bytes, size = skip + high - low;
    char *buffer = weir_scratch_take(size);

    if (!buffer)
        return 0;
    /* Before the lock, while a neighbour's write call still holds up the file. */
    memset(buffer + skip, 0, high - low);
    transfer_on_image(part, buffer + skip, low, INTO_CACHE);
    int64_t done = range_lock_enter(&file->locks, LOCK_FOR_EXCLUSIVE, low, high);

    if (done == 0) {
        if (range_lock_may_rmw(&file->locks))
            done = write_onto_hole(file, part, buffer + skip, low, high);
        range_lock_leave(&file->locks);
    }
    weir_scratch_return(buffer, size);
    return done > 0 ? part->file.size : done;
}
