#include "mem/client/tasks.h"

#include <errno.h>

#include "common/fail.h"
#include "common/scratch.h"
#include "mem/client/redundancy.h"
#include "mem/client/transfer.h"
#include "mem/client/writeback.h"
#include "mem/node/fragment.h"

static int restore(struct mem_file *file, uint32_t index, struct weir_error *err)
{
    char *bytes = weir_scratch_take(FRAGMENT_BYTES);
    uint32_t length;
    int rc = bytes ? redundancy_recover(file, index, bytes, &length, err) : mem_no_memory(err);

    if (rc == 0)
        rc = fragment_restore(&file->ref, index, bytes, length, err);
    else if (rc == -EBADMSG)
        weir_error_format(err, "%.240s: cannot restore a fragment: its parity does not fit",
                          file->path);
    weir_scratch_return(bytes, FRAGMENT_BYTES);
    return rc;
}

/* To read a byte of a fragment is to claim and load it. */
static int load(struct mem_file *file, uint32_t index, struct weir_error *err)
{
    int64_t done;
    char byte;
    struct transfer transfer = { DIRECTION_READ, selection_contiguous(fragment_start(index), 1),
                                 selection_contiguous((intptr_t)&byte, 1) };

    return transfer_run(file, &transfer, false, &done, err);
}

static int run(struct mem_file *file, const struct request *request, const void *payload,
               struct weir_error *err)
{
    const struct group_plan *plans = payload;
    const uint32_t *indexes = payload;
    size_t bytes = request->payload_bytes;
    int rc = 0;

    if (request->opcode == OP_WRITE_BACK)
        return writeback_fragments(file, payload, (int64_t)(bytes / sizeof(struct holding)),
                                   request->number, err);
    if (request->opcode == OP_PROTECT) {
        for (size_t i = 0; i < bytes / sizeof(*plans) && rc == 0; i++)
            rc = redundancy_make_parity(file, &plans[i], err);
        return rc;
    }
    for (size_t i = 0; i < bytes / sizeof(*indexes) && rc == 0; i++)
        rc = (request->opcode == OP_RESTORE ? restore : load)(file, indexes[i], err);
    return rc;
}

int tasks_run(struct cluster *cluster, const struct request *request, const void *payload,
              struct weir_error *err)
{
    struct mem_file *file;
    int rc = mem_join(cluster, (struct mem_ticket){ request->file, request->session },
                      &(struct mem_options){ 0 }, &file, err);

    if (file)
        rc = run(file, request, payload, err);
    mem_leave(file);
    return rc;
}
