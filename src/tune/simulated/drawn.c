#include "tune/simulated/drawn.h"

#include <stdio.h>

#include "common/units.h"
#include "tune/simulated/cluster.h"
#include "tune/simulated/mount.h"

#define PILOT_NS (10 * SECOND_NS)

struct server_model drawn_server(struct random_stream *random, double most_mb_per_s)
{
    struct server_model server = { .latency_us = random_between(random, 200, 300000) };

    server.rpc_us = random_between(random, 30, 5000);
    server.piece_us = server.rpc_us * random_between(random, 0.03, 0.3);
    server.mb_per_s = random_between(random, 50, most_mb_per_s);
    server.jitter = 0.5 * random_uniform(random);
    server.load = fmax(0, 1.4 * random_uniform(random) - 0.7);
    server.seek_us = random_uniform(random) < 0.3 ? random_between(random, 500, 8000) : 0;
    return server;
}

static struct phase draw_phase(struct random_stream *random)
{
    struct phase phase = { .workload.way = random_below(random, WAYS) };
    struct workload *w = &phase.workload;

    w->random = random_below(random, 2);
    w->direct = random_below(random, 2);
    w->shared = random_below(random, 3) == 0;
    w->request_bytes = 16 * KIB << random_below(random, 11);
    w->threads = 1 << random_below(random, 8);
    phase.think_us = random_uniform(random) < 0.25 ? random_between(random, 100, 20000) : 0;
    phase.pause_seconds = (double)random_below(random, 20);
    return phase;
}

/* Of each client, in bytes a second, with that phase alone. */
static double pilot_rate(struct scenario scenario, struct phase phase, int64_t in_flight)
{
    struct regime regime = { .config.policy = POLICY_NONE,
                             .start = scenario.defaults,
                             .costs = &CALIBRATED_COSTS };

    phase.bytes = INT64_MAX / 2;
    scenario.jobs[0] = (struct job){ scenario.jobs[0].clients, 1, .phases = { phase } };
    regime.start.of[KNOB_IN_FLIGHT] = in_flight;
    mount_follow_write(&regime.start, KNOB_IN_FLIGHT);
    struct cluster *cluster = cluster_create(&scenario, &regime);

    cluster_advance(cluster, PILOT_NS);
    struct traffic sum = cluster_traffic(cluster);

    cluster_destroy(cluster);
    return traffic_rate(&sum) / scenario.jobs[0].clients;
}

/* Each phase is sized to take one to two minutes with 8 or 32 in flight, whichever is faster. */
struct scenario drawn_scenario(int64_t seed, int number)
{
    static const struct setting defaults[] = { USUAL_DEFAULTS, USUAL_DEFAULTS, LUSTRE_2_10_DEFAULTS,
                                               SMALL_RPC_DEFAULTS };
    struct random_stream random = random_seeded(seed << 20 | number, "scenario");
    struct scenario s = { .server = drawn_server(&random, 1000) };
    struct job *job = s.jobs;

    s.osts = s.osts_per_client = 1 + (int)random_below(&random, 2);
    s.defaults = defaults[random_below(&random, WEIR_COUNT_OF(defaults))];
    *job = (struct job){ 1 << 2 * random_below(&random, 4), .rounds = 1 };
    snprintf(s.name, sizeof(s.name), "random-%d", number);
    int length = snprintf(s.summary, sizeof(s.summary), "%d node%s, %.1f ms away:", job->clients,
                          job->clients > 1 ? "s" : "", s.server.latency_us / 1e3);

    for (int64_t i = 0, count = 1 + random_below(&random, 2); i < count; i++) {
        struct phase phase = draw_phase(&random);
        double rate = fmax(pilot_rate(s, phase, 8), pilot_rate(s, phase, 32));

        phase.bytes = 1 + (int64_t)(rate * random_between(&random, 60, 120));
        job->phases[i] = phase;
        length += snprintf(s.summary + length, sizeof(s.summary) - length, "%s %s",
                           i ? ", then" : "", workload_name(&phase.workload).text);
    }
    return s;
}
