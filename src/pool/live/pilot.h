/* The thread that ends each window, and has the policy steer the next. */
#ifndef WEIR_POOL_PILOT_H
#define WEIR_POOL_PILOT_H

#include "pool/live/reactor.h"
#include "pool/policy/policy.h"

/* The caller sets the first three. It must last until the reactor is released. */
struct pilot {
    struct reactor *reactor;
    struct engine *engine;
    struct policy *policy; /* NULL only observes, for the status */

    pthread_t thread;
    struct waiter window;
    bool started, stopping;
    struct observation rows[POOL_VOLUMES];
    struct action actions[POOL_VOLUMES];
};

int pilot_start(struct pilot *pilot, struct weir_error *err);
void pilot_stop(struct pilot *pilot);

#endif
