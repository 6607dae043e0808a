#include "common/thread.h"

#include <stdlib.h>

#include "common/unwatched.h"

_Thread_local int unwatched_depth;

struct start {
    void *(*run)(void *);
    void *context;
};

static void *run_unwatched(void *context)
{
    struct start start = *(struct start *)context;

    free(context);
    unwatched_depth = 1;
    return start.run(start.context);
}

void weir_signals_block(sigset_t *before)
{
    sigset_t others;

    sigfillset(&others);
    sigdelset(&others, SIGBUS);
    sigdelset(&others, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &others, before);
}

bool weir_thread_start(void *(*run)(void *), void *context, pthread_t *joinable)
{
    struct start *start = malloc(sizeof(*start));
    sigset_t before;
    pthread_t thread;

    if (!start)
        return false;
    *start = (struct start){ run, context };
    weir_signals_block(&before);
    bool started = pthread_create(joinable ? joinable : &thread, NULL, run_unwatched, start) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!started)
        free(start);
    else if (!joinable)
        pthread_detach(thread);
    return started;
}
