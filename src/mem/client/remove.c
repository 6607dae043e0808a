#include "mem/client/remove.h"

#include <errno.h>
#include <unistd.h>

#include "common/fail.h"
#include "mem/base/own_calls.h"
#include "mem/base/staging.h"
#include "mem/client/global_state.h"
#include "mem/client/open_state.h"

int remove_latched(struct cluster *cluster, const char *path, bool with_backing,
                   struct weir_error *err)
{
    struct mem_ticket ticket = { backing_key(path), 0 };
    struct global_state global;
    struct backing_mark backing;
    int rc = global_state_take(cluster, ticket, 0, &global, err);

    global_state_release(&global);
    if (rc < 0)
        return rc;
    if (global.written)
        return weir_fail(err, -EBUSY, "%.240s: cannot delete: another job is writing it", path);
    if (global.flushing)
        return -EAGAIN;
    backing_inspect(path, &backing, NULL, NULL);
    bool existed = with_backing ? global_state_condition(&global, &backing) != CONDITION_ABSENT
                                : global.head.version != 0;

    /* If PATH cannot go, nothing does. */
    if (with_backing && unlink(path) == 0)
        existed = true;
    else if (with_backing && errno != ENOENT)
        return weir_fail_errno(err, -errno, path, "delete");
    rc = cluster_ask_all(cluster, (struct request){ OP_REMOVE, .file = ticket.key }, NULL, NULL,
                         err);
    if (rc < 0)
        return rc;
    staging_remove(path, &global.head);
    if (with_backing)
        backing_set_partial(path, path, false);
    if (existed)
        return 0;
    return with_backing ? weir_fail_errno(err, -ENOENT, path, "delete")
                        : weir_fail(err, -ENOENT, "%.240s: no such memory file", path);
}

struct removal {
    struct cluster *cluster;
    char path[PATH_MAX];
    bool with_backing;
};

static int step(struct open_state *opens, void *context, struct weir_error *err)
{
    const struct removal *removal = context;

    if (opens->writers)
        return weir_fail(err, -EBUSY, "%.240s: cannot delete: it is open for writing",
                         removal->path);
    int rc = opens->flushing
                 ? -EAGAIN
                 : remove_latched(removal->cluster, removal->path, removal->with_backing, err);

    if (rc == 0)
        *opens = (struct open_state){ 0 };
    return rc;
}

int mem_remove(struct cluster *cluster, const char *name, bool with_backing, struct weir_error *err)
{
    OWN_CALLS;
    struct removal removal = { cluster, .with_backing = with_backing };
    struct node *node;
    int rc;

    if ((rc = cluster_node(cluster, &node, err)) < 0 ||
        (rc = backing_resolve(name, removal.path, err)) < 0)
        return rc;
    return open_state_run(cluster, backing_key(removal.path), step, &removal, err);
}
