#include "cmd/tune/control.h"

#include <errno.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/units.h"
#include "document/document.h"
#include "tune/client/files.h"
#include "tune/daemon/status.h"

/* Above the longest interval. */
#define PATIENCE_NS (15 * SECOND_NS)

/* Gives the number of devices, or -EBUSY if a daemon runs. */
static int recover(const char *root, const struct node *node, int64_t patience_ns,
                   struct weir_error *err)
{
    struct state state = { 0 };
    int rc = state_lock(&state, root, patience_ns, err);

    if (rc == 0 && node->ops)
        rc = state_recover(&state, root, node, err);
    state_close(&state);
    return rc;
}

static int restore(const struct tune_request *r, const struct node *node, struct weir_error *err)
{
    int rc = files_check_knobs(node, err);

    if (rc == 0)
        rc = recover(r->daemon.root, node, STATE_LOCK_PATIENCE_NS, err);
    if (rc >= 0 && r->json)
        document_print(stdout, json_pack("{si}", "restored", rc));
    else if (rc >= 0)
        printf(rc ? "Restored the settings of %d device%s.\n" : "There is nothing to restore.\n",
               rc, rc == 1 ? "" : "s");
    return rc;
}

/* The job that follows must find the site's settings. */
static int await_originals(const char *root, const struct node *node, struct weir_error *err)
{
    int64_t deadline_ns = weir_clock_ns() + PATIENCE_NS;
    struct timespec nap = weir_timespec(20 * MILLISECOND_NS);
    int rc;

    while ((rc = recover(root, node, 0, err)) == -EBUSY && !jobs_pause_is_confirmed(root) &&
           jobs_read(root).paused) {
        if (weir_clock_ns() > deadline_ns)
            return weir_fail(err, -ETIMEDOUT,
                             "the pause stands, but the daemon has not restored the settings "
                             "within %s; see its warnings",
                             weir_duration_format(PATIENCE_NS).text);
        nanosleep(&nap, NULL);
    }
    return rc == -EBUSY ? 0 : rc;
}

static int change_marks(const struct tune_request *r, const struct node *node,
                        struct weir_error *err)
{
    const char *root = r->daemon.root;
    int rc;

    switch (r->line.form) {
    case TUNE_PAUSE:
        rc = jobs_mark(root, JOB_PAUSED, r->job ? r->job : "", err);
        return rc < 0 ? rc : await_originals(root, node, err);
    case TUNE_RESUME:
        rc = r->job ? 0 : jobs_unmark(root, JOB_PAUSED, "", err);
        return rc < 0 ? rc : jobs_unmark(root, JOB_PAUSED, r->job, err);
    case TUNE_JOB_START:
        return jobs_mark(root, JOB_RUNNING, r->job, err);
    default:
        rc = jobs_unmark(root, JOB_RUNNING, r->job, err);
        return rc < 0 ? rc : jobs_unmark(root, JOB_PAUSED, r->job, err);
    }
}

int control_run(const struct tune_request *r, const struct node *node, struct weir_error *err)
{
    if (r->line.form == TUNE_RESTORE)
        return restore(r, node, err);
    int rc = change_marks(r, node, err);

    if (rc == -EACCES)
        return weir_fail(err, rc,
                         "only root may tell the daemon of jobs and pauses; run this as root");
    if (rc < 0)
        return rc;
    struct jobs jobs = jobs_read(r->daemon.root);

    if (r->json)
        document_print(stdout, status_describe_jobs(&jobs));
    else if (r->line.form == TUNE_PAUSE || r->line.form == TUNE_RESUME)
        status_print_pause(&jobs);
    return 0;
}
