#include "common/thread.h"

#include <signal.h>
#include <stdlib.h>

#include "common/own_calls.h"

struct start {
    void *(*run)(void *);
    void *context;
};

static void *run_as_own(void *context)
{
    struct start start = *(struct start *)context;

    free(context);
    own_calls_depth = 1;
    return start.run(start.context);
}

bool weir_thread_start(void *(*run)(void *), void *context, pthread_t *joinable)
{
    struct start *start = malloc(sizeof(*start));
    sigset_t others, before;
    pthread_t thread;

    if (!start)
        return false;
    *start = (struct start){ run, context };
    sigfillset(&others);
    sigdelset(&others, SIGBUS);
    sigdelset(&others, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &others, &before);
    bool started = pthread_create(joinable ? joinable : &thread, NULL, run_as_own, start) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!started)
        free(start);
    else if (!joinable)
        pthread_detach(thread);
    return started;
}
