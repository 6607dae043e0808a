/* The interval inverts the randomisation test: if tuning multiplies throughput by a constant, each
 * pair's coin only decides the sign of its error. The means of random subsets of the pairs then
 * split the line into equally likely parts (Hartigan, "Using subsample values as typical values",
 * JASA 1969). That holds for any number of pairs, any weights and any tails. */
#include "tune/report/gain.h"

#include "common/units.h"
#include "sim/random.h"

enum {
    SUBSET_BITS = 14,
    SUBSETS = (1 << SUBSET_BITS) - 1
};

typedef WEIR_ARRAY(struct contrast) contrast_list;

static void add(struct contrast *sum, const struct contrast *more)
{
    sum->weight += more->weight;
    sum->log_rate += more->log_rate;
    sum->log_latency += more->log_latency;
    sum->seconds += more->seconds;
}

struct contrast gain_contrast(const struct pair *pair, int kind)
{
    struct contrast sum = { 0 };

    for (int k = 0; k < WORK_KINDS; k++)
        if (kind == k || kind == ALL_WORK)
            add(&sum, &pair->of[k]);
    return sum;
}

static contrast_list list_pairs(const struct experiment *e, int series, int kind)
{
    contrast_list list = { 0 };

    WEIR_EACH (pair, &e->pairs)
        if (pair->series == series && gain_contrast(pair, kind).weight > 0)
            *weir_push(&list) = gain_contrast(pair, kind);
    return list;
}

/* Of few pairs, `subset` says which are in it; of many, it seeds that. */
static double subset_mean(const contrast_list *pairs, uint64_t subset)
{
    double weight = 0, sum = 0;
    uint64_t bits = subset;

    for (int64_t i = 0; i < pairs->count; i++, bits >>= 1) {
        if (pairs->count > SUBSET_BITS && i % 64 == 0)
            bits = weir_mix(weir_mix(subset << 32 | i) + 1);
        weight += (double)(bits & 1) * pairs->at[i].weight;
        sum += (double)(bits & 1) * pairs->at[i].log_rate;
    }
    return weight > 0 ? sum / weight : pairs->at->log_rate / pairs->at->weight;
}

/* Bonferroni's share of the risk, for one end of one row. */
static double tail_of(int64_t rows)
{
    return (1 - GAIN_CONFIDENCE) / 2 / (double)max64(rows, 1);
}

int gain_pairs_needed(int64_t rows)
{
    return (int)ceil(-log2(tail_of(rows)));
}

static void bracket(struct gain *gain, const contrast_list *pairs, int64_t rows)
{
    int64_t subsets = (1 << min64(pairs->count, SUBSET_BITS)) - 1;
    int64_t rank = (int64_t)(tail_of(rows) * (double)(subsets + 1));

    gain->low = gain->high = NAN;
    if (rank < 1)
        return;
    double *means = weir_new(double, subsets);

    for (int64_t i = 0; i < subsets; i++)
        means[i] = subset_mean(pairs, i + 1);
    qsort(means, subsets, sizeof(*means), weir_compare_doubles);
    gain->low = exp(means[rank - 1]);
    gain->high = exp(means[subsets - rank]);
    gain->verdict = gain->low > 1 ? VERDICT_GAIN : gain->high < 1 ? VERDICT_LOSS : VERDICT_UNCLEAR;
    free(means);
}

static void estimate(struct gain *gain, const struct experiment *e, int64_t rows)
{
    contrast_list pairs = list_pairs(e, gain->series, gain->kind);
    struct contrast sum = { 0 };

    WEIR_EACH (pair, &pairs)
        add(&sum, pair);
    gain->pairs = pairs.count;
    gain->seconds = sum.seconds;
    gain->rate = sum.weight > 0 ? exp(sum.log_rate / sum.weight) : NAN;
    gain->latency = sum.weight > 0 ? exp(sum.log_latency / sum.weight) : NAN;
    bracket(gain, &pairs, rows);
    free(pairs.at);
}

gain_list gain_estimate(const struct experiment *e)
{
    unsigned *kinds = weir_new(unsigned, e->series.count);
    gain_list gains = { 0 };

    WEIR_EACH (pair, &e->pairs)
        for (int kind = 0; kind < WORK_KINDS; kind++)
            kinds[pair->series] |= (unsigned)(pair->of[kind].weight > 0) << kind;
    for (int series = 0; series < e->series.count; series++) {
        if (__builtin_popcount(kinds[series]) != 1)
            *weir_push(&gains) = (struct gain){ series, .kind = ALL_WORK };
        for (int kind = 0; kind < WORK_KINDS; kind++)
            if (kinds[series] >> kind & 1)
                *weir_push(&gains) = (struct gain){ series, .kind = kind };
    }
    WEIR_EACH (gain, &gains)
        estimate(gain, e, gains.count);
    free(kinds);
    return gains;
}
