#include "pool_lab/evidence/rivals.h"

#include <math.h>

#include "common/memory.h"
#include "common/units.h"
#include "pool/policy/allowance.h"
#include "pool/policy/volume_table.h"

#define WINDOW_NS (100 * MILLISECOND_NS)
#define INCREASE 0.05
#define DECREASE 0.7
#define LEAST_CAP 0.02
#define MOST_CAP 4.0
#define PACE_OF_ONE 0.27 /* the share of a channel that one write at a time can reach */

enum {
    VERDICT_REQUESTS = 300
};

const char *const rival_names[] = { "plain-1", "plain-2", "plain-4", "aimd", NULL };
static const double fixed_caps[] = { 1, 2, 4, 0 };

struct sawtooth {
    double cap;
    int64_t requests, violations; /* since it last moved */
};

struct rival {
    struct policy policy;
    double fixed_cap; /* 0 for AIMD */
    struct volume_table volume_table;
};

static double move_cap(struct sawtooth *s, const struct observation *row)
{
    s->cap = s->cap > 0 ? s->cap : 0.5;
    s->requests += row->tally.requests;
    s->violations += row->tally.violations;
    if (s->requests >= VERDICT_REQUESTS) {
        bool missed = (double)s->violations > ALLOWED_LATE_SHARE * (double)s->requests;

        *s = (struct sawtooth){ .cap = missed ? fmax(s->cap * DECREASE, LEAST_CAP)
                                              : fmin(s->cap + INCREASE, MOST_CAP) };
    }
    return s->cap;
}

/* Even one operation is too many for most lenders, so a cap below that becomes a pace. */
static struct action lend_at(const struct observation *row, double cap)
{
    double pace = cap < 1 ? cap * PACE_OF_ONE * (double)row->channel_bytes_per_s : 0;

    return (struct action){ .offer_bytes_per_s = row->guaranteed_bytes_per_s,
                            .priority = PRIORITY_HIGH - (cap >= 2) - (cap >= MOST_CAP),
                            .pace_bytes_per_s = (int64_t)pace };
}

static void decide(struct policy *policy, const struct observation *rows, int count,
                   struct action *actions)
{
    struct rival *rival = (struct rival *)policy;
    struct sawtooth *teeth = volume_table_align(&rival->volume_table, rows, count, sizeof(*teeth));

    for (int i = 0; i < count; i++) {
        if (!rows[i].target_ns)
            actions[i] = (struct action){ .harvest_bytes_per_s = rows[i].pool_bytes_per_s,
                                          .priority = PRIORITY_HIGH };
        else if (rival->fixed_cap > 0)
            actions[i] = lend_at(&rows[i], rival->fixed_cap);
        else
            actions[i] = lend_at(&rows[i], move_cap(&teeth[i], &rows[i]));
    }
}

static void destroy(struct policy *policy)
{
    free(((struct rival *)policy)->volume_table.records);
}

int rival_create(const char *name, const struct policy_setup *setup, struct policy **out,
                 struct weir_error *err)
{
    for (int i = 0; rival_names[i]; i++) {
        if (strcmp(name, rival_names[i]) == 0) {
            struct rival *rival = weir_new(struct rival, 1);

            rival->policy = (struct policy){ rival_names[i], WINDOW_NS, false, decide, destroy };
            rival->fixed_cap = fixed_caps[i];
            *out = &rival->policy;
            return 0;
        }
    }
    return policy_create(name, setup, out, err);
}
