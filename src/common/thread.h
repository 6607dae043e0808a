/* Threads of our own in a user's program. */
#ifndef WEIR_COMMON_THREAD_H
#define WEIR_COMMON_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The thread takes none of the program's signals. It is detached if `joinable` is NULL. */
bool weir_thread_start(void *(*run)(void *), void *context, pthread_t *joinable);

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
