/* Finishing a write-back: on request, before an open, and at the end of the job. */
#include <errno.h>

#include "common/fail.h"
#include "mem/base/own_calls.h"
#include "mem/client/drain.h"
#include "mem/client/global_state.h"
#include "mem/client/ledger.h"
#include "mem/client/open.h"

/* 1 if there is something to write back. */
static int judge(const struct global_state *global, const char *path, bool forces,
                 struct weir_error *err)
{
    struct backing_mark backing;
    int rc = backing_inspect(path, &backing, NULL, err);

    if (rc < 0)
        return rc;
    enum condition condition = global_state_condition(global, &backing);

    if (global->written)
        return weir_fail(err, -EBUSY, "%.240s: cannot write back: a job is writing it", path);
    if (condition == CONDITION_INCOMPLETE)
        return weir_fail(err, -EIO, "%.240s: cannot write back: it is incomplete", path);
    if (condition == CONDITION_STALE && !forces && backing.size < 0)
        return weir_fail(
            err, -ESTALE,
            "%.200s: cannot write back: it has been removed or renamed; give it its name back, "
            "or make it anew with 'weir mem flush --force'",
            path);
    if (condition == CONDITION_STALE && !forces)
        return weir_fail(err, -ESTALE,
                         "%.200s: cannot write back: another program has changed it; 'weir mem "
                         "flush --force' overwrites that",
                         path);
    if (condition == CONDITION_ABSENT && backing_is_partial(path))
        return weir_fail(err, -ENODATA,
                         "%.200s: cannot write back: " BACKING_PARTIAL_TEXT
                         ", and these nodes have no fragments of it",
                         path);
    if (condition == CONDITION_ABSENT && forces && global->head.version != 0 &&
        !global->head.unflushed)
        return weir_fail(err, -ESTALE,
                         "%.200s: cannot write back: it has no unflushed bytes, only a copy of an "
                         "earlier file",
                         path);
    if (condition == CONDITION_ABSENT || !global->head.unflushed)
        return 0;
    return (rc = global_state_check_whole(global, "write back", err)) < 0 ? rc : 1;
}

int mem_flush(struct cluster *cluster, const char *name, bool forces, struct weir_error *err)
{
    OWN_CALLS;
    struct mem_options options = { O_WRONLY, .writeback = WRITEBACK_CLOSE, .keeps_bytes = true,
                                   .leaves_unflushed = true, .forces = forces };
    struct global_state global;
    struct mem_file *file;
    char path[PATH_MAX];
    int rc = backing_resolve(name, path, err);

    if (rc < 0)
        return rc;
    rc = global_state_take(cluster, (struct mem_ticket){ backing_key(path), 0 },
                           WITH_HOLDINGS | WITH_CHECKS, &global, err);
    if (rc == 0)
        rc = judge(&global, path, forces, err);
    global_state_release(&global);
    if (rc <= 0 || (rc = open_resolved(cluster, path, &options, &file, err)) < 0)
        return rc;
    return mem_close(file, false, err);
}

static int flush_and_open(struct cluster *cluster, const char *path, struct mem_options options,
                          struct mem_file **out, struct weir_error *err)
{
    struct weir_error cause;
    int rc = mem_flush(cluster, path, false, &cause);

    /* While fragments are missing, a writer can do nothing but truncate them away. */
    if (rc < 0 && rc != -ENODATA && mem_options_write(&options))
        return weir_fail(err, rc, "%s", cause.text);
    if (rc < 0)
        weir_warn("an earlier write-back cannot be finished: %s", cause.text);
    options.leaves_unflushed = true;
    return open_resolved(cluster, path, &options, out, err);
}

int mem_open(struct cluster *cluster, const char *name, const struct mem_options *options,
             struct mem_file **out, struct weir_error *err)
{
    OWN_CALLS;
    char path[PATH_MAX];
    int rc = backing_resolve(name, path, err);

    *out = NULL;
    if (rc < 0)
        return rc;
    /* The same file may be in memory under another name. */
    drain_name(cluster, AT_FDCWD, path, POSIX_LOOKS, backing_key(path));
    rc = open_resolved(cluster, path, options, out, err);
    return rc == OPEN_FLUSH_FIRST ? flush_and_open(cluster, path, *options, out, err) : rc;
}

static bool retry(struct cluster *cluster, const char *path, enum fate fate)
{
    struct weir_error err;

    if (fate == FATE_LOST) {
        weir_warn("%s is NOT on disk, and fragments are lost; 'weir mem stat' shows what is left",
                  path);
        return false;
    }
    if (mem_flush(cluster, path, false, &err) == 0)
        return true;
    weir_warn("%s", err.text);
    weir_warn("%s is NOT on disk, but its fragments are kept. Mend the cause, and then run 'weir "
              "mem flush' on it, with one rank on each node of this job",
              path);
    return false;
}

bool mem_finish(struct cluster *cluster)
{
    struct weir_error err;

    for (struct mem_file *file; (file = ledger_any_open(cluster));) {
        if (file->options.writeback == WRITEBACK_ASYNC)
            file->options.writeback = WRITEBACK_CLOSE;
        if (mem_close(file, false, &err) < 0)
            weir_warn("%s", err.text);
    }
    return ledger_close(cluster, retry);
}
