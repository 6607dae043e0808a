#include "tune/budget.h"

#include "common/units.h"

/* What a trial has given up stays its own, since it may be undone. */
static int64_t held_by(const struct target *t, enum budget budget)
{
    const struct claim *c = &t->claim;
    const struct setting *old = t->trial.stage == TRIAL_TRYING ? &t->trial.old : &c->current;

    return max64(setting_cost(c->device.kind, &c->current, &c->original, budget),
                 setting_cost(c->device.kind, old, &c->original, budget));
}

struct budgets budgets_count(const struct tuner_config *config, const struct target *targets,
                             int64_t count)
{
    struct budgets budgets = { .spare = { [BUDGET_MEMORY] = config->budget_bytes / MIB,
                                          [BUDGET_RPCS] = config->budget_rpcs } };
    int64_t wanting = 0, least_held = INT64_MAX;

    for (int64_t i = 0; i < count; i++) {
        const struct target *t = &targets[i];
        bool wants = t->claim.device.kind != DEVICE_MOUNT && t->now.slots > 0 &&
                     traffic_fills_slots(&t->now);

        if (!t->busy && !claim_has_changes(&t->claim))
            continue;
        for (int budget = BUDGET_MEMORY; budget < BUDGETS; budget++)
            budgets.spare[budget] -= held_by(t, budget);
        wanting += wants || (t->busy && held_by(t, BUDGET_RPCS) > 0);
        least_held = wants ? min64(least_held, held_by(t, BUDGET_RPCS)) : least_held;
    }
    /* A striped file is as fast as its slowest OSC, so the first to ask must not get all. */
    budgets.rpc_share = wanting > 1 ? divide_up(config->budget_rpcs, wanting) : config->budget_rpcs;
    budgets.is_short = least_held < budgets.rpc_share / 2 - budgets.spare[BUDGET_RPCS];
    return budgets;
}

bool budgets_reclaim(const struct budgets *budgets, const struct target *target,
                     const struct bounds *bounds, struct setting *setting)
{
    int64_t most = target->claim.original.of[KNOB_IN_FLIGHT] + budgets->rpc_share;

    if (!budgets->is_short || setting->of[KNOB_IN_FLIGHT] <= most ||
        !setting_move(setting, KNOB_IN_FLIGHT, most, bounds))
        return false;
    setting->of[KNOB_MODIFY] = min64(setting->of[KNOB_MODIFY], setting->of[KNOB_IN_FLIGHT] - 1);
    return true;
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
                         held_by(target, budget));
}
