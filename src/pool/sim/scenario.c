/* A scenario's defaults, and running one from end to end. */
#include <errno.h>

#include "common/fail.h"
#include "pool/sim/simulation.h"

enum {
    LEAST_CHANNEL_SEGMENTS = 128,
    LEAST_VOLUME_SEGMENTS = 64 /* with fewer, the reserves for collection take most of a volume */
};

struct scenario scenario_default(void)
{
    return (struct scenario){ .channels = 16,
                              .fill = 0.5,
                              .warm_up_ns = 60 * SECOND_NS,
                              .duration_ns = 60 * SECOND_NS,
                              .seed = 1,
                              .slack = 1.2 };
}

/* A guarantee is whole channels, or lies within one. */
static int equal_parts(int free_parts, int tenants)
{
    int channels = free_parts / CHANNEL_PARTS;

    if (channels >= tenants)
        return channels / tenants * CHANNEL_PARTS;
    return channels > 0 ? CHANNEL_PARTS / (int)divide_up(tenants, channels) : free_parts / tenants;
}

int scenario_complete(struct scenario *s, struct weir_error *err)
{
    int free_parts = s->channels * CHANNEL_PARTS, unsettled = 0, least_parts = CHANNEL_PARTS;

    if (s->tenant_count < 1 || s->tenant_count > SCENARIO_TENANTS || s->channels < 1 ||
        s->channels > POOL_CHANNELS)
        return weir_fail(err, -EINVAL, "a scenario has 1 to %d tenants on 1 to %d channels",
                         SCENARIO_TENANTS, POOL_CHANNELS);
    for (int i = 0; i < s->tenant_count; i++) {
        free_parts -= s->tenants[i].parts;
        unsettled += s->tenants[i].parts == 0;
    }
    int share = unsettled ? equal_parts(free_parts, unsettled) : CHANNEL_PARTS;

    if (free_parts < 0 || share < CHANNEL_PARTS / 16)
        return weir_fail(err, -EINVAL,
                         "the tenants' guarantees, each of 1/16 of a channel or more, do not fit "
                         "in %d channels; raise --channels",
                         s->channels);
    for (struct tenant *t = s->tenants; t < s->tenants + s->tenant_count; t++) {
        t->parts = t->parts ? t->parts : share;
        least_parts = (int)min64(least_parts, t->parts);
    }
    if (s->segments == 0)
        s->segments =
            (int)max64(LEAST_CHANNEL_SEGMENTS, LEAST_VOLUME_SEGMENTS * CHANNEL_PARTS / least_parts);
    return 0;
}

void scenario_set_targets(struct scenario *scenario, struct outcome *isolated)
{
    for (int i = 0; i < scenario->tenant_count; i++) {
        struct tenant *tenant = &scenario->tenants[i];
        struct tenant_outcome *alone = &isolated->tenants[i];

        if (tenant->target_ns == 0 && tenant_kind(tenant) == TENANT_LATENCY)
            tenant->target_ns = llround((double)alone->p99_ns * scenario->slack);
        alone->tenant.target_ns = tenant->target_ns;
        alone->violations = outcome_violations(&alone->latency, tenant->target_ns);
    }
}

int scenario_run(const struct scenario *scenario, struct policy *policy,
                 simulation_watcher *watcher, void *context, struct outcome **out,
                 struct weir_error *err)
{
    int64_t total_ns = scenario->warm_up_ns + scenario->duration_ns;
    struct simulation *simulation = NULL;
    int rc = simulation_create(scenario, policy, &simulation, err);

    for (int64_t now_ns = 0; rc == 0 && now_ns < total_ns; now_ns += policy->window_ns) {
        if (watcher)
            watcher(context, (double)now_ns / (double)total_ns);
        rc = simulation_steer(simulation, policy, min64(policy->window_ns, total_ns - now_ns), err);
    }
    if (rc == 0)
        *out = simulation_outcome(simulation);
    simulation_destroy(simulation);
    return rc;
}
