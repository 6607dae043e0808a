#include "logs/compare/contrast.h"

#include <math.h>

#include "logs/analysis/robust.h"

void contrast_observe(struct tally_of_times *tally, double log_seconds, double step)
{
    double change = log_seconds - tally->mean;

    tally->mean += change / (double)++tally->count;
    tally->squares += change * (log_seconds - tally->mean);
    /* A length between two rounded moments. */
    tally->rounding += step * step / 6;
}

/* Times that a coarse clock makes equal are not known any better for being many. */
static double variance_of_mean(const struct tally_of_times *tally)
{
    double count = (double)tally->count;

    return fmax(tally->squares / (count - 1) / count, tally->rounding / count);
}

struct contrast contrast_of(const struct tally_of_times sides[2])
{
    struct contrast contrast = { .low = NAN, .high = NAN };
    double variance = 0, fourths = 0;

    for (int side = 0; side < 2; side++)
        contrast.seconds[side] = sides[side].count > 0 ? exp(sides[side].mean) : NAN;
    contrast.speedup = contrast.seconds[0] / contrast.seconds[1];
    if (sides[0].count < CONTRAST_FEWEST || sides[1].count < CONTRAST_FEWEST)
        return contrast;
    for (int side = 0; side < 2; side++) {
        double own = variance_of_mean(&sides[side]);

        variance += own;
        fourths += own * own / (double)(sides[side].count - 1);
    }
    int64_t freedom = fourths > 0 ? (int64_t)(variance * variance / fourths + 1e-9) : 2;
    double factor = exp(robust_student(freedom) * sqrt(variance));

    contrast.low = contrast.speedup / factor;
    contrast.high = contrast.speedup * factor;
    return contrast;
}
