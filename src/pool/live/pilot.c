#include "pool/live/pilot.h"

#include <errno.h>
#include <sys/prctl.h>

#include "common/fail.h"
#include "common/thread.h"
#include "common/units.h"

/* A policy may take its time, so the engine runs on while it decides. */
static void steer(struct pilot *pilot)
{
    int count = engine_observe(pilot->engine, pilot->rows);

    if (!pilot->policy)
        return;
    reactor_leave(pilot->reactor);
    memset(pilot->actions, 0, count * sizeof(*pilot->actions));
    pilot->policy->decide(pilot->policy, pilot->rows, count, pilot->actions);
    reactor_enter(pilot->reactor);
    for (int i = 0; i < count; i++)
        engine_act(pilot->engine, pilot->rows[i].id, &pilot->actions[i]);
}

static void *run(void *self)
{
    struct pilot *pilot = self;

    prctl(PR_SET_NAME, "weir-policy");
    reactor_enter(pilot->reactor);
    while (!pilot->stopping) {
        pilot->window = (struct waiter){ .reactor = pilot->reactor };
        waiter_finish_after(&pilot->window, pilot->policy ? pilot->policy->window_ns : SECOND_NS);
        if (waiter_wait(&pilot->window) == 0)
            steer(pilot);
    }
    reactor_leave(pilot->reactor);
    return NULL;
}

int pilot_start(struct pilot *pilot, struct weir_error *err)
{
    if (!(pilot->started = weir_thread_start(run, pilot, &pilot->thread)))
        return weir_fail(err, -EAGAIN, "cannot start a thread; raise the limit on processes");
    return 0;
}

void pilot_stop(struct pilot *pilot)
{
    if (!pilot->started)
        return;
    reactor_enter(pilot->reactor);
    pilot->stopping = true;
    waiter_finish(&pilot->window, -ECANCELED);
    reactor_leave(pilot->reactor);
    pthread_join(pilot->thread, NULL);
}
