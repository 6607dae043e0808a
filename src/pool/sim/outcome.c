/* Figures that follow from an outcome. */
#include "pool/sim/simulation.h"

double outcome_ratio(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : NAN;
}

double outcome_amplification(const struct tally *tally)
{
    int64_t all = 0, own = tally->written_blocks[CAUSE_TENANT];

    for (int cause = 0; cause < CAUSES; cause++)
        all += tally->written_blocks[cause];
    return outcome_ratio(all, own);
}

int64_t outcome_violations(const struct histogram *latency, int64_t target_ns)
{
    struct histogram target = { 0 };
    int64_t count = 0;

    histogram_add(&target, target_ns);
    for (int bin = HISTOGRAM_BINS - 1; target_ns > 0 && target.bins[bin] == 0; bin--)
        count += latency->bins[bin];
    return count;
}

double outcome_worst_p99_ratio(const struct outcome *outcome, const struct outcome *isolated)
{
    double worst = NAN;

    for (int i = 0; i < outcome->tenant_count; i++) {
        const struct tenant_outcome *t = &outcome->tenants[i];

        if (t->tenant.kind == TENANT_LATENCY && isolated->tenants[i].p99_ns > 0)
            worst = fmax(worst, (double)t->p99_ns / (double)isolated->tenants[i].p99_ns);
    }
    return worst;
}
