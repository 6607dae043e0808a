#include "common/thread.h"

#include <signal.h>

bool weir_thread_start(void *(*run)(void *), void *context, pthread_t *joinable)
{
    sigset_t others, before;
    pthread_t thread;

    sigfillset(&others);
    sigdelset(&others, SIGBUS);
    sigdelset(&others, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &others, &before);
    bool started = pthread_create(joinable ? joinable : &thread, NULL, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started && !joinable)
        pthread_detach(thread);
    return started;
}
