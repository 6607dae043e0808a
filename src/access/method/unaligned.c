/* Direct writes of the exact bytes, many in flight, which Lustre takes from 2.16 on. The server
 * merges each with its page, so the client fetches nothing and takes no extent lock. */
#include <errno.h>

#include "access/layout/cluster.h"
#include "access/method/call.h"
#include "access/method/method.h"
#include "access/method/queue.h"
#include "common/scratch.h"

#define STAGE_BYTES (4 * MIB)

/* Packs the extents from `position` on, as many as fit. Returns how many. */
static int stage_extents(const struct transfer *transfer, int64_t *position, char *stage,
                         struct ring_request *requests)
{
    int64_t used = 0;
    int count = 0;

    for (; count < RING_DEPTH && used < STAGE_BYTES && *position < transfer->file.size; count++) {
        int64_t size = selection_cluster(&transfer->file, *position, 0).size;
        struct transfer extent =
            transfer_slice(transfer, *position, min64(size, STAGE_BYTES - used));

        selection_pack(&extent.memory, stage + used, PACK);
        requests[count] = (struct ring_request){ stage + used, selection_offset(&extent.file, 0),
                                                 extent.file.size, 0 };
        used += extent.file.size;
        *position += extent.file.size;
    }
    return count;
}

static int64_t finish(struct weir_file *file, const struct ring_request *request)
{
    int64_t done = max64(request->result, 0);

    if (request->result < 0 && request->result != -EAGAIN && request->result != -EINTR)
        return request->result;
    return call_file(file, DIRECTION_WRITE, request->buffer + done, request->size - done,
                     request->offset + done, 0);
}

int64_t unaligned_transfer(const struct io_request *request)
{
    struct weir_file *file = request->file;
    struct ring_request requests[RING_DEPTH];
    /* On threads, since Lustre hands an asynchronous one to its cache. */
    struct queue queue = { .tried_ring = true };
    char *stage = weir_scratch_take(STAGE_BYTES);
    int64_t position = 0, rc = stage ? 0 : -ENOMEM;

    while (rc >= 0 && position < request->pattern.size) {
        int count = stage_extents(request->transfer, &position, stage, requests);

        queue_run(&queue, file->direct_fd, DIRECTION_WRITE, requests, count);
        for (int i = 0; i < count && rc >= 0; i++)
            rc = finish(file, &requests[i]);
    }
    queue_release(&queue);
    weir_scratch_return(stage, STAGE_BYTES);
    if (rc == -EINVAL)
        file->storage.no_unaligned = "this client's direct I/O takes whole pages";
    return rc < 0 ? rc : position;
}
