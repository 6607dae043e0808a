#include "mpiio/interlock.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/posix_hook.h"
#include "mem/base/own_calls.h"
#include "mem/client/drain.h"
#include "mem/site.h"

static struct cluster *_Atomic held; /* NULL in a forked child */
static pid_t process;
static bool has_failed;

static bool on_posix_call(enum posix_use use, int folder, const char *name)
{
    struct cluster *cluster = held;

    if (!cluster || own_calls_depth > 0)
        return true;
    if (use == POSIX_ANYTHING) {
        drain_all(cluster, DRAIN_PATIENTLY);
        return true;
    }
    return drain_name(cluster, folder, name, use, 0);
}

static void in_child(void)
{
    held = NULL;
}

static void terminate(void)
{
    if (process == getpid() && held->drain)
        site_abandon(held);
    signal(SIGTERM, SIG_DFL);
    kill(getpid(), SIGTERM);
}

/* The thread that it interrupts may hold locks that the write-back needs, so it must not wait. */
static void on_sigterm(int number)
{
    struct sigaction current;
    int saved = errno;

    /* A handler that has replaced this one may call it, and then has the say. */
    if (sigaction(number, NULL, &current) == 0 && current.sa_handler != on_sigterm)
        return;
    if (process == getpid())
        drain_then(held, terminate);
    else
        terminate();
    errno = saved;
}

/* A signal is blocked while its handler runs. */
static bool may_be_in_handler(void)
{
    sigset_t blocked;

    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigdelset(&blocked, SIGPIPE);
    sigdelset(&blocked, SIGCHLD);
    return !sigisemptyset(&blocked);
}

void interlock_before_ending(void)
{
    if (!held || process != getpid())
        return;
    /* Within a call of ours, this thread may hold any lock that a write-back needs. */
    bool is_inside = own_calls_depth > 0;

    if (is_inside ? drain_has_work(held)
                  : !drain_all(held, held->fabric && may_be_in_handler() ? DRAIN_IN_HANDLER
                                                                         : DRAIN_AT_END)) {
        weir_warn("a memory file is NOT on disk; see 'weir mem ls', with one rank on each node of "
                  "this job");
        has_failed = true;
    }
    if (!is_inside)
        site_abandon(held);
}

/* glibc lets a handler call exit again: the other handlers still run, and the last status counts.
 */
static void fail_if_due(int status, void *unused)
{
    (void)unused;
    if (has_failed && status == EXIT_SUCCESS && process == getpid())
        exit(EXIT_FAILURE);
}

static void at_exit(int status, void *unused)
{
    interlock_before_ending();
    fail_if_due(status, unused);
}

void interlock_fail_at_exit(void)
{
    has_failed = true;
    process = getpid();
    on_exit(fail_if_due, NULL);
}

bool interlock_sees_posix_calls(void)
{
    return dlsym(RTLD_DEFAULT, POSIX_HOOK_NAME);
}

void interlock_start(struct cluster *cluster)
{
    posix_hook *_Atomic *hook = dlsym(RTLD_DEFAULT, POSIX_HOOK_NAME);
    struct sigaction before;

    held = cluster;
    process = getpid();
    if (hook)
        *hook = on_posix_call;
    pthread_atfork(NULL, NULL, in_child);
    on_exit(at_exit, NULL);
    if (sigaction(SIGTERM, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(SIGTERM, &(struct sigaction){ .sa_handler = on_sigterm, .sa_flags = SA_RESTART },
                  NULL);
}
