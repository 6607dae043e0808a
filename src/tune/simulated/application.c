#include "tune/simulated/application.h"

#include "common/units.h"

#define STRIPE_BYTES (4 * MIB)
#define RANDOM_FILE_BYTES GIB
#define REGION_BYTES (1024 * GIB) /* of each thread */

struct thread {
    struct waiter waiter;
    struct application *app;
    int number;
    int64_t done_bytes;
    int64_t offset, left_bytes;                       /* of the request under way */
    int64_t asked_bytes, arrived_bytes, window_bytes; /* of readahead */
    void (*go_on)(struct thread *thread);
};

struct place {
    struct osc *osc;
    int object;
    int64_t offset; /* in the object */
    int64_t bytes;  /* up to the end of the stripe */
};

static const struct workload *workload_of(const struct thread *t)
{
    return &t->app->phase->workload;
}

static struct place place_of(const struct thread *t, int64_t offset, int64_t bytes)
{
    const struct mount *mount = t->app->mount;
    int64_t region = t->number * REGION_BYTES, row = offset / STRIPE_BYTES / mount->osc_count;

    if (!workload_of(t)->shared || mount->osc_count == 1)
        return (struct place){ &mount->oscs[t->number % mount->osc_count],
                               workload_of(t)->shared ? 0 : t->number / mount->osc_count,
                               region + offset, bytes };
    return (struct place){ &mount->oscs[(offset / STRIPE_BYTES + t->number) % mount->osc_count], 0,
                           region + row * STRIPE_BYTES + offset % STRIPE_BYTES,
                           min64(bytes, STRIPE_BYTES - offset % STRIPE_BYTES) };
}

static int64_t share_of(const struct thread *t)
{
    return round_up(t->app->phase->bytes / workload_of(t)->threads, workload_of(t)->request_bytes);
}

static void start_request(void *subject);

static void end_request(struct thread *t)
{
    const struct workload *w = workload_of(t);
    struct mount *mount = t->app->mount;
    const struct client_costs *costs = mount->oscs->costs;
    double copy_ns = w->direct ? 0 : costs->call_ns_per_byte * (double)w->request_bytes;
    double think_us = t->app->phase->think_us;

    think_us = think_us > 0 ? random_exponential(&t->app->random, think_us) : 0;
    t->go_on = NULL;
    t->done_bytes += w->request_bytes;
    mount->counters.bytes[w->way] += w->request_bytes;
    mount->counters.rpcs[w->way]++;
    events_after(t->app->events, (int64_t)(1e3 * (costs->call_us + think_us) + copy_ns),
                 start_request, t);
}

static void submit(struct thread *t, int64_t offset, int64_t bytes)
{
    for (struct place place; bytes > 0; offset += place.bytes, bytes -= place.bytes) {
        place = place_of(t, offset, bytes);
        osc_submit(place.osc, place.object, workload_of(t)->way, place.offset, place.bytes,
                   &t->waiter);
    }
}

static void await_data(struct thread *t)
{
    if (t->arrived_bytes >= t->done_bytes + workload_of(t)->request_bytes)
        end_request(t);
}

static void write_to_cache(struct thread *t)
{
    const struct workload *w = workload_of(t);

    while (t->left_bytes > 0) {
        struct place place = place_of(t, t->offset, t->left_bytes);
        int64_t taken =
            osc_cache(place.osc, place.object, place.bytes, w->random ? w->request_bytes : 0);

        t->offset += taken;
        t->left_bytes -= taken;
        if (taken < place.bytes) {
            osc_block(place.osc, &t->waiter);
            return;
        }
    }
    end_request(t);
}

/* The window grows by an RPC with each request, and is fetched in whole RPCs. */
static void read_ahead(struct thread *t)
{
    const struct workload *w = workload_of(t);
    struct mount *mount = t->app->mount;
    int64_t rpc_bytes = place_of(t, t->offset, 1).osc->setting.of[KNOB_PAGES] * SIM_PAGE_BYTES;
    int64_t widest = min64(mount->setting.of[KNOB_FILE_READ_AHEAD] * MIB,
                           mount->setting.of[KNOB_READ_AHEAD] * MIB / w->threads);
    int64_t needed = t->done_bytes + w->request_bytes;

    t->window_bytes = min64(t->window_bytes + rpc_bytes, widest);
    int64_t end =
        min64(max64(needed, round_down(t->done_bytes + t->window_bytes, rpc_bytes)), share_of(t));

    submit(t, t->asked_bytes, end - t->asked_bytes);
    t->asked_bytes = max64(t->asked_bytes, end);
    mount->read_ahead_bytes += w->request_bytes;
}

static void sync_all(struct thread *t)
{
    struct application *app = t->app;

    for (struct osc *osc = app->mount->oscs; osc < app->mount->oscs + app->mount->osc_count; osc++)
        if (osc->cached_bytes > 0) {
            osc_block(osc, &t->waiter);
            return;
        }
    app->finished(app->owner);
}

static void start_request(void *subject)
{
    struct thread *t = subject;
    const struct workload *w = workload_of(t);

    if (t->done_bytes >= share_of(t)) {
        if (--t->app->running == 0)
            (t->go_on = sync_all)(t);
        return;
    }
    t->left_bytes = w->request_bytes;
    t->offset = w->random ? w->request_bytes *
                                random_below(&t->app->random, RANDOM_FILE_BYTES / w->request_bytes)
                          : t->done_bytes;
    t->go_on = w->way == WAY_WRITE && !w->direct ? write_to_cache : await_data;
    if (t->go_on == await_data && (w->direct || w->random))
        submit(t, t->offset, w->request_bytes);
    else if (t->go_on == await_data)
        read_ahead(t);
    t->go_on(t);
}

static void resume(struct waiter *waiter, int64_t bytes)
{
    struct thread *t = (struct thread *)waiter;

    t->arrived_bytes += bytes;
    if (t->go_on)
        t->go_on(t);
}

void application_start(struct application *app, const struct phase *phase, int64_t delay_ns)
{
    free(app->threads);
    app->phase = phase;
    app->running = phase->workload.threads;
    app->threads = weir_new(struct thread, app->running);
    for (int i = 0; i < app->running; i++) {
        app->threads[i] = (struct thread){ .waiter.resume = resume, .app = app, .number = i };
        events_after(app->events, delay_ns, start_request, &app->threads[i]);
    }
}
