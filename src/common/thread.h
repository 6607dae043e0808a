/* Threads of our own in a user's program. */
#ifndef WEIR_COMMON_THREAD_H
#define WEIR_COMMON_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The thread takes none of the program's signals. It is detached if `joinable` is NULL. */
bool weir_thread_start(void *(*run)(void *), void *context, pthread_t *joinable);

/* Blocks all but those of a fault, as they are in such a thread. */
void weir_signals_block(sigset_t *before);

#endif
