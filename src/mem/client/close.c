/* Closing a file. The job's last writer seals it, protects it and sees to its write-back. */
#include "mem/client/close.h"

#include <errno.h>
#include <stdatomic.h>

#include "common/clock.h"
#include "common/fail.h"
#include "mem/client/flusher.h"
#include "mem/client/open_state.h"
#include "mem/client/redundancy.h"
#include "mem/client/remove.h"
#include "mem/client/writeback.h"

static int seal(struct mem_file *file, struct global_state *global, struct weir_error *err)
{
    struct request request = mem_request(file, OP_COMMIT);
    struct head *head = &global->head;
    int rc = global_state_tidy(global, file->cluster, file->ticket, DROPS_PARITY, err);

    if (rc < 0)
        return rc;
    extent_list dirty = global_state_dirty(global);

    head->writes_back = file->options.writeback != WRITEBACK_NEVER;
    if (!head->writes_back && global->parities.count > 0 &&
        file->options.redundancy == REDUNDANCY_NONE)
        weir_warn("%s: it has lost its redundancy, as this job has no WEIR_MEM_REDUNDANCY",
                  file->path);
    head->unflushed = global_state_differs_from_disk(global);
    head->version = max64(weir_clock_wall_ns(), head->version + 1);
    head->redundancy = file->options.redundancy;
    request.flags = SEALS;
    rc = global_state_announce(file->cluster, request, head, file->path, &dirty, err);
    free(dirty.at);
    return rc;
}

/* -ENOSPC also if the nodes hold only a part of the file. */
static int protect(struct mem_file *file, const struct global_state *global, struct weir_error *err)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;

    if (file->options.redundancy == REDUNDANCY_NONE || !global->touched)
        return 0;
    if (file->cluster->node_count == 1) {
        if (!atomic_flag_test_and_set(&warned))
            weir_warn("WEIR_MEM_REDUNDANCY has no effect in a job of one node");
        return 0;
    }
    WEIR_EACH (entry, &global->entries)
        if (entry->holding.spilled && entry->dirty && file->options.writeback != WRITEBACK_NEVER)
            return -ENOSPC;
    return redundancy_protect(file, global, file->options.redundancy, err);
}

static int write_back(struct mem_file *file, struct weir_error *err)
{
    int rc = writeback_run(file, err);

    flusher_note(file, rc == 0 ? FATE_ON_DISK : rc == -EIDRM ? FATE_LOST : FATE_KEPT);
    return rc;
}

/* Where there is no room for parity, the disk is the protection, and the close waits for it. */
static int secure(struct mem_file *file, const struct global_state *global,
                  struct open_state *opens, struct weir_error *err)
{
    enum writeback writeback = file->options.writeback;
    int rc = writeback == WRITEBACK_CLOSE ? 0 : protect(file, global, err);

    if (writeback == WRITEBACK_NEVER)
        return rc;
    if (writeback == WRITEBACK_ASYNC && rc == 0) {
        opens->flushing = true;
        return 0;
    }
    if ((rc = write_back(file, err)) < 0 && writeback == WRITEBACK_CLOSE)
        protect(file, global, NULL);
    return rc;
}

static int end_writing(struct mem_file *file, struct open_state *opens, struct weir_error *err)
{
    struct global_state global;
    int rc =
        global_state_take(file->cluster, file->ticket, WITH_HOLDINGS | WITH_SUMS, &global, err);

    if (rc == 0 && global.touched)
        rc = seal(file, &global, err);
    if (rc < 0 && !opens->delete_on_close)
        flusher_note(file, FATE_LOST);
    else if (global.head.unflushed && !opens->delete_on_close)
        rc = secure(file, &global, opens, err);
    global_state_release(&global);
    return rc;
}

static int settle(struct mem_file *file, struct open_state *opens, struct weir_error *err)
{
    bool delete_on_close = opens->delete_on_close;
    int rc = open_state_settle(file->cluster, file->ticket.key, opens, err);

    if (rc == 0 && delete_on_close && !opens->session)
        rc = remove_in_turn(file->cluster, file->path, true, err);
    if (rc == -EAGAIN)
        return weir_fail(err, -EBUSY, "%.240s: cannot delete: another job is writing it back",
                         file->path);
    return rc == -ENOENT ? 0 : rc;
}

void close_in_background(struct mem_file *file)
{
    struct weir_error err;
    struct open_state opens;
    int rc = write_back(file, &err);

    if (rc < 0)
        weir_warn("%s%s", err.text,
                  rc == -EIDRM ? "" : "; the fragments are kept, and MPI_Finalize will try again");
    if (open_state_take(file->cluster, file->ticket.key, &opens, NULL) == 0) {
        opens.flushing = false;
        settle(file, &opens, NULL);
        open_state_give(file->cluster, file->ticket.key, &opens);
    }
    mem_leave(file);
}

int mem_close(struct mem_file *file, bool removes, struct weir_error *err)
{
    bool writes = mem_options_write(&file->options), defers = false;
    struct open_state opens;

    flusher_untrack(file);
    int rc = open_state_take(file->cluster, file->ticket.key, &opens, err);

    if (rc < 0) {
        mem_leave(file);
        return rc;
    }
    /* Otherwise a newer session has ousted this one. */
    if (opens.session == file->ticket.session) {
        opens.delete_on_close |= removes;
        --*(writes ? &opens.writers : &opens.readers);
        if (writes && !opens.writers && (!opens.delete_on_close || opens.readers)) {
            rc = end_writing(file, &opens, err);
            defers = opens.flushing;
        }
        if (!opens.writers && (writes || !opens.readers)) {
            int settled = settle(file, &opens, rc < 0 ? NULL : err);

            rc = rc < 0 ? rc : settled;
        }
    }
    open_state_give(file->cluster, file->ticket.key, &opens);
    if (defers)
        flusher_defer(file);
    else
        mem_leave(file);
    return rc;
}

void mem_hasten(struct mem_file *file)
{
    if (file->options.writeback == WRITEBACK_ASYNC)
        file->options.writeback = WRITEBACK_CLOSE;
}

static int await_flush(struct open_state *opens, void *unused, struct weir_error *err)
{
    (void)unused, (void)err;
    return opens->flushing ? -EAGAIN : 0;
}

void mem_await_flush(struct cluster *cluster, const char *name)
{
    char path[PATH_MAX];

    if (backing_resolve(name, path, NULL) == 0)
        open_state_run(cluster, backing_key(path), await_flush, NULL, NULL);
}

int mem_sync(struct mem_file *file, struct weir_error *err)
{
    struct open_state opens;
    int rc;

    if (file->options.writeback == WRITEBACK_NEVER || !mem_options_write(&file->options))
        return 0;
    if ((rc = open_state_take(file->cluster, file->ticket.key, &opens, err)) < 0)
        return rc;
    rc = writeback_run(file, err);
    open_state_give(file->cluster, file->ticket.key, &opens);
    return rc;
}
