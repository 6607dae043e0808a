#include "mem/job/remove.h"

#include <errno.h>
#include <unistd.h>

#include "common/fail.h"
#include "mem/job/survey.h"
#include "mem/job/turn.h"

int remove_in_turn(struct cluster *cluster, const char *path, bool with_home,
                   struct weir_error *err)
{
    struct mem_ticket ticket = { home_key(path), 0 };
    struct survey survey;
    struct home_mark home;
    int rc = survey_take(cluster, ticket, 0, &survey, err);

    survey_release(&survey);
    if (rc < 0)
        return rc;
    if (survey.written)
        return weir_fail(err, -EBUSY, "%.240s: cannot delete: another job is writing it", path);
    if (survey.flushing)
        return -EAGAIN;
    home_inspect(path, &home, NULL, NULL);
    bool existed =
        with_home ? survey_condition(&survey, &home) != CONDITION_ABSENT : survey.head.version != 0;

    /* If PATH cannot go, nothing does. */
    if (with_home && unlink(path) == 0)
        existed = true;
    else if (with_home && errno != ENOENT)
        return weir_fail_errno(err, -errno, path, "delete");
    rc = cluster_ask_all(cluster, (struct request){ VERB_REMOVE, .file = ticket.key }, NULL, NULL,
                         err);
    if (rc < 0)
        return rc;
    home_remove_stagings(path, &survey.head, survey.head.flushed_round);
    if (existed)
        return 0;
    return with_home ? weir_fail_errno(err, -ENOENT, path, "delete")
                     : weir_fail(err, -ENOENT, "%.240s: no such memory file", path);
}

struct removal {
    struct cluster *cluster;
    char path[PATH_MAX];
    bool with_home;
};

static int step(struct turn *turn, void *context, struct weir_error *err)
{
    const struct removal *removal = context;

    if (turn->writers)
        return weir_fail(err, -EBUSY, "%.240s: cannot delete: it is open for writing",
                         removal->path);
    int rc = turn->flushing
                 ? -EAGAIN
                 : remove_in_turn(removal->cluster, removal->path, removal->with_home, err);

    if (rc == 0)
        *turn = (struct turn){ 0 };
    return rc;
}

int mem_remove(struct cluster *cluster, const char *name, bool with_home, struct weir_error *err)
{
    struct removal removal = { cluster, .with_home = with_home };
    struct node *node;
    int rc;

    if ((rc = cluster_node(cluster, &node, err)) < 0 ||
        (rc = home_resolve(name, removal.path, err)) < 0)
        return rc;
    return turn_run(cluster, home_key(removal.path), step, &removal, err);
}
