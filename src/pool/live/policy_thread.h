/* The thread that ends each window, and has the policy steer the next. */
#ifndef WEIR_POOL_POLICY_THREAD_H
#define WEIR_POOL_POLICY_THREAD_H

#include "pool/live/reactor.h"
#include "pool/policy/policy.h"

/* The caller sets the first three. It must last until the reactor is released. */
struct policy_thread {
    struct reactor *reactor;
    struct engine *engine;
    struct policy *policy; /* NULL only observes, for the status */

    pthread_t thread;
    struct waiter window;
    bool started, stopping;
    struct observation rows[POOL_VOLUMES];
    struct action actions[POOL_VOLUMES];
};

int policy_thread_start(struct policy_thread *policy_thread, struct weir_error *err);
void policy_thread_stop(struct policy_thread *policy_thread);

#endif
