#include "tune/learn/collect.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/folder.h"
#include "common/progress.h"
#include "common/units.h"
#include "tune/workload.h"

#define QUIET_NS (2 * SECOND_NS)

enum {
    NO_FIO = 127
};

struct collection {
    struct daemon *daemon;
    const struct fio_plan *plan;
    char *folder;
    struct weir_progress progress;
    struct weir_error *err;
};

/* fio's own --directory takes a colon for a separator, so it is started within the folder. */
static void become_fio(const struct collection *c, const struct workload *w, bool lays_out)
{
    int64_t size = round_up(c->plan->size_bytes / w->threads, w->request_bytes);
    char *words[] = {
        "fio",
        "--name=weir",
        "--thread",
        "--ioengine=psync",
        "--fallocate=none",
        "--time_based",
        weir_print("--rw=%s", workload_pattern(w)),
        weir_print("--bs=%" PRId64, w->request_bytes),
        weir_print("--direct=%d", w->direct),
        weir_print("--numjobs=%d", w->threads),
        weir_print("--size=%" PRId64, size),
        weir_print("--offset_increment=%" PRId64, w->shared ? size : 0),
        w->shared ? "--filename=shared" : "--filename_format=own.$jobnum",
        weir_print("--runtime=%" PRId64 "ms", c->plan->run_ns / MILLISECOND_NS),
        weir_print("--create_only=%d", lays_out),
        NULL,
    };
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    /* Its own group, so that an interrupt reaches only us, and we end it. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_UNBLOCK, &c->daemon->signals, NULL);
    if (chdir(c->folder) < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0)
        _exit(EXIT_FAILURE);
    execvp(words[0], words);
    _exit(NO_FIO);
}

static int run_fio(struct collection *c, const struct workload *w, bool lays_out)
{
    struct daemon *d = c->daemon;
    int64_t start_ns = weir_clock_ns();
    pid_t child = fork();
    int status = 0;

    if (child < 0)
        return weir_fail_errno(c->err, -errno, "fio", "start");
    if (child == 0)
        become_fio(c, w, lays_out);
    while (waitpid(child, &status, WNOHANG) == 0) {
        double share =
            lays_out ? 0 : (double)(weir_clock_ns() - start_ns) / (double)c->plan->run_ns;

        /* Its last requests, and its dirty data, should not have to drain under a bad setting. */
        if (d->settings.tuner.policy == POLICY_RANDOM && share >= 1)
            tuner_restore(&d->tuner, "the workload ends");
        d->settings.tuner.policy = lays_out || share >= 1 ? POLICY_NONE : POLICY_RANDOM;
        weir_progress_show(&c->progress, d->samples.written,
                           ((double)d->run + fmin(share, 1)) / (double)c->plan->runs);
        if (!daemon_step(d)) {
            tuner_restore(&d->tuner, "the daemon stops");
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            return 0;
        }
    }
    tuner_restore(&d->tuner, "the workload ends");
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_FIO)
        return weir_fail(c->err, -ENOENT, "cannot run fio; install it, or collect with --live");
    return status ? weir_fail(c->err, -EIO, "fio failed in the workload %s", d->workload) : 0;
}

static int64_t rpcs_of(const struct daemon *d)
{
    int64_t rpcs = 0;

    WEIR_EACH (t, &d->tuner.targets)
        for (int way = 0; way < WAYS && t->claim.device.kind == DEVICE_OSC; way++)
            rpcs += t->last.counters.rpcs[way];
    return rpcs;
}

static int run_workloads(struct collection *c)
{
    struct daemon *d = c->daemon;
    int rc = 0;

    for (d->run = 0; d->run < c->plan->runs && rc == 0 && !d->stopping && !d->samples.error;
         d->run++) {
        const struct workload *w = &bundled_workloads[d->run % BUNDLED_WORKLOADS];
        struct workload_name name = workload_name(w);
        int64_t rpcs = rpcs_of(d);

        d->workload = name.text;
        rc = w->way == WAY_READ ? run_fio(c, w, true) : 0;
        if (rc == 0 && !d->stopping)
            rc = run_fio(c, w, false);
        if (rc == 0 && !d->stopping && d->run == 0 && rpcs_of(d) == rpcs)
            rc = weir_fail(c->err, -EINVAL,
                           "%.200s: fio's I/O there reached no OSC; is it on Lustre?",
                           c->plan->folder);
        d->workload = NULL;
        weir_folder_empty(c->folder);
    }
    return rc;
}

static int check_quiet(struct daemon *d, struct weir_error *err)
{
    d->settings.tuner.policy = POLICY_NONE;
    while (weir_clock_ns() - d->start_ns < QUIET_NS && daemon_step(d))
        WEIR_EACH (t, &d->tuner.targets)
            if (t->claim.device.kind == DEVICE_OSC && traffic_rpcs(&t->now) > 0)
                return weir_fail(err, -EBUSY,
                                 "%s is in use, and random settings could slow that job 300 times; "
                                 "drain the node, or collect with --live",
                                 t->claim.device.name);
    return 0;
}

int collect_under_fio(struct daemon *daemon, const struct fio_plan *plan, struct weir_error *err)
{
    struct collection c = { daemon, plan, weir_print("%s/weir-collect-XXXXXX", plan->folder),
                            weir_progress_start("samples"), err };
    int rc = check_quiet(daemon, err);

    if (rc == 0 && !mkdtemp(c.folder)) {
        rc = weir_fail_errno(err, -errno, plan->folder, "make a folder for fio");
    } else if (rc == 0) {
        rc = run_workloads(&c);
        rmdir(c.folder);
    }
    weir_progress_end(&c.progress);
    free(c.folder);
    return rc;
}

void collect_under_jobs(struct daemon *d, int64_t duration_ns)
{
    struct weir_progress progress = weir_progress_start("samples");

    for (int64_t ns;
         (ns = weir_clock_ns() - d->start_ns) < duration_ns && !d->samples.error && daemon_step(d);)
        weir_progress_show(&progress, d->samples.written, (double)ns / (double)duration_ns);
    weir_progress_end(&progress);
}
