/* One mutex surrounds the engine, and whoever takes it first runs the events that are due. No
 * system call is made under it: I/O and wake-ups are noted, and done once it is free.
 *
 * Handing a small request to another thread and back costs more than the request. So the thread
 * that waits for a request also performs its operations, unless they are several and go to the
 * drives, where they should overlap. Those, and the engine's own, go to the reactor's thread, which
 * has the ring and keeps the time while nobody else comes in. */
#include "pool/live/reactor.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/thread.h"
#include "common/units.h"

static void backlog_push(struct backlog *backlog, struct operation *operation)
{
    operation->next = NULL;
    *(backlog->first ? &backlog->last->next : &backlog->first) = operation;
    backlog->last = operation;
}

static struct operation *backlog_pop(struct backlog *backlog)
{
    struct operation *operation = backlog->first;

    if (operation)
        backlog->first = operation->next;
    return operation;
}

static int64_t now_ns(const struct reactor *reactor)
{
    return weir_clock_ns() - reactor->epoch_ns;
}

static int64_t next_event_ns(const struct reactor *reactor)
{
    const struct events *events = &reactor->events;

    return events->heap.count > 0 ? events->heap.at[0].time_ns : INT64_MAX;
}

void reactor_enter(struct reactor *reactor)
{
    pthread_mutex_lock(&reactor->mutex);
    for (int64_t limit_ns = now_ns(reactor); events_step(&reactor->events, limit_ns);)
        continue;
}

static void unlock(struct reactor *reactor, bool ring_doorbell)
{
    struct waiter *roused = reactor->roused;

    reactor->roused = NULL;
    pthread_mutex_unlock(&reactor->mutex);
    if (ring_doorbell)
        eventfd_write(reactor->doorbell, 1);
    for (struct waiter *next; roused; roused = next) {
        next = roused->next; /* it may be gone once it wakes */
        sem_post(&roused->alarm);
    }
}

void reactor_leave(struct reactor *reactor)
{
    bool needed =
        reactor->asleep_until_ns > 0 && (reactor->backlog.first || !reactor->running ||
                                         next_event_ns(reactor) < reactor->asleep_until_ns);

    if (needed)
        reactor->asleep_until_ns = 0;
    unlock(reactor, needed);
}

/* --- Threads that wait --- */

static void rouse(struct waiter *waiter)
{
    if (!waiter->asleep)
        return;
    waiter->asleep = false;
    waiter->next = waiter->reactor->roused;
    waiter->reactor->roused = waiter;
}

void waiter_finish(void *waiter, int error)
{
    struct waiter *finished = waiter;

    finished->done = true;
    finished->error = error;
    rouse(finished);
}

static void time_is_up(void *waiter)
{
    waiter_finish(waiter, 0);
}

void waiter_finish_after(struct waiter *waiter, int64_t delay_ns)
{
    events_after(&waiter->reactor->events, delay_ns, time_is_up, waiter);
}

static void doze(struct waiter *waiter)
{
    sem_init(&waiter->alarm, 0, 0);
    waiter->asleep = true;
    reactor_leave(waiter->reactor);
    while (sem_wait(&waiter->alarm) < 0)
        continue;
    sem_destroy(&waiter->alarm);
    reactor_enter(waiter->reactor);
}

static void perform_outside(struct reactor *reactor, struct operation *operation)
{
    reactor_leave(reactor);
    int error = device_perform(&reactor->devices->at[operation->channel], operation);

    reactor_enter(reactor);
    operation->finish(operation, error);
}

int waiter_wait(struct waiter *waiter)
{
    while (!waiter->done)
        if (waiter->operations.first)
            perform_outside(waiter->reactor, backlog_pop(&waiter->operations));
        else
            doze(waiter);
    return waiter->error;
}

static void request_is_done(struct request *request)
{
    waiter_finish(request->owner, request->error);
}

int reactor_serve(struct reactor *reactor, struct volume *volume, struct request *request)
{
    struct waiter waiter = { .reactor = reactor };

    request->done = request_is_done;
    request->owner = &waiter;
    engine_submit(volume, request);
    int rc = waiter_wait(&waiter);

    request->owner = NULL;
    return rc;
}

/* --- The engine's medium --- */

static bool is_for_the_waiter(const struct reactor *reactor, const struct operation *operation)
{
    const struct request *request = operation->request;

    if (!request || request->is_internal ||
        (request->kind != REQUEST_READ && request->kind != REQUEST_WRITE))
        return false;
    return operation->blocks == request->blocks || reactor->cached || ring_handicap(reactor->ring);
}

static void start(struct medium *medium, struct operation *operation)
{
    struct reactor *reactor = (struct reactor *)medium;

    if (is_for_the_waiter(reactor, operation)) {
        struct waiter *waiter = operation->request->owner;

        backlog_push(&waiter->operations, operation);
        rouse(waiter);
    } else if (operation->kind == OPERATION_ERASE &&
               device_must_work(&reactor->devices->at[operation->channel], operation)) {
        backlog_push(&reactor->discards.operations, operation);
        rouse(&reactor->discards);
    } else {
        backlog_push(&reactor->backlog, operation);
    }
}

static void *discard(void *context)
{
    struct reactor *reactor = context;

    reactor_enter(reactor);
    waiter_wait(&reactor->discards);
    reactor_leave(reactor);
    return NULL;
}

static int perform(struct medium *medium, const struct operation *operation)
{
    return device_perform(&((struct reactor *)medium)->devices->at[operation->channel], operation);
}

/* --- The reactor's thread --- */

static void turn(struct reactor *reactor)
{
    struct operation *batch[RING_DEPTH];
    const struct completion *completions;
    int64_t until_ns = max64(next_event_ns(reactor), 1);
    int count = 0;

    while (reactor->backlog.first && count < ring_room(reactor->ring))
        batch[count++] = backlog_pop(&reactor->backlog);
    reactor->asleep_until_ns = until_ns;
    unlock(reactor, false);

    for (int i = 0; i < count; i++)
        ring_add(reactor->ring, batch[i]);
    count = ring_wait(reactor->ring, reactor->doorbell, until_ns - now_ns(reactor), &completions);

    reactor_enter(reactor);
    reactor->asleep_until_ns = 0;
    for (int i = 0; i < count; i++)
        completions[i].operation->finish(completions[i].operation, completions[i].error);
}

static void *run(void *self)
{
    struct reactor *reactor = self;

    /* The default slack of 50 us is most of an emulated read. */
    prctl(PR_SET_TIMERSLACK, 1);
    prctl(PR_SET_NAME, "weir-reactor");
    reactor_enter(reactor);
    while (reactor->running)
        turn(reactor);
    reactor_leave(reactor);
    return NULL;
}

void reactor_init(struct reactor *reactor, struct devices *devices, bool cached)
{
    *reactor = (struct reactor){ .medium = { perform, start },
                                 .devices = devices,
                                 .ring = ring_create(devices),
                                 .cached = cached,
                                 .doorbell = -1,
                                 .mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP };
}

int reactor_start(struct reactor *reactor, struct weir_error *err)
{
    reactor->epoch_ns = weir_clock_ns() - reactor->events.now_ns;
    if ((reactor->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return weir_fail(err, -errno, "cannot make an eventfd: %s", strerror(errno));
    reactor->discards.reactor = reactor;
    reactor->running = true;
    reactor->has_discarder = weir_thread_start(discard, reactor, &reactor->discarder);
    if (reactor->has_discarder && weir_thread_start(run, reactor, &reactor->thread))
        return 0;
    reactor->running = false;
    return weir_fail(err, -EAGAIN, "cannot start a thread; raise the limit on processes");
}

void reactor_release(struct reactor *reactor)
{
    if (reactor->has_discarder) {
        reactor_enter(reactor);
        waiter_finish(&reactor->discards, 0);
        reactor_leave(reactor);
        pthread_join(reactor->discarder, NULL);
    }
    if (reactor->running) {
        reactor_enter(reactor);
        reactor->running = false;
        reactor_leave(reactor);
        pthread_join(reactor->thread, NULL);
    }
    if (reactor->doorbell >= 0)
        close(reactor->doorbell);
    ring_destroy(reactor->ring);
    free(reactor->events.heap.at);
}
