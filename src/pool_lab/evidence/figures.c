#include "pool_lab/evidence/figures.h"

/* The simulated pool is tiny, so life is projected to the paper's drive of 64 GiB a channel, with
 * flash that bears 3,000 cycles. */
#define CHANNEL_LIFE_ERASES (16384 * 3000.0)

const struct figure_kind figure_kinds[FIGURES] = {
    [FIGURE_UTILIZATION] = { "Pool in use", UNIT_PERCENT },
    [FIGURE_GAIN] = { "Utilisation", UNIT_FACTOR },
    [FIGURE_P99] = { "P99", UNIT_FACTOR },
    [FIGURE_P99_TIME] = { "Slowest P99", UNIT_SECONDS },
    [FIGURE_LATE] = { "Late", UNIT_PERCENT },
    [FIGURE_P999_COLLECTING] = { "P99.9 in GC", UNIT_SECONDS },
    [FIGURE_P999_CALM] = { "P99.9 outside", UNIT_SECONDS },
    [FIGURE_CUTS] = { "Cuts", UNIT_COUNT },
    [FIGURE_FAIRNESS] = { "Fairness", UNIT_NUMBER },
    [FIGURE_DECISION] = { "Decision, µs", UNIT_NUMBER },
    [FIGURE_COLLECTION] = { "Collection", UNIT_NUMBER },
    [FIGURE_HOMECOMING] = { "Homecoming", UNIT_NUMBER },
    [FIGURE_METADATA] = { "Metadata", UNIT_NUMBER },
    [FIGURE_ADDED_AMPLIFICATION] = { "Write amp. ratio", UNIT_FACTOR },
    [FIGURE_LENDER_AMPLIFICATION] = { "Lender's write amp.", UNIT_NUMBER },
    [FIGURE_UNEVEN_WEAR] = { "Max/mean erases", UNIT_NUMBER },
    [FIGURE_GUESTS_WEAR] = { "Guests' erases", UNIT_PERCENT },
    [FIGURE_POOL_LIFE] = { "Pool's life, days", UNIT_COUNT },
    [FIGURE_LENDER_LIFE] = { "Lender's life, days", UNIT_COUNT },
    [FIGURE_FIRST_GAIN] = { "Suspect's bandwidth", UNIT_FACTOR },
    [FIGURE_SECOND_GAIN] = { "Rival's bandwidth", UNIT_FACTOR },
    [FIGURE_FIRST_LOANS] = { "Suspect's loans", UNIT_PERCENT },
};

static double seconds_of(int64_t ns)
{
    return ns > 0 ? (double)ns / SECOND_NS : NAN;
}

static double life_days(const struct outcome *o, double channel_erases)
{
    return CHANNEL_LIFE_ERASES / channel_erases * o->seconds / 86400;
}

static void raise_to(double *figure, double value)
{
    *figure = fmax(*figure, value);
}

static void take_lender(const struct outcome *o, const struct tenant_outcome *t, double *figures)
{
    int64_t erases = t->tally.erases - t->tally.borrowed_erases + t->tally.lent_erases;

    raise_to(&figures[FIGURE_P99_TIME], seconds_of(t->p99_ns));
    raise_to(&figures[FIGURE_LATE], 100 * outcome_ratio(t->violations, t->latency.count));
    raise_to(&figures[FIGURE_P999_COLLECTING], seconds_of(t->p999_collecting_ns));
    raise_to(&figures[FIGURE_P999_CALM], seconds_of(t->p999_calm_ns));
    raise_to(&figures[FIGURE_CUTS], (double)t->tally.cuts);
    raise_to(&figures[FIGURE_LENDER_AMPLIFICATION], t->write_amplification);
    raise_to(&figures[FIGURE_GUESTS_WEAR], 100 * outcome_ratio(t->tally.lent_erases, erases));
    figures[FIGURE_LENDER_LIFE] =
        fmin(figures[FIGURE_LENDER_LIFE],
             life_days(o, outcome_ratio(erases * CHANNEL_PARTS, t->tenant.parts)));
}

static void take_borrowers(const struct outcome *o, const struct outcome *isolated, double *figures)
{
    double sum = 0, squares = 0;
    int64_t borrowed_bytes = 0, count = 0;

    for (int i = 0; i < o->tenant_count; i++) {
        double gain = o->tenants[i].bandwidth / isolated->tenants[i].bandwidth;

        borrowed_bytes += o->tenants[i].tally.borrowed_bytes;
        if (i < 2)
            figures[FIGURE_FIRST_GAIN + i] = gain;
        if (o->tenants[i].tenant.kind == TENANT_BANDWIDTH) {
            sum += gain;
            squares += gain * gain;
            count++;
        }
    }
    figures[FIGURE_FAIRNESS] = sum * sum / ((double)count * squares);
    figures[FIGURE_FIRST_LOANS] =
        100 * outcome_ratio(o->tenants[0].tally.borrowed_bytes, borrowed_bytes);
}

static double written_for(const struct outcome *o, enum cause cause)
{
    int64_t blocks = 0, own = 0;

    for (int i = 0; i < o->tenant_count; i++) {
        blocks += o->tenants[i].tally.written_blocks[cause];
        own += o->tenants[i].tally.written_blocks[CAUSE_TENANT];
    }
    return outcome_ratio(blocks, own);
}

static void take_wear(const struct outcome *o, int channels, double *figures)
{
    int64_t all = 0, most = 0;

    for (int i = 0; i < channels; i++) {
        all += o->erases[i];
        most = max64(most, o->erases[i]);
    }
    figures[FIGURE_UNEVEN_WEAR] = outcome_ratio(most * channels, all);
    figures[FIGURE_POOL_LIFE] = life_days(o, (double)most);
}

void figures_take(const struct record *record, const struct outcome *isolated,
                  double figures[FIGURES])
{
    const struct outcome *o = record->outcome;

    for (int i = 0; i < FIGURES; i++)
        figures[i] = i < FIGURE_STAGE ? NAN : (double)record->stage_bytes[i - FIGURE_STAGE];
    figures[FIGURE_UTILIZATION] = 100 * o->utilization;
    figures[FIGURE_GAIN] = o->utilization / isolated->utilization;
    figures[FIGURE_P99] = outcome_worst_p99_ratio(o, isolated);
    figures[FIGURE_DECISION] = record->decision_ns / 1000;
    figures[FIGURE_COLLECTION] = written_for(o, CAUSE_COLLECTION) + written_for(o, CAUSE_LEVELLING);
    figures[FIGURE_HOMECOMING] = written_for(o, CAUSE_HOMECOMING);
    figures[FIGURE_METADATA] = written_for(o, CAUSE_METADATA);
    figures[FIGURE_ADDED_AMPLIFICATION] = o->write_amplification / isolated->write_amplification;
    for (int i = 0; i < o->tenant_count; i++)
        if (o->tenants[i].tenant.kind == TENANT_LATENCY)
            take_lender(o, &o->tenants[i], figures);
    take_borrowers(o, isolated, figures);
    take_wear(o, record->channels, figures);
}
