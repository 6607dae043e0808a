/* Reads, writes and syncs, with the write-backs that they call for. */
#include "mem/client/io.h"

#include <errno.h>

#include "mem/base/backoff.h"
#include "mem/base/own_calls.h"
#include "mem/client/open_state.h"
#include "mem/client/transfer.h"
#include "mem/client/writeback.h"
#include "mem/node/watch.h"

struct visit {
    struct cluster *cluster;
    struct mem_ticket ticket;
    uint32_t round;
    int (*work)(struct mem_file *file, struct weir_error *err);
};

static int visit_open_file(struct open_state *opens, void *context, struct weir_error *err)
{
    const struct visit *visit = context;
    struct mem_options options = { O_WRONLY, .writeback = WRITEBACK_CLOSE };
    struct mem_file *file;
    int rc;

    if (opens->session != visit->ticket.session || !opens->writers)
        return 0;
    if ((rc = mem_join(visit->cluster, visit->ticket, &options, &file, err)) == 0 &&
        file->ref.file->file.head.flushed_round <= visit->round)
        rc = visit->work(file, err);
    mem_leave(file);
    return rc;
}

int io_sync(struct cluster *cluster, struct mem_ticket ticket, uint32_t round,
            struct weir_error *err)
{
    return open_state_run(cluster, ticket.key, visit_open_file,
                          &(struct visit){ cluster, ticket, round, writeback_run }, err);
}

static int allow_spills(struct cluster *cluster, struct mem_ticket ticket, struct weir_error *err)
{
    return open_state_run(cluster, ticket.key, visit_open_file,
                          &(struct visit){ cluster, ticket, UINT32_MAX, writeback_allow_spills },
                          err);
}

/* A write-back that is under way soon leaves clean fragments. Otherwise the open files spill. */
static int make_room(struct mem_file *file, struct weir_error *err)
{
    struct node *node = file->ref.node;
    struct watch watch = { 0 };
    bool waited = false;

    while (watch_copy_next(node, 0, &watch))
        for (int64_t since_ns = 0; watch_state_of(node, watch.key) == WATCH_PENDING; waited = true)
            backoff_pause(&since_ns);
    if (waited)
        return 0;
    for (watch.key = 0; watch_copy_next(node, 0, &watch);)
        if (watch.key != file->ticket.key)
            allow_spills(file->cluster, (struct mem_ticket){ watch.key, watch.record.session },
                         NULL);
    return allow_spills(file->cluster, file->ticket, err);
}

int mem_transfer(struct mem_file *file, const struct transfer *transfer, int64_t *done_bytes,
                 struct weir_error *err)
{
    OWN_CALLS;
    int rc;

    while ((rc = transfer_run(file, transfer, file->passing, done_bytes, err)) == -EAGAIN &&
           (rc = make_room(file, err)) == 0)
        continue;
    struct store *replaced = rc == -ESTALE ? mem_replaced_backing(file) : NULL;
    struct store_outcome outcome;

    if (replaced && (rc = replaced->ops->transfer(replaced, transfer, &outcome, err)) == 0)
        *done_bytes = outcome.done_bytes;
    return rc;
}

int mem_read(struct mem_file *file, void *bytes, int64_t size, int64_t offset, int64_t *done_bytes,
             struct weir_error *err)
{
    struct transfer transfer = { DIRECTION_READ, selection_contiguous(offset, size),
                                 selection_contiguous((intptr_t)bytes, size) };

    return mem_transfer(file, &transfer, done_bytes, err);
}

static int sync_step(struct open_state *opens, void *context, struct weir_error *err)
{
    struct mem_file *file = context;

    if (!mem_options_write(&file->options))
        return opens->session != file->ticket.session || opens->writers || opens->flushing
                   ? 0
                   : writeback_refresh(file, err);
    return file->options.writeback == WRITEBACK_NEVER ? 0 : writeback_run(file, err);
}

int mem_sync(struct mem_file *file, struct weir_error *err)
{
    OWN_CALLS;

    return open_state_run(file->cluster, file->ticket.key, sync_step, file, err);
}
