#include "tune/budget.h"

#include "common/units.h"

struct budgets budgets_count(const struct tuner_config *config, const struct target *targets,
                             int64_t count)
{
    struct budgets budgets = { .spare = { [BUDGET_MEMORY] = config->budget_bytes / MIB,
                                          [BUDGET_RPCS] = config->budget_rpcs } };
    int64_t wanting = 0;

    for (int64_t i = 0; i < count; i++) {
        const struct claim *c = &targets[i].claim;
        const struct traffic *now = &targets[i].now;

        for (int budget = BUDGET_MEMORY; budget < BUDGETS && claim_has_changes(c); budget++)
            budgets.spare[budget] -=
                setting_cost(c->device.kind, &c->current, &c->original, budget);
        wanting += c->device.kind != DEVICE_MOUNT && now->slots > 0 && traffic_fills_slots(now);
    }
    /* A striped file is as fast as its slowest OSC, so the first to ask must not get all. */
    budgets.rpc_share = wanting > 1 ? divide_up(config->budget_rpcs, wanting) : config->budget_rpcs;
    return budgets;
}

struct bounds budgets_bound(const struct budgets *budgets, const struct target *target,
                            struct bounds bounds)
{
    const struct claim *c = &target->claim;

    EACH_KNOB (knob, c->device.kind) {
        enum budget budget = knobs[c->device.kind][knob].budget;
        int64_t *high = &bounds.high.of[knob], original = c->original.of[knob];
        int64_t held = max64(c->current.of[knob], original);

        if (budget != BUDGET_NONE)
            *high = min64(*high, held + max64(budgets->spare[budget], 0));
        if (budget == BUDGET_RPCS)
            *high = min64(*high, max64(held, original + budgets->rpc_share));
    }
    return bounds;
}

void budgets_spend(struct budgets *budgets, const struct target *target, struct setting wanted,
                   int64_t page_bytes)
{
    const struct claim *c = &target->claim;

    if (wanted.of[KNOB_DIRTY] == UNKNOWN && c->device.kind == DEVICE_OSC)
        wanted.of[KNOB_DIRTY] = setting_window_mb(&wanted, page_bytes);
    for (int budget = BUDGET_MEMORY; budget < BUDGETS; budget++)
        budgets->spare[budget] -=
            max64(0, setting_cost(c->device.kind, &wanted, &c->original, budget) -
                         setting_cost(c->device.kind, &c->current, &c->original, budget));
}
