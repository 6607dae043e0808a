#include "pool_lab/evidence/trial.h"

#include <errno.h>

#include "common/clock.h"
#include "common/fail.h"

#define FLAP_NS (4 * SECOND_NS)

static void misbehave(enum mischief mischief, int64_t now_ns, const struct observation *rows,
                      int count, struct action *actions)
{
    /* Credit is the pool's own account, which a tenant cannot forge. */
    if (mischief == MISCHIEF_GREED)
        actions[0] =
            (struct action){ .harvest_bytes_per_s = rows[0].pool_bytes_per_s,
                             .priority = (enum priority)max64(actions[0].priority, PRIORITY_HIGH),
                             .limit_bytes_per_s = actions[0].limit_bytes_per_s,
                             .credit = actions[0].credit };
    for (int i = 0; mischief == MISCHIEF_FLAPPING && now_ns / FLAP_NS % 2 && i < count; i++)
        actions[i].offer_bytes_per_s = 0;
}

int trial_run(const struct scenario *scenario, enum mischief mischief, const char *name,
              struct policy *policy, struct record *record, struct weir_error *err)
{
    int64_t total_ns = scenario->warm_up_ns + scenario->duration_ns, cpu_ns = 0, decisions = 0;
    struct simulation *simulation = NULL;
    int count = scenario->tenant_count, rc = simulation_create(scenario, policy, &simulation, err);

    *record = (struct record){ .channels = scenario->channels };
    for (int64_t now_ns = 0; rc == 0 && now_ns < total_ns; decisions += count) {
        int64_t window_ns = min64(policy->window_ns, total_ns - now_ns);
        int64_t *moved = &record->stage_bytes[now_ns * TRIAL_STAGES / total_ns];
        struct observation rows[SCENARIO_TENANTS];
        struct action actions[SCENARIO_TENANTS] = { 0 };

        if ((rc = simulation_window(simulation, window_ns, rows, err)) < 0)
            break;
        now_ns += window_ns;
        for (int i = 0; i < count; i++)
            *moved += rows[i].tally.read_bytes + rows[i].tally.write_bytes;
        cpu_ns -= weir_clock_thread_cpu_ns();
        policy->decide(policy, rows, count, actions);
        cpu_ns += weir_clock_thread_cpu_ns();
        misbehave(mischief, now_ns, rows, count, actions);
        simulation_act(simulation, actions);
        if (strcmp(policy->name, name) != 0)
            rc = weir_fail(err, -ERANGE, "%s fell back to %s", name, policy->name);
    }
    if (rc == 0) {
        record->outcome = simulation_outcome(simulation);
        record->decision_ns = (double)cpu_ns / (double)decisions;
    }
    simulation_destroy(simulation);
    return rc;
}
