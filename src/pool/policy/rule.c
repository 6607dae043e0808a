#include "pool/policy/rule.h"

#include <math.h>

#include "common/memory.h"
#include "pool/policy/measures.h"
#include "pool/policy/roster.h"

struct standing {
    double level;
};

struct rule {
    struct policy policy;
    struct roster roster;
};

static void decide(struct policy *policy, const struct observation *rows, int count,
                   struct action *actions)
{
    struct standing *standings =
        roster_align(&((struct rule *)policy)->roster, rows, count, sizeof(*standings));

    for (int i = 0; i < count; i++) {
        const struct observation *row = &rows[i];
        struct standing *standing = &standings[i];
        double late = per_request(row, row->tally.violations);

        if (row->busy_share > 0.9 && use_of(row) > 0.3 && !row->target_ns) {
            actions[i].harvest_bytes_per_s = row->pool_bytes_per_s;
            actions[i].priority = PRIORITY_HIGH;
            continue;
        }
        standing->level = fmin(fmax(standing->level + (late > 0.01 ? -0.1 : 0.1), 0), 3);
        actions[i].offer_bytes_per_s =
            offer_of(row, llround(fmin(standing->level, 1) * row->home_channels));
        actions[i].priority = standing->level < 2     ? PRIORITY_HIGH
                              : standing->level < 2.9 ? PRIORITY_MEDIUM
                                                      : PRIORITY_LOW;
    }
}

static void destroy(struct policy *policy)
{
    free(((struct rule *)policy)->roster.records);
}

struct policy *rule_create(const struct policy_setup *setup)
{
    struct rule *rule = weir_new(struct rule, 1);

    (void)setup;
    rule->policy = (struct policy){ "rule", 250 * MILLISECOND_NS, false, decide, destroy };
    return &rule->policy;
}
