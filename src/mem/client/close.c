/* Closing a file. The job's last writer seals it, protects it and sees to its write-back. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "mem/base/own_calls.h"
#include "mem/client/ledger.h"
#include "mem/client/open_state.h"
#include "mem/client/redundancy.h"
#include "mem/client/remove.h"
#include "mem/client/writeback.h"

static int protect(struct mem_file *file, const struct global_state *global, struct weir_error *err)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;

    if (file->options.redundancy == REDUNDANCY_NONE || !global->head.unflushed)
        return 0;
    if (file->cluster->node_count > 1)
        return redundancy_protect(file, global, file->options.redundancy, err);
    if (!atomic_flag_test_and_set(&warned))
        weir_warn("WEIR_MEM_REDUNDANCY has no effect in a job of one node");
    return 0;
}

static bool is_loss(int rc)
{
    return rc == -EIDRM || rc == -ENODATA;
}

/* What an earlier job left is not this one's to fail for. */
static int write_back(struct mem_file *file, struct weir_error *err)
{
    int rc = writeback_run(file, err);

    if (rc == 0 || !file->options.keeps_bytes)
        ledger_note(file, rc == 0 ? FATE_ON_DISK : is_loss(rc) ? FATE_LOST : FATE_KEPT);
    return rc;
}

/* Calls on a descriptor cannot be made to wait. */
static bool is_held(struct mem_file *file)
{
    backing_release(file->backing);
    file->backing = NULL;
    return cluster_finds_holder(file->cluster, file->path);
}

/* Only if its name still leads to it, and nobody can tell that it is not written back yet. */
static bool may_defer(struct mem_file *file, const struct head *head)
{
    struct backing_mark now;

    return head->unflushed && !head->started &&
           backing_inspect(file->path, &now, NULL, NULL) == 0 &&
           backing_unchanged(&head->backing, &now) && eaccess(file->path, W_OK) == 0 &&
           !is_held(file);
}

/* Where there is no room for parity, the disk is the protection, and the close waits for it. */
static int seal_for_later(struct mem_file *file, struct open_state *opens, struct weir_error *err)
{
    bool never = file->options.writeback == WRITEBACK_NEVER;
    struct global_state global;
    int rc = writeback_seal(file, &global, err);

    if (rc < 0) {
        ledger_note(file, FATE_LOST);
    } else if (never && global.touched) {
        if (global.parities.count > 0 && file->options.redundancy == REDUNDANCY_NONE)
            weir_warn("%s: it has lost its redundancy, as this job has no WEIR_MEM_REDUNDANCY",
                      file->path);
        rc = protect(file, &global, err);
    } else if (!never) {
        opens->flushing = global.touched && may_defer(file, &global.head) &&
                          protect(file, &global, NULL) == 0 &&
                          backing_set_partial(file->path, file->path, true);
        if (!opens->flushing)
            rc = write_back(file, err);
    }
    global_state_release(&global);
    return rc;
}

/* Whether its bytes can still be reached once PATH is removed. */
static bool has_other_name(const struct mem_file *file)
{
    struct stat held, named;

    return file->backing && stat(backing_link(file->backing), &held) == 0 &&
           held.st_nlink > (stat(file->path, &named) == 0 && named.st_ino == held.st_ino);
}

static int end_writing(struct mem_file *file, struct open_state *opens, struct weir_error *err)
{
    struct global_state global;

    if (opens->writers)
        return file->options.writeback == WRITEBACK_NEVER ? 0 : write_back(file, err);
    if (file->options.writeback != WRITEBACK_CLOSE)
        return seal_for_later(file, opens, err);
    int rc = write_back(file, err);

    if (rc < 0 && !file->options.keeps_bytes) {
        if (writeback_seal(file, &global, NULL) == 0)
            protect(file, &global, NULL);
        global_state_release(&global);
    }
    return rc;
}

static int settle(struct mem_file *file, struct open_state *opens, struct weir_error *err)
{
    bool deletes = opens->delete_on_close;
    int rc = open_state_settle(file->cluster, file->ticket.key, opens, err);

    if (rc == 0 && deletes && !opens->session)
        rc = remove_latched(file->cluster, file->path, true, err);
    if (rc == -EAGAIN)
        return weir_fail(err, -EBUSY, "%.240s: cannot delete: another job is writing it back",
                         file->path);
    return rc == -ENOENT ? 0 : rc;
}

static void close_in_background(struct mem_file *file)
{
    struct weir_error err;
    struct open_state opens;
    int rc = write_back(file, &err);

    if (rc < 0)
        weir_warn("%s%s", err.text,
                  is_loss(rc) ? "" : "; the fragments are kept, and MPI_Finalize will try again");
    /* On NFS, a file that is removed while it is open leaves a hidden one behind. */
    backing_release(file->backing);
    file->backing = NULL;
    if (open_state_take(file->cluster, file->ticket.key, &opens, NULL) == 0) {
        opens.flushing = false;
        settle(file, &opens, NULL);
        open_state_give(file->cluster, file->ticket.key, &opens);
    }
    mem_leave(file);
}

int mem_close(struct mem_file *file, bool removes, struct weir_error *err)
{
    OWN_CALLS;
    bool writes = mem_options_write(&file->options), defers = false;
    struct open_state opens;

    ledger_remove_open(file);
    int rc = open_state_take(file->cluster, file->ticket.key, &opens, err);

    if (rc < 0) {
        mem_leave(file);
        return rc;
    }
    /* Otherwise a newer session has ousted this one. */
    if (opens.session == file->ticket.session) {
        opens.delete_on_close |= removes;
        --*(writes ? &opens.writers : &opens.readers);
        if (writes && (!opens.delete_on_close || (opens.readers && !opens.writers))) {
            rc = end_writing(file, &opens, err);
            defers = opens.flushing;
        } else if (writes && file->options.writeback != WRITEBACK_NEVER && has_other_name(file)) {
            rc = writeback_run(file, err);
        }
        if (!opens.writers && (writes || !opens.readers)) {
            int settled = settle(file, &opens, rc < 0 ? NULL : err);

            rc = rc < 0 ? rc : settled;
        }
    }
    open_state_give(file->cluster, file->ticket.key, &opens);
    if (defers)
        ledger_defer(file, close_in_background);
    else
        mem_leave(file);
    return rc;
}
