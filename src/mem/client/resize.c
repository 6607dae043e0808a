#include <errno.h>

#include "common/fail.h"
#include "mem/base/own_calls.h"
#include "mem/client/open_state.h"
#include "mem/client/writeback.h"

static int resize(struct mem_file *file, int64_t size, bool may_cut, struct weir_error *err)
{
    OWN_CALLS;
    struct request request = mem_request(file, OP_RESIZE);
    struct open_state opens;
    int64_t before;
    int rc;

    if (size > MEM_LIMIT_BYTES)
        return weir_fail(err, -EFBIG, "%.240s: cannot set the size: a memory file ends at %s",
                         file->path, weir_size_format(MEM_LIMIT_BYTES).text);
    if ((rc = open_state_take(file->cluster, file->ticket.key, &opens, err)) < 0)
        return rc;
    if ((rc = mem_get_size(file, &before, err)) == 0 &&
        (size > before || (size < before && may_cut)) &&
        (rc = mem_check_whole(file, size, err)) == 0) {
        request.number = size;
        request.flags = size < before ? CUTS : 0;
        rc = cluster_ask_all(file->cluster, request, NULL, NULL, err);
    }
    const struct head *head = &file->ref.file->file.head;

    if (rc == 0 && file->options.writeback != WRITEBACK_NEVER && head_must_cut(head) &&
        head->flushed_round != file->cut_waits_in)
        rc = writeback_run(file, err);
    open_state_give(file->cluster, file->ticket.key, &opens);
    return rc;
}

int mem_set_size(struct mem_file *file, int64_t size, struct weir_error *err)
{
    return resize(file, size, true, err);
}

int mem_preallocate(struct mem_file *file, int64_t size, struct weir_error *err)
{
    int64_t budget = file->ref.node->options.budget_bytes;

    if (file->options.writeback == WRITEBACK_NEVER && size / file->cluster->node_count > budget)
        return weir_fail(err, -ENOSPC, "%.240s: cannot preallocate: WEIR_MEM_BUDGET is %s a node",
                         file->path, weir_size_format(budget).text);
    return resize(file, size, false, err);
}
