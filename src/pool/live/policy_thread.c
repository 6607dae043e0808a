#include "pool/live/policy_thread.h"

#include <errno.h>
#include <sys/prctl.h>

#include "common/fail.h"
#include "common/thread.h"
#include "common/units.h"

/* A policy may take its time, so the engine runs on while it decides. */
static void steer(struct policy_thread *policy_thread)
{
    int count = engine_observe(policy_thread->engine, policy_thread->rows);

    if (!policy_thread->policy)
        return;
    reactor_leave(policy_thread->reactor);
    memset(policy_thread->actions, 0, count * sizeof(*policy_thread->actions));
    policy_thread->policy->decide(policy_thread->policy, policy_thread->rows, count,
                                  policy_thread->actions);
    reactor_enter(policy_thread->reactor);
    for (int i = 0; i < count; i++)
        engine_act(policy_thread->engine, policy_thread->rows[i].id, &policy_thread->actions[i]);
}

static void *run(void *self)
{
    struct policy_thread *policy_thread = self;

    prctl(PR_SET_NAME, "weir-policy");
    reactor_enter(policy_thread->reactor);
    while (!policy_thread->stopping) {
        policy_thread->window = (struct waiter){ .reactor = policy_thread->reactor };
        waiter_finish_after(&policy_thread->window,
                            policy_thread->policy ? policy_thread->policy->window_ns : SECOND_NS);
        if (waiter_wait(&policy_thread->window) == 0)
            steer(policy_thread);
    }
    reactor_leave(policy_thread->reactor);
    return NULL;
}

int policy_thread_start(struct policy_thread *policy_thread, struct weir_error *err)
{
    if (!(policy_thread->started = weir_thread_start(run, policy_thread, &policy_thread->thread)))
        return weir_fail(err, -EAGAIN, "cannot start a thread; raise the limit on processes");
    return 0;
}

void policy_thread_stop(struct policy_thread *policy_thread)
{
    if (!policy_thread->started)
        return;
    reactor_enter(policy_thread->reactor);
    policy_thread->stopping = true;
    waiter_finish(&policy_thread->window, -ECANCELED);
    reactor_leave(policy_thread->reactor);
    pthread_join(policy_thread->thread, NULL);
}
