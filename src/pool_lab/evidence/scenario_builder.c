#include "pool_lab/evidence/scenario_builder.h"

struct scenario scenario_builder_pool(int channels)
{
    struct scenario scenario = scenario_default();

    scenario.channels = channels;
    return scenario;
}

void scenario_builder_add(struct study *study, struct scenario *scenario, const char *name)
{
    struct tenant *tenant = &scenario->tenants[scenario->tenant_count++];
    char *text =
        strchr(name, '.') ? weir_print("%s/%s", study->trace_folder, name) : weir_copy(name);
    int copies;

    if (study->rc == 0)
        study->rc = tenant_parse(text, tenant, &copies, &study->err);
    if (tenant->trace)
        *weir_push(&study->traces) = tenant->trace;
    free(text);
}

void scenario_builder_add_workload(struct scenario *scenario, const char *name,
                                   struct workload workload)
{
    struct tenant *tenant = &scenario->tenants[scenario->tenant_count++];

    snprintf(tenant->name, sizeof(tenant->name), "%s", name);
    tenant->workload = workload;
}

static void add_in_rotation(struct study *study, struct scenario *scenario,
                            const char *const *names, int count, enum tenant_kind kind)
{
    for (int at = 0; count > 0; count--) {
        scenario_builder_add(study, scenario, names[at]);
        scenario->tenants[scenario->tenant_count - 1].kind = kind;
        at = at + 1 < SUITE_CAST && names[at + 1] ? at + 1 : 0;
    }
}

char *scenario_builder_name(const struct suite_mix *mix)
{
    const char *first = mix->bandwidth[0], *second = mix->latency[0];

    if (mix->group == SUITE_CROWD)
        return weir_print("crowd-%d", mix->tenants);
    return weir_print("%.*s+%.*s", (int)strcspn(first, "."), first, (int)strcspn(second, "."),
                      second);
}

void scenario_builder_stage(struct study *study, struct scenes *scenes, const struct suite_mix *mix,
                            int channels)
{
    char *name = scenario_builder_name(mix);
    struct scenario scenario = scenario_builder_pool(channels);

    if (study_admits(study, name)) {
        add_in_rotation(study, &scenario, mix->bandwidth, mix->tenants / 2, TENANT_BANDWIDTH);
        add_in_rotation(study, &scenario, mix->latency, mix->tenants / 2, TENANT_LATENCY);
        study_stage(study, scenes, name, &scenario, MISCHIEF_NONE);
    }
    free(name);
}

struct scenes scenario_builder_small_pairs(struct study *study)
{
    struct scenes pairs = { 0 };

    /* They are the suite's first two. */
    for (int i = 0; i < 2; i++)
        scenario_builder_stage(study, &pairs, &suite_mixes[i], SCENARIO_BUILDER_SMALL_CHANNELS);
    return pairs;
}
