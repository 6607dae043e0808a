/* Threads of our own in a user's program. */
#ifndef WEIR_COMMON_THREAD_H
#define WEIR_COMMON_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

#include "common/clock.h"

/* The thread takes none of the program's signals. It is detached if `joinable` is NULL. */
bool weir_thread_start(void *(*run)(void *), void *context, pthread_t *joinable);

/* False if the mutex was not to be had in time. Reads the clock only if it must wait. */
static inline bool weir_lock_within(pthread_mutex_t *mutex, int64_t timeout_ns)
{
    if (pthread_mutex_trylock(mutex) == 0)
        return true;
    struct timespec until = weir_timespec(weir_clock_wall_ns() + timeout_ns);

    return pthread_mutex_timedlock(mutex, &until) == 0;
}

struct weir_deferral {
    bool is_on;
    sigset_t before;
};

void weir_deferral_begin(struct weir_deferral *deferral);
void weir_deferral_undo(const struct weir_deferral *deferral);

static inline void weir_deferral_end(const struct weir_deferral *deferral)
{
    if (deferral->is_on)
        weir_deferral_undo(deferral);
}

/* Blocks all signals but those of a fault, from here to the end of the block. */
#define DEFER_SIGNALS_IF(condition)                                                                \
    struct weir_deferral deferral __attribute__((cleanup(weir_deferral_end)));                     \
    if ((deferral.is_on = (condition)))                                                            \
    weir_deferral_begin(&deferral)

#endif
