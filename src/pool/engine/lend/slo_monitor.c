#include "pool/engine/lend/slo_monitor.h"

#include <math.h>

#include "pool/engine/lend/loan.h"

/* Moving and scrubbing may make so many requests late. They never wait for over 10 s, as the tenant
 * may be late for other reasons. */
#define BACKGROUND_LATE_SHARE 0.006
#define DEBT_FORGIVEN_A_TICK 0.05
#define MOST_DEBT 10
#define WARY_NS (30 * SECOND_NS)

#define SHORTEST_BAR_NS SECOND_NS
#define LONGEST_BAR_NS (32 * SECOND_NS)

/* A target for the 99th percentile allows 1% of late requests. Each rule sums those beyond its
 * share, so chance does not trip it: a bad miss shows within a few requests, and a slight one in
 * time. */
static const struct {
    double share, most_excess;
} rules[SLO_RULES] = { { 0.05, 20 }, { 0.02, 100 } };

static void cut(struct volume *volume, const struct slo_sum *sum)
{
    struct slo_monitor *monitor = &volume->monitor;
    int64_t now_ns = engine_now_ns(volume->engine);
    bool again = monitor->bar_ns && now_ns - monitor->barred_until_ns < LONGEST_BAR_NS;

    monitor->bar_ns = again ? min64(2 * monitor->bar_ns, LONGEST_BAR_NS) : SHORTEST_BAR_NS;
    monitor->barred_until_ns = now_ns + monitor->bar_ns;
    volume->tally.cuts++;
    volume_remark(volume,
                  "the SLO monitor cut its loans for %s: %.1f%% of its last %.0f requests took "
                  "over %.3g ms",
                  weir_duration_format(monitor->bar_ns).text, 100 * sum->violations / sum->requests,
                  sum->requests, (double)volume->settings.target_ns / MILLISECOND_NS);
    EACH_LANE (lane, volume) {
        if (lane->guest || lane_is_deserted(lane))
            continue;
        /* Those of a channel's other owners bring guests too. */
        lane->channel->barred_until_ns =
            max64(lane->channel->barred_until_ns, monitor->barred_until_ns);
        WEIR_EACH (at, &lane->channel->lanes)
            loan_end(*at);
    }
}

void slo_monitor_watch(struct volume *volume)
{
    struct slo_monitor *monitor = &volume->monitor;
    double requests = (double)(volume->tally.requests - monitor->requests);
    double violations = (double)(volume->tally.violations - monitor->violations);
    int64_t guest_operations = 0;
    bool hosting = false;

    monitor->late_debt += violations - BACKGROUND_LATE_SHARE * requests - DEBT_FORGIVEN_A_TICK;
    monitor->late_debt = fmin(fmax(monitor->late_debt, -1), MOST_DEBT);
    monitor->ticks_in_debt = monitor->late_debt > 0 ? monitor->ticks_in_debt + 1 : 0;
    if (monitor->late_debt > 0)
        monitor->wary_until_ns = engine_now_ns(volume->engine) + WARY_NS;
    EACH_LANE (lane, volume) {
        if (lane->guest || lane_is_deserted(lane))
            continue;
        guest_operations += lane->channel->guest_operations;
        WEIR_EACH (at, &lane->channel->lanes)
            hosting |= (*at)->lender != NULL;
    }
    hosting &= guest_operations != monitor->guest_operations;
    monitor->requests = volume->tally.requests;
    monitor->violations = volume->tally.violations;
    monitor->guest_operations = guest_operations;
    for (int i = 0; i < SLO_RULES; i++) {
        struct slo_sum *sum = &monitor->sums[i];

        sum->requests += requests;
        sum->violations += hosting ? violations : 0;

        double excess = sum->violations - rules[i].share * sum->requests;

        if (excess > rules[i].most_excess) {
            cut(volume, sum);
            memset(monitor->sums, 0, sizeof(monitor->sums));
            return;
        }
        if (excess <= 0)
            *sum = (struct slo_sum){ 0 };
    }
}
