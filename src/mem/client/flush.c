/* Writing back a file that is closed, on request. */
#include <errno.h>

#include "common/fail.h"
#include "mem/client/file.h"
#include "mem/client/global_state.h"

/* 1 if there is something to write back. */
static int judge(const struct global_state *global, const char *path, bool forces,
                 struct weir_error *err)
{
    struct backing_mark backing;
    int rc = backing_inspect(path, &backing, NULL, err);

    if (rc < 0 || global->head.version == 0)
        return rc;
    enum condition condition = global_state_condition(global, &backing);

    if (global->written)
        return weir_fail(err, -EBUSY, "%.240s: cannot write back: a job is writing it", path);
    if (condition == CONDITION_INCOMPLETE)
        return weir_fail(err, -EIO, "%.240s: cannot write back: it is incomplete", path);
    if (condition == CONDITION_STALE && !forces)
        return weir_fail(err, -ESTALE,
                         "%.200s: cannot write back: another program has changed it; 'weir mem "
                         "flush --force' overwrites that",
                         path);
    if (condition == CONDITION_ABSENT && forces && !global->head.unflushed)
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
    struct mem_options options = { O_WRONLY, .writeback = WRITEBACK_CLOSE, .keeps_bytes = true,
                                   .forces = forces };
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
    if (rc <= 0 || (rc = mem_open(cluster, path, &options, &file, err)) < 0)
        return rc;
    return mem_close(file, false, err);
}
