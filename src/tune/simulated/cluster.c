#include "tune/simulated/cluster.h"

#include "common/units.h"

/* Processes do not start a phase at one instant, and no two clocks agree. */
#define STAGGER_NS (200 * MILLISECOND_NS)
#define CLOCK_ERROR_SECONDS 0.01

static int phase_count(const struct job *job)
{
    int count = 0;

    while (count < MOST_PHASES && job->phases[count].bytes > 0)
        count++;
    return count;
}

static const struct phase *phase_of(const struct job_run *run)
{
    return &run->job->phases[run->step % max64(phase_count(run->job), 1)];
}

static int64_t bytes_of(const struct client *client)
{
    int64_t bytes = 0;

    for (int i = 0; i < client->mount.osc_count; i++)
        for (int way = 0; way < WAYS; way++)
            bytes += client->mount.oscs[i].counters.bytes[way];
    return bytes;
}

static double fairness_of(const struct cluster *c)
{
    double sum = 0, squares = 0, count = 0;

    for (const struct client *client = c->clients; client < c->clients + c->client_count;
         client++) {
        count += client->application.phase != NULL;
        sum += (double)bytes_of(client);
        squares += pow((double)bytes_of(client), 2);
    }
    return sum * sum / (count * squares);
}

static void start_phase(void *subject)
{
    struct job_run *run = subject;
    struct cluster *c = run->clients->cluster;
    const struct phase *phase = phase_of(run);

    run->busy_clients = phase->clients ? phase->clients : run->job->clients;
    if (c->jobs_in_io++ == 0)
        c->io_since_ns = c->events.now_ns;
    for (int i = 0; i < run->busy_clients; i++)
        application_start(&run->clients[i].application, phase,
                          i ? random_below(&c->random, STAGGER_NS) : 0);
}

static void client_finished(void *owner)
{
    struct client *client = owner;
    struct cluster *c = client->cluster;
    struct job_run *run = client->job;
    double pause_seconds = phase_of(run)->pause_seconds;

    if (isnan(c->fairness))
        c->fairness = fairness_of(c);
    if (--run->busy_clients > 0)
        return;
    if (--c->jobs_in_io == 0)
        c->io_ns += c->events.now_ns - c->io_since_ns;
    if (++run->step < run->job->rounds * phase_count(run->job))
        events_after(&c->events, (int64_t)(pause_seconds * SECOND_NS), start_phase, run);
    else
        c->running_jobs--;
}

static void tick(void *subject)
{
    struct client *client = subject;
    struct events *events = &client->cluster->events;

    tuner_tick(&client->tuner, events->now_ns, client->tick++);
    events_after(events, client->tuner.config->interval_ns, tick, client);
}

static void start_tuner(struct cluster *c, struct client *client, int64_t wall_ns)
{
    const struct regime *regime = c->regime;
    double error = fmax(c->scenario->clock_error_seconds, CLOCK_ERROR_SECONDS);
    struct random_stream random = random_seeded(wall_ns + (client - c->clients), "clock");
    int64_t interval_ns = regime->config.interval_ns;

    wall_ns += (int64_t)(error * (2 * random_uniform(&random) - 1) * SECOND_NS);
    client->node = mount_node(&client->mount);
    client->tuner =
        (struct tuner){ &client->node, &regime->config, regime->model, .hooks = regime->hooks };
    client->tick = wall_ns / interval_ns;
    tuner_tick(&client->tuner, 0, client->tick++);
    events_after(&c->events, interval_ns - wall_ns % interval_ns, tick, client);
}

static void add_client(struct cluster *c, struct job_run *run, int64_t wall_ns)
{
    const struct scenario *s = c->scenario;
    const struct setting *setting = run->job->untuned ? &s->defaults : &c->regime->start;
    int number = c->client_count++, files = 1;
    struct client *client = &c->clients[number];

    for (const struct phase *p = run->job->phases; p < run->job->phases + MOST_PHASES; p++)
        files = (int)max64(files, p->workload.shared ? 1 : p->workload.threads);
    *client = (struct client){ c, run,
                               .mount = { weir_new(struct osc, s->osts_per_client),
                                          s->osts_per_client, .setting = *setting } };
    for (int i = 0; i < s->osts_per_client; i++) {
        client->mount.oscs[i] = (struct osc){ &c->events, &c->servers[(number + i) % s->osts],
                                              c->regime->costs, .setting = *setting };
        osc_start(&client->mount.oscs[i], (int)divide_up(files, s->osts_per_client));
    }
    client->application = (struct application){ &c->events, &client->mount,
                                                random_seeded(wall_ns + number, "application"),
                                                client_finished, .owner = client };
    if (c->regime->config.policy != POLICY_NONE && !run->job->untuned)
        start_tuner(c, client, wall_ns);
}

struct cluster *cluster_create(const struct scenario *s, const struct regime *regime)
{
    struct cluster *c = weir_new(struct cluster, 1);
    int clients = 0;

    for (const struct job *job = s->jobs; job < s->jobs + MOST_JOBS; job++)
        clients += job->clients;
    *c = (struct cluster){ s,
                           regime,
                           .random = random_seeded(regime->config.seed, s->name),
                           .servers = weir_new(struct server, s->osts),
                           .clients = weir_new(struct client, clients),
                           .fairness = NAN };
    int64_t wall_ns = 86400 * SECOND_NS + random_below(&c->random, 86400 * SECOND_NS);

    for (int i = 0; i < s->osts; i++)
        c->servers[i] =
            (struct server){ s->server, .random = random_seeded(wall_ns + i, "server") };
    for (const struct job *job = s->jobs; job < s->jobs + MOST_JOBS && job->clients; job++) {
        struct job_run *run = &c->jobs[c->running_jobs++];

        *run = (struct job_run){ job, .clients = c->clients + c->client_count };
        for (int i = 0; i < job->clients; i++)
            add_client(c, run, wall_ns);
        events_after(&c->events, 0, start_phase, run);
    }
    return c;
}

void cluster_destroy(struct cluster *c)
{
    for (struct client *client = c->clients; client < c->clients + c->client_count; client++) {
        for (int i = 0; i < client->mount.osc_count; i++)
            osc_release(&client->mount.oscs[i]);
        free(client->mount.oscs);
        free(client->application.threads);
        tuner_release(&client->tuner);
    }
    free(c->servers);
    free(c->clients);
    free(c->events.heap.at);
    free(c);
}

bool cluster_advance(struct cluster *c, int64_t until_ns)
{
    while (c->running_jobs > 0 && events_step(&c->events, until_ns))
        ;
    return c->running_jobs > 0;
}

struct traffic cluster_traffic(const struct cluster *c)
{
    int64_t ns = c->io_ns + (c->jobs_in_io ? c->events.now_ns - c->io_since_ns : 0);
    struct traffic sum = { .seconds = (double)ns / SECOND_NS };

    for (const struct client *client = c->clients; client < c->clients + c->client_count; client++)
        for (int i = 0; i < client->mount.osc_count; i++)
            for (int way = 0; way < WAYS; way++) {
                const struct counters *counters = &client->mount.oscs[i].counters;

                sum.bytes[way] += counters->bytes[way];
                sum.rpcs[way] += counters->rpcs[way];
                sum.rpc_us[way] += counters->rpc_us[way];
            }
    return sum;
}
