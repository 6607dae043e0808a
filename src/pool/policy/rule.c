#include "pool/policy/rule.h"

#include <math.h>

#include "common/memory.h"
#include "pool/policy/measures.h"
#include "pool/policy/volume_table.h"

/* Paces are shares of a channel's bandwidth. */
#define PACE_AT_ZERO 0.12 /* balance */
#define PACE_PER_BALANCE 0.3
#define PACE_PER_CROWDING 0.2
#define LEAST_PACE 0.005
#define MOST_PACE 0.27         /* a little more than one write at a time can reach */
#define BURST_LATE_SHARE 0.018 /* just within what the SLO monitor bears for long */
#define RESTRAINT_PER_LATE 0.001

#define WITHDRAW_BALANCE (-0.9)
#define LINGER_BALANCE (-0.8) /* moving its data makes requests late too */
#define RESUME_BALANCE (-0.3)
#define HEADROOM 0.75      /* a higher cap is tried if the P99 is below this share of the target */
#define RETRY_AFTER_S 30.0 /* a cap that did harm */
#define IDLE_AFTER_S 1.0
#define DEMAND_HORIZON_S 10.0
#define HUNGER_PER_SATURATED 5 /* it harvests for so many times as long as it was saturated */
#define LENDING_USE 0.1 /* a volume without a target lends below this share of its guarantee */

enum {
    EVIDENCE_REQUESTS = 300,
    MOST_RAISES = PRIORITY_HIGH - PRIORITY_LOW
};

struct rule {
    struct policy policy;
    struct volume_table volume_table;
};

static void weigh_cap(struct standing *standing, const struct observation *row)
{
    bool harmed =
        row->guarded || standing->allowance.balance < 0 ||
        (double)row->tally.violations > 3 * ALLOWED_LATE_SHARE * (double)row->tally.requests + 2;

    standing->barred_s -= window_s(row);
    if ((double)row->p99_ns > HEADROOM * (double)row->target_ns)
        standing->unharmed = 0;
    else if (guests_use(row) > 0.1)
        standing->unharmed += row->tally.requests;
    if (standing->raises > 0 && harmed) {
        standing->raises--;
        standing->barred_s = RETRY_AFTER_S;
    } else if (standing->unharmed >= EVIDENCE_REQUESTS && standing->raises < MOST_RAISES &&
               standing->barred_s <= 0) {
        standing->raises++;
        standing->unharmed = 0;
    }
}

static void lend_within_target(struct standing *standing, const struct observation *row,
                               struct action *action)
{
    allowance_update(&standing->allowance, row);

    /* Savings are spent slowly, since the SLO monitor does not count them. */
    if (guests_use(row) > 0.05)
        standing->restraint +=
            RESTRAINT_PER_LATE *
            ((double)row->tally.violations - BURST_LATE_SHARE * (double)row->tally.requests);
    standing->restraint = fmin(fmax(standing->restraint, 0), MOST_PACE);

    /* A guest's write makes as many requests late as happen to come, so quiet times are cheap. */
    double rate = (double)row->tally.requests / window_s(row);
    double crowding = fmax(log((rate + 1) / (standing->allowance.requests_per_s + 1)), -1);
    double pace = fmin(PACE_AT_ZERO + PACE_PER_BALANCE * standing->allowance.balance -
                           PACE_PER_CROWDING * crowding,
                       MOST_PACE - standing->restraint);

    weigh_cap(standing, row);
    standing->idle_s = row->tally.requests > 0 ? 0 : standing->idle_s + window_s(row);
    standing->withdrawn =
        standing->allowance.balance < (standing->withdrawn ? RESUME_BALANCE : WITHDRAW_BALANCE);
    vacancy_update(&standing->vacancy, row, standing->use, standing->allowance.balance);
    action->vacate = standing->vacancy.channels;
    action->vacate_goal = standing->vacancy.goal;
    action->linger = standing->allowance.balance < LINGER_BALANCE;
    action->offer_bytes_per_s =
        (standing->withdrawn || standing->vacancy.climbing) && standing->idle_s < IDLE_AFTER_S
            ? offer_of(row, action->vacate)
            : row->guaranteed_bytes_per_s;
    if (row->deserted_channels < action->vacate)
        pace = 0;
    action->priority =
        standing->idle_s >= IDLE_AFTER_S ? PRIORITY_LOW : PRIORITY_HIGH - standing->raises;
    if (action->priority == PRIORITY_HIGH)
        action->pace_bytes_per_s =
            (int64_t)(fmax(pace, LEAST_PACE) * (double)row->channel_bytes_per_s);
}

static bool is_saturated(const struct observation *row)
{
    return is_busy(row) && use_of(row) > 0.3;
}

void rule_decide(struct standing *standing, const struct observation *row, struct action *action)
{
    standing->use += fmin(window_s(row) / DEMAND_HORIZON_S, 1) * (use_of(row) - standing->use);
    standing->hungry_s += window_s(row) * (is_saturated(row) ? HUNGER_PER_SATURATED : -1);
    standing->hungry_s = fmin(fmax(standing->hungry_s, 0), DEMAND_HORIZON_S);
    if (standing->hungry_s > 0 && (!row->target_ns || use_of(row) > 0.7)) {
        action->harvest_bytes_per_s = row->pool_bytes_per_s;
        action->priority = PRIORITY_HIGH;
        if (!row->target_ns)
            partnership_decide(&standing->partnership, row, action);
    } else if (row->target_ns) {
        lend_within_target(standing, row, action);
    } else if (standing->use < LENDING_USE) {
        action->offer_bytes_per_s = row->guaranteed_bytes_per_s;
    }
}

static void decide(struct policy *policy, const struct observation *rows, int count,
                   struct action *actions)
{
    struct standing *standings =
        volume_table_align(&((struct rule *)policy)->volume_table, rows, count, sizeof(*standings));

    for (int i = 0; i < count; i++)
        rule_decide(&standings[i], &rows[i], &actions[i]);
}

static void destroy(struct policy *policy)
{
    free(((struct rule *)policy)->volume_table.records);
}

struct policy *rule_create(const struct policy_setup *setup)
{
    struct rule *rule = weir_new(struct rule, 1);

    (void)setup;
    rule->policy = (struct policy){ "rule", RULE_WINDOW_NS, false, decide, destroy };
    return &rule->policy;
}
