#include "pool/sim/simulation.h"

#include <errno.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/fail.h"
#include "pool/medium/emulation.h"
#include "pool/medium/memory.h"
#include "pool/sim/ageing.h"

#define CHANGE_PATIENCE_NS (60 * SECOND_NS)

struct simulation {
    struct scenario scenario;
    struct events events;
    struct medium *medium;
    struct emulation emulation;
    struct engine *engine;
    bool guarded;
    struct client *clients; /* one for each tenant */
    int change;             /* how the last administrative change ended, or -EINPROGRESS */
    struct observation rows[POOL_VOLUMES];
    struct { /* as measuring began */
        int64_t time_ns;
        double cpu_seconds;
        struct tally tallies[SCENARIO_TENANTS];
        int64_t erases[POOL_CHANNELS];
    } start;
};

static double thread_cpu_seconds(void)
{
    return (double)weir_clock_thread_cpu_ns() / 1e9;
}

static void note_change(void *waiter, int error)
{
    ((struct simulation *)waiter)->change = error;
}

static int await_change(struct simulation *sim, const char *name, struct weir_error *err)
{
    int64_t limit_ns = sim->events.now_ns + CHANGE_PATIENCE_NS;

    while (sim->change == -EINPROGRESS && events_step(&sim->events, limit_ns))
        ;
    return sim->change < 0 ? weir_fail_errno(err, sim->change, name, "store its settings") : 0;
}

static int open_pool(struct simulation *sim, struct weir_error *err)
{
    const struct scenario *s = &sim->scenario;
    int64_t channel_blocks = (int64_t)s->segments * SCENARIO_SEGMENT_BLOCKS;
    struct layout layout = { weir_hash_text(s->seed, "pool"), weir_hash_text(s->seed, "secret"),
                             SCENARIO_SEGMENT_BLOCKS, .slowdown = 1, .channel_count = s->channels };
    int rc;

    for (int i = 0; i < s->channels; i++)
        layout.channels[i].blocks = channel_blocks;
    sim->medium = memory_medium_create(s->channels, channel_blocks);
    if ((rc = engine_format(sim->medium, &layout, err)) < 0)
        return rc;
    emulation_init(&sim->emulation, sim->medium, &sim->events);
    emulation_set_slowdown(&sim->emulation, layout.slowdown);
    return engine_open(&(struct engine_setup){ &sim->emulation.medium, &sim->events, s->channels,
                                               layout.pool_id, .unguarded = !sim->guarded,
                                               .reclaim_ns = s->reclaim_ns },
                       &sim->engine, err);
}

static int add_volume(struct simulation *sim, int index, struct weir_error *err)
{
    const struct tenant *tenant = &sim->scenario.tenants[index];
    struct volume_settings settings = { .size_bytes =
                                            engine_largest_bytes(sim->engine, tenant->parts),
                                        .parts = tenant->parts,
                                        .target_ns = tenant->target_ns,
                                        .lend = true,
                                        .borrow = true };
    int64_t blocks = (int64_t)(sim->scenario.fill * (double)settings.size_bytes) / BLOCK_BYTES;
    struct client *client = &sim->clients[index];
    struct volume_status status;
    int rc;

    snprintf(settings.name, sizeof(settings.name), "tenant %d", index + 1);
    if (blocks < 1)
        return weir_fail(err, -ENOSPC,
                         "%s (%s): no room for a volume on %g channels; raise --channels or "
                         "--segments",
                         settings.name, tenant->name, (double)tenant->parts / CHANNEL_PARTS);
    sim->change = -EINPROGRESS;
    if ((rc = engine_add(sim->engine, &settings, note_change, sim, err)) < 0 ||
        (rc = await_change(sim, settings.name, err)) < 0)
        return rc;
    client->events = &sim->events;
    client->volume = engine_find(sim->engine, settings.name);
    volume_status(client->volume, &status);
    client->setup = (struct source_setup){ blocks, status.guaranteed_bytes_per_s,
                                           weir_hash_text(sim->scenario.seed, settings.name) };
    return 0;
}

/* Latency tenants come first, so that those with fractions share channels with each other. */
static int add_volumes(struct simulation *sim, struct weir_error *err)
{
    int rc = 0;

    for (enum tenant_kind kind = TENANT_LATENCY; kind <= TENANT_BANDWIDTH; kind++)
        for (int i = 0; i < sim->scenario.tenant_count && rc == 0; i++)
            if (tenant_kind(&sim->scenario.tenants[i]) == kind)
                rc = add_volume(sim, i, err);
    return rc;
}

static void end_warm_up(void *simulation)
{
    simulation_measure(simulation);
}

int simulation_create(const struct scenario *scenario, const struct policy *policy,
                      struct simulation **out, struct weir_error *err)
{
    struct simulation *sim = weir_new(struct simulation, 1);
    int count = scenario->tenant_count, rc;

    sim->scenario = *scenario;
    sim->guarded = scenario->guard == SCENARIO_GUARD_AUTO ? !policy || !policy->published_unguarded
                                                          : scenario->guard == SCENARIO_GUARD_ON;
    sim->clients = weir_new(struct client, count);
    if ((rc = scenario_complete(&sim->scenario, err)) < 0 || (rc = open_pool(sim, err)) < 0 ||
        (rc = add_volumes(sim, err)) < 0 ||
        (rc = ageing_run(sim->clients, count, sim->scenario.segments, err)) < 0) {
        simulation_destroy(sim);
        return rc;
    }
    engine_observe(sim->engine, sim->rows);
    simulation_measure(sim);
    events_after(&sim->events, scenario->warm_up_ns, end_warm_up, sim);
    for (int i = 0; i < count; i++)
        client_start(&sim->clients[i], &sim->scenario.tenants[i], INT64_MAX);
    *out = sim;
    return 0;
}

void simulation_destroy(struct simulation *simulation)
{
    if (!simulation)
        return;
    engine_destroy(simulation->engine);
    emulation_release(&simulation->emulation);
    memory_medium_destroy(simulation->medium);
    free(simulation->events.heap.at);
    free(simulation->clients);
    free(simulation);
}

int simulation_window(struct simulation *sim, int64_t window_ns, struct observation *rows,
                      struct weir_error *err)
{
    events_pass(&sim->events, window_ns);
    int count = engine_observe(sim->engine, sim->rows);

    for (int i = 0; i < sim->scenario.tenant_count; i++) {
        const struct client *client = &sim->clients[i];
        uint32_t id = volume_id(client->volume);

        if (client->error)
            return weir_fail_errno(err, client->error, sim->scenario.tenants[i].name,
                                   "serve a simulated request");
        for (int row = 0; row < count; row++)
            if (sim->rows[row].id == id)
                rows[i] = sim->rows[row];
    }
    return 0;
}

void simulation_act(struct simulation *sim, const struct action *actions)
{
    for (int i = 0; i < sim->scenario.tenant_count; i++)
        engine_act(sim->engine, volume_id(sim->clients[i].volume), &actions[i]);
}

int simulation_steer(struct simulation *sim, struct policy *policy, int64_t window_ns,
                     struct weir_error *err)
{
    struct observation rows[SCENARIO_TENANTS];
    struct action actions[SCENARIO_TENANTS] = { 0 };
    int rc = simulation_window(sim, window_ns, rows, err);

    if (rc == 0) {
        policy->decide(policy, rows, sim->scenario.tenant_count, actions);
        simulation_act(sim, actions);
    }
    return rc;
}

int simulation_swap(struct simulation *sim, int index, const struct tenant *tenant,
                    struct weir_error *err)
{
    struct client *client = &sim->clients[index];
    struct volume_settings settings = *volume_settings(client->volume);
    struct tenant *own = &sim->scenario.tenants[index];
    int rc;

    if (settings.target_ns != tenant->target_ns) {
        settings.target_ns = tenant->target_ns;
        sim->change = -EINPROGRESS;
        if ((rc = engine_change(client->volume, &settings, note_change, sim, err)) < 0 ||
            (rc = await_change(sim, settings.name, err)) < 0)
            return rc;
    }
    *own = *tenant;
    own->parts = settings.parts;
    client_start(client, own, INT64_MAX);
    return 0;
}

static struct tally tally_of(const struct client *client)
{
    struct volume_status status;

    volume_status(client->volume, &status);
    return status.total;
}

static int64_t erases_of(const struct simulation *sim, int channel)
{
    struct channel_status status;

    engine_channel_status(sim->engine, channel, &status);
    return status.erases;
}

void simulation_measure(struct simulation *sim)
{
    sim->start.time_ns = sim->events.now_ns;
    sim->start.cpu_seconds = thread_cpu_seconds();
    for (int i = 0; i < sim->scenario.tenant_count; i++) {
        sim->start.tallies[i] = tally_of(&sim->clients[i]);
        memset(sim->clients[i].latency, 0, sizeof(sim->clients[i].latency));
    }
    for (int i = 0; i < sim->scenario.channels; i++)
        sim->start.erases[i] = erases_of(sim, i);
}

static void sum_up(const struct client *client, const struct tally *before, double seconds,
                   struct tenant_outcome *t)
{
    const struct histogram *calm = &client->latency[0], *collecting = &client->latency[1];
    struct tally now = tally_of(client);

    t->tenant = client->source.tenant;
    t->tally = tally_since(&now, before);
    t->latency.count = calm->count + collecting->count;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        t->latency.bins[bin] = calm->bins[bin] + collecting->bins[bin];
    t->bandwidth = (double)(t->tally.read_bytes + t->tally.write_bytes) / seconds;
    t->write_amplification = outcome_amplification(&t->tally);
    t->p99_ns = histogram_quantile_ns(&t->latency, 0.99);
    t->p999_ns = histogram_quantile_ns(&t->latency, 0.999);
    t->p999_collecting_ns = histogram_quantile_ns(collecting, 0.999);
    t->p999_calm_ns = histogram_quantile_ns(calm, 0.999);
    t->violations = outcome_violations(&t->latency, t->tenant.target_ns);
    t->backlog_ns = client_backlog_ns(client);
}

struct outcome *simulation_outcome(const struct simulation *sim)
{
    const struct scenario *s = &sim->scenario;
    struct outcome *o = weir_need(calloc(1, sizeof(*o) + s->tenant_count * sizeof(*o->tenants)));
    struct tally all = { 0 };

    o->guarded = sim->guarded;
    o->cpu_seconds = thread_cpu_seconds() - sim->start.cpu_seconds;
    o->seconds = (double)(sim->events.now_ns - sim->start.time_ns) / 1e9;
    o->channel_bytes_per_s = engine_layout(sim->engine)->channels[0].bytes_per_s;
    o->tenant_count = s->tenant_count;
    for (int i = 0; i < s->tenant_count; i++) {
        struct tenant_outcome *t = &o->tenants[i];

        sum_up(&sim->clients[i], &sim->start.tallies[i], o->seconds, t);
        o->requests += t->latency.count;
        o->utilization += t->bandwidth / (double)(s->channels * o->channel_bytes_per_s);
        for (int cause = 0; cause < CAUSES; cause++)
            all.written_blocks[cause] += t->tally.written_blocks[cause];
    }
    o->write_amplification = outcome_amplification(&all);
    for (int i = 0; i < s->channels; i++)
        o->erases[i] = erases_of(sim, i) - sim->start.erases[i];
    return o;
}

struct engine *simulation_engine(const struct simulation *simulation)
{
    return simulation->engine;
}
