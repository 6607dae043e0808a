#include "pool_lab/train/curriculum.h"

static double between(struct random_stream *stream, double low, double high)
{
    return low + (high - low) * random_uniform(stream);
}

static struct workload batch_job(struct random_stream *stream)
{
    struct workload job = { .closed_loop = true, .jitter = 0.3 };
    int phases = 2 * (int)(1 + random_below(stream, 2));
    double pause_s = random_between(stream, 0.3, 8);

    job.depth = random_between(stream, 2, 8);
    job.least_blocks = 16 << random_below(stream, 3);
    job.most_blocks = 4 * job.least_blocks;
    job.doubling = between(stream, 0.1, 0.6);
    job.skew = between(stream, 0, 0.4);
    for (int i = 0; i < phases; i++) {
        struct phase *phase = &job.phases[i];

        phase->seconds = i % 2 ? pause_s : random_between(stream, 1, 8);
        phase->load = i % 2 ? random_between(stream, 0.03, 0.3) : between(stream, 1.2, 2.5);
        phase->read_share = between(stream, 0.05, 0.9);
        phase->sequential_share = between(stream, 0.1, 0.95);
    }
    return job;
}

static struct workload service(struct random_stream *stream, bool local)
{
    struct workload service = { .jitter = 0.6 };
    int phases = (int)(1 + random_below(stream, 4));
    double load = random_between(stream, 0.008, 0.06);
    double write_share = random_between(stream, 0.01, 0.6);

    service.least_blocks = 1 << random_below(stream, 2);
    service.most_blocks = 4 << random_below(stream, 3);
    service.doubling = between(stream, 0.05, 0.5);
    service.skew = local ? between(stream, 0.9, 0.995) : between(stream, 0, 0.7);
    for (int i = 0; i < phases; i++) {
        struct phase *phase = &service.phases[i];

        phase->seconds = random_between(stream, 0.3, 6);
        phase->load = i == 0 ? load : fmin(load * random_between(stream, 0.1, 5), 0.1);
        phase->read_share = 1 - write_share * between(stream, 0.6, 1.4);
        phase->sequential_share = between(stream, 0, local ? 0.05 : 0.4);
    }
    return service;
}

struct tenant curriculum_tenant(enum family family, struct random_stream *stream)
{
    struct tenant tenant = { .name = "generated" };

    tenant.workload = family == FAMILY_BANDWIDTH ? batch_job(stream)
                                                 : service(stream, family == FAMILY_LOCAL_LATENCY);
    return tenant;
}
