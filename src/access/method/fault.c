#include "access/method/fault.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

struct attempt {
    uintptr_t start, size;
    sigjmp_buf escape;
};

/* Initial-exec, since any other model may allocate when the handler first looks at it. */
static __thread struct attempt *volatile current __attribute__((tls_model("initial-exec")));

static pthread_mutex_t arming = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction displaced;

static void pass_on(int number, siginfo_t *info, void *state)
{
    /* A handler that had displaced ours may hand the signal back. That shows as the same
     * siginfo further down the stack, which a jump out of an earlier signal cannot leave. */
    static __thread struct {
        const siginfo_t *info;
        uintptr_t frame;
    } passing __attribute__((tls_model("initial-exec")));
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    bool came_back = passing.info == info && frame < passing.frame;
    struct sigaction theirs = displaced;

    if (theirs.sa_handler == SIG_IGN && info->si_code <= 0)
        return;
    if (came_back || theirs.sa_handler == SIG_DFL || theirs.sa_handler == SIG_IGN) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    if (theirs.sa_flags & SA_RESETHAND)
        displaced.sa_handler = SIG_DFL;
    if (!(theirs.sa_flags & SA_NODEFER))
        sigaddset(&theirs.sa_mask, number);
    pthread_sigmask(SIG_BLOCK, &theirs.sa_mask, NULL);
    passing.info = info;
    passing.frame = frame;
    if (theirs.sa_flags & SA_SIGINFO)
        theirs.sa_sigaction(number, info, state);
    else
        theirs.sa_handler(number);
    passing.info = NULL;
}

static void on_bus_error(int number, siginfo_t *info, void *state)
{
    struct attempt *attempt = current;

    if (attempt && info->si_code > 0 && (uintptr_t)info->si_addr - attempt->start < attempt->size)
        siglongjmp(attempt->escape, 1);
    pass_on(number, info, state);
}

bool fault_arm(void)
{
    /* SA_NODEFER leaves the signal mask alone, so that no attempt has to save it. */
    struct sigaction ours = { .sa_sigaction = on_bus_error,
                              .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK };
    struct sigaction before;
    sigset_t blocked;

    pthread_mutex_lock(&arming);
    bool armed = sigaction(SIGBUS, &ours, &before) == 0;
    if (armed && before.sa_sigaction != on_bus_error)
        displaced = before;
    pthread_mutex_unlock(&arming);
    return armed && pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 &&
           !sigismember(&blocked, SIGBUS);
}

bool fault_try(const char *start, int64_t size, void (*work)(void *), void *context)
{
    struct attempt attempt;

    attempt.start = (uintptr_t)start;
    attempt.size = size;
    if (sigsetjmp(attempt.escape, 0)) {
        current = NULL;
        return false;
    }
    current = &attempt;
    work(context);
    current = NULL;
    return true;
}
