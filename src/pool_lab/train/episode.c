#include "pool_lab/train/episode.h"

#include "pool/policy/agents.h"
#include "pool_lab/train/curriculum.h"

#define ISOLATED_NS (10 * SECOND_NS) /* from which the targets follow */
#define EPISODE_NS (100 * SECOND_NS)

/* Small pools cost little, and what the agents see is scaled to the guarantee. */
static const struct {
    int channels, borrowers, lenders;
} line_ups[] = { { 4, 1, 1 }, { 4, 1, 1 }, { 4, 1, 1 }, { 8, 1, 1 }, { 8, 1, 1 }, { 16, 1, 1 },
                 { 4, 2, 2 }, { 8, 2, 2 }, { 4, 1, 3 }, { 4, 4, 4 }, { 4, 2, 0 }, { 6, 2, 1 } };

struct tenant episode_tenant(const struct training *training, enum tenant_kind kind,
                             struct random_stream *stream)
{
    const struct tenant *given = NULL;
    int64_t candidates = 0;

    for (int i = 0; i < training->tenant_count; i++) {
        if (tenant_kind(&training->tenants[i]) == kind && random_below(stream, ++candidates) == 0)
            given = &training->tenants[i];
    }
    if (given && (training->only_these || random_below(stream, 2))) {
        struct tenant tenant = *given;

        tenant.parts = 0;
        return tenant;
    }
    if (kind == TENANT_BANDWIDTH)
        return curriculum_tenant(FAMILY_BANDWIDTH, stream);
    return curriculum_tenant(random_below(stream, 3) ? FAMILY_LATENCY : FAMILY_LOCAL_LATENCY,
                             stream);
}

static struct scenario draw_scenario(const struct episode *episode)
{
    struct random_stream stream = random_seeded(episode->seed, "scenario");
    struct scenario scenario = scenario_default();
    int64_t pick = random_below(&stream, WEIR_COUNT_OF(line_ups));

    scenario.seed = episode->seed;
    scenario.channels = line_ups[pick].channels;
    scenario.fill = 0.35 + 0.25 * random_uniform(&stream);
    scenario.slack = 1 + random_between(&stream, 0.08, 0.5);
    scenario.warm_up_ns = 0;
    scenario.tenant_count = line_ups[pick].borrowers + line_ups[pick].lenders;
    for (int i = 0; i < scenario.tenant_count; i++)
        scenario.tenants[i] = episode_tenant(
            episode->training, i < line_ups[pick].borrowers ? TENANT_BANDWIDTH : TENANT_LATENCY,
            &stream);
    return scenario;
}

static int set_targets(struct simulation *simulation, struct scenario *scenario,
                       struct weir_error *err)
{
    struct observation rows[EPISODE_TENANTS];
    int rc = simulation_window(simulation, ISOLATED_NS, rows, err);
    struct outcome *isolated = simulation_outcome(simulation);

    scenario_set_targets(scenario, isolated);
    free(isolated);
    for (int i = 0; i < scenario->tenant_count && rc == 0; i++)
        rc = simulation_swap(simulation, i, &scenario->tenants[i], err);
    simulation_measure(simulation);
    return rc;
}

static void record(void *recorder, int index, const struct sample *sample)
{
    *weir_push(&((struct episode *)recorder)->trails[index]) = *sample;
}

static struct lesson lesson_of(const struct simulation *simulation)
{
    struct outcome *outcome = simulation_outcome(simulation);
    struct lesson lesson = { .utilization = outcome->utilization };

    for (int i = 0; i < outcome->tenant_count; i++) {
        const struct tally *tally = &outcome->tenants[i].tally;

        lesson.late_share =
            fmax(lesson.late_share, (double)tally->violations / (double)max64(tally->requests, 1));
        lesson.cuts_per_minute =
            fmax(lesson.cuts_per_minute, 60 * (double)tally->cuts / outcome->seconds);
    }
    free(outcome);
    return lesson;
}

int episode_play(struct episode *episode, struct weir_error *err)
{
    struct scenario scenario = draw_scenario(episode);
    struct policy_setup setup = { .seed = episode->seed, .options = episode->training->options };
    struct simulation *simulation = NULL;

    setup.options.frozen = true;

    struct policy *agents =
        agents_create(model_scheme(episode->model->kind), &setup, episode->model);
    int rc = simulation_create(&scenario, agents, &simulation, err);

    agents_record(agents, record, episode);
    if (rc == 0)
        rc = set_targets(simulation, &scenario, err);
    for (int64_t now_ns = 0; rc == 0 && now_ns < EPISODE_NS; now_ns += agents->window_ns)
        rc = simulation_steer(simulation, agents, agents->window_ns, err);
    if (rc == 0)
        episode->lesson = lesson_of(simulation);
    simulation_destroy(simulation);
    policy_destroy(agents);
    return rc;
}
