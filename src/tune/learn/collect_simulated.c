#include "tune/learn/collect_simulated.h"

#include <inttypes.h>

#include "common/progress.h"
#include "common/units.h"
#include "tune/simulated/cluster.h"
#include "tune/simulated/drawn.h"

struct sampled_run {
    struct sample_file *file;
    char collection[32];
    int64_t run;
    struct workload_name name;
};

static void take_sample(void *self, const struct sample *sample)
{
    struct sampled_run *r = self;

    samples_put(r->file, r->collection, r->run, r->name.text, sample);
}

static struct scenario draw_scenario(const struct workload *workload, struct random_stream *random)
{
    struct scenario s = { "sampling", .osts = 1, .osts_per_client = 1, .defaults = USUAL_DEFAULTS };
    struct phase phase = { *workload, .bytes = INT64_MAX / 2 };

    s.server = drawn_server(random, 3000);
    s.defaults.of[KNOB_DIRTY] = (int64_t)random_between(random, 32, 512);
    s.defaults.of[KNOB_FILE_READ_AHEAD] = (int64_t)random_between(random, 64, 256);
    phase.think_us = random_uniform(random) < 0.25 ? random_between(random, 100, 20000) : 0;
    s.jobs[0] = (struct job){ 1, 1, .phases = { phase } };
    s.jobs[1] = (struct job){ (int)max64(0, random_below(random, 12) - 8), 1, { phase }, true };
    return s;
}

void collect_simulated(struct sample_file *file, const struct tuner_config *config, int64_t runs,
                       int64_t run_ns)
{
    struct random_stream random = random_seeded(config->seed, "sampling");
    struct weir_progress progress = weir_progress_start("runs");
    struct sampled_run r = { .file = file };

    snprintf(r.collection, sizeof(r.collection), "simulated%" PRId64, config->seed);
    for (r.run = 0; r.run < runs && !file->error; r.run++) {
        const struct workload *workload = &bundled_workloads[r.run % BUNDLED_WORKLOADS];
        struct scenario scenario = draw_scenario(workload, &random);
        struct regime regime = { *config, .hooks = { &r, .sample = take_sample },
                                 .start = scenario.defaults, .costs = &CALIBRATED_COSTS };

        regime.config.seed = random_below(&random, INT32_MAX);
        r.name = workload_name(workload);
        struct cluster *cluster = cluster_create(&scenario, &regime);

        /* A server's cache may once have answered far faster than its disks do. */
        double hit_share = random_uniform(&random) < 0.3 ? random_between(&random, 0.002, 1) : 1;

        for (int way = 0; way < WAYS; way++) {
            int64_t *fastest_us = &cluster->clients->mount.oscs->counters.fastest_us[way];

            *fastest_us = max64(50, (int64_t)(hit_share * (double)*fastest_us));
        }
        cluster_advance(cluster, run_ns);
        cluster_destroy(cluster);
        weir_progress_show(&progress, r.run + 1, (double)(r.run + 1) / (double)runs);
    }
    weir_progress_end(&progress);
}
