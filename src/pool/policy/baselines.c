#include "pool/policy/baselines.h"

#include <math.h>

#include "common/memory.h"
#include "pool/policy/measures.h"

static struct policy *copy_of(struct policy policy)
{
    struct policy *copy = weir_new(struct policy, 1);

    *copy = policy;
    return copy;
}

static void keep_apart(struct policy *policy, const struct observation *rows, int count,
                       struct action *actions)
{
    (void)policy;
    (void)rows;
    /* Data that an earlier policy left with others still has to be read there. */
    for (int i = 0; i < count; i++)
        actions[i].priority = PRIORITY_HIGH;
}

struct policy *hardware_create(const struct policy_setup *setup)
{
    (void)setup;
    return copy_of((struct policy){ "hardware", PAPER_WINDOW_NS, false, keep_apart, NULL });
}

static double total_bandwidth(const struct observation *rows, int count)
{
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += bandwidth_of(&rows[i]);
    return sum;
}

static void share_all(struct policy *policy, const struct observation *rows, int count,
                      struct action *actions)
{
    double total = total_bandwidth(rows, count);

    (void)policy;
    for (int i = 0; i < count; i++) {
        const struct observation *row = &rows[i];
        double unused = (double)row->pool_bytes_per_s - (total - bandwidth_of(row));

        actions[i] = (struct action){
            .offer_bytes_per_s = row->guaranteed_bytes_per_s,
            .harvest_bytes_per_s = row->pool_bytes_per_s,
            .priority = PRIORITY_PEER,
            .limit_bytes_per_s = max64(row->guaranteed_bytes_per_s, (int64_t)unused),
        };
    }
}

struct policy *software_create(const struct policy_setup *setup)
{
    (void)setup;
    return copy_of((struct policy){ "software", PAPER_WINDOW_NS, true, share_all, NULL });
}

void baseline_allot(const struct observation *row, double bytes_per_s, struct action *action)
{
    double more = bytes_per_s - (double)row->guaranteed_bytes_per_s;

    action->priority = PRIORITY_PEER;
    action->vacate = POOL_CHANNELS;
    if (more < 0)
        action->offer_bytes_per_s = offer_of(row, llround(-more / (double)offer_of(row, 1)));
    else
        action->harvest_bytes_per_s =
            (int64_t)ceil(more / (double)row->channel_bytes_per_s - 0.25) *
            row->channel_bytes_per_s;
}

static void follow_use(struct policy *policy, const struct observation *rows, int count,
                       struct action *actions)
{
    double total = total_bandwidth(rows, count);

    (void)policy;
    for (int i = 0; i < count && total > 0; i++) {
        baseline_allot(&rows[i], (double)rows[i].pool_bytes_per_s * bandwidth_of(&rows[i]) / total,
                       &actions[i]);
        /* One that has nowhere to go shares its channel instead. */
        if (rows[i].vacatable_channels == 0)
            actions[i].vacate = 0;
    }
}

struct policy *adaptive_create(const struct policy_setup *setup)
{
    (void)setup;
    return copy_of((struct policy){ "adaptive", PAPER_WINDOW_NS, true, follow_use, NULL });
}
