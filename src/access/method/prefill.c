/* Pre-filling: one write call makes the pages of a window, into which the other ranks then store.
 */
#include <string.h>
#include <unistd.h>

#include "access/method/call.h"
#include "access/method/method.h"
#include "common/scratch.h"

/* The image holds the part among zeros. Old data at its start is read, and the part laid over it.
 */
static int64_t write_onto_hole(struct weir_file *file, const struct transfer *part, char *image,
                               int64_t low, int64_t high)
{
    if (!file_is_hole(file, low, high)) {
        int64_t hole = lseek(file->fd, low, SEEK_HOLE);

        if (hole <= low || hole >= high || !file_is_hole(file, hole, high))
            return 0;
        int64_t got = call_file(file, DIRECTION_READ, image, hole - low, low, 1);
        struct transfer start = transfer_within(part, low, hole);

        if (got < 0)
            return got;
        transfer_on_image(&start, image, low, INTO_CACHE);
    }
    return call_file(file, DIRECTION_WRITE, image, high - low, low, 1);
}

int64_t prefill_window(const struct io_request *request, const struct transfer *part, int64_t low,
                       int64_t high)
{
    struct weir_file *file = request->file;
    int64_t skip = low % file->page_bytes, size = skip + high - low;
    char *buffer = weir_scratch_take(size);

    if (!buffer)
        return 0;
    /* Before the lock, while another rank's write call still holds up the file. */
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
