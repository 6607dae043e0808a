#include "common/thread.h"

#include <stdlib.h>

#include "common/unwatched.h"

_Thread_local int unwatched_depth;
/* Spares a nested deferral its system calls. */
static _Thread_local bool defers_signals __attribute__((tls_model("initial-exec")));

struct start {
    void *(*run)(void *);
    void *context;
};

static void *run_unwatched(void *context)
{
    struct start start = *(struct start *)context;

    free(context);
    unwatched_depth = 1;
    defers_signals = true;
    return start.run(start.context);
}

void weir_deferral_begin(struct weir_deferral *deferral)
{
    sigset_t others;

    if (!(deferral->is_on = !defers_signals))
        return;
    sigfillset(&others);
    sigdelset(&others, SIGBUS);
    sigdelset(&others, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &others, &deferral->before);
    defers_signals = true;
}

void weir_deferral_undo(const struct weir_deferral *deferral)
{
    defers_signals = false;
    pthread_sigmask(SIG_SETMASK, &deferral->before, NULL);
}

bool weir_thread_start(void *(*run)(void *), void *context, pthread_t *joinable)
{
    struct start *start = malloc(sizeof(*start));
    pthread_t thread;

    if (!start)
        return false;
    *start = (struct start){ run, context };
    DEFER_SIGNALS_IF(true);
    bool started = pthread_create(joinable ? joinable : &thread, NULL, run_unwatched, start) == 0;

    if (!started)
        free(start);
    else if (!joinable)
        pthread_detach(thread);
    return started;
}
