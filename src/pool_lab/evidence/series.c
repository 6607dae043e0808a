#include "pool_lab/evidence/series.h"

#include <math.h>

#include "common/memory.h"

struct summary series_summary(const struct series *series)
{
    double sorted[SERIES_SEEDS];
    int count = 0;

    for (int seed = 0; seed < series->count; seed++)
        if (isfinite(series->at[seed]))
            sorted[count++] = series->at[seed];
    if (count == 0)
        return (struct summary){ NAN, NAN, NAN, 0 };
    qsort(sorted, count, sizeof(*sorted), weir_compare_doubles);
    return (struct summary){ (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0],
                             sorted[count - 1], count };
}

struct series series_over(const struct series *series, const struct series *base)
{
    struct series ratios = *series;

    for (int seed = 0; seed < series->count; seed++)
        ratios.at[seed] /= seed < base->count ? base->at[seed] : NAN;
    return ratios;
}

static double height(double x0, double y0, double x1, double y1, double x)
{
    if (x0 == x1)
        return x == x0 ? fmax(y0, y1) : NAN;
    double share = (x - x0) / (x1 - x0);

    return share >= 0 && share <= 1 ? y0 + share * (y1 - y0) : NAN;
}

struct series series_interpolate(const struct series *xs, const struct series *ys, int points,
                                 const struct series *x)
{
    struct series y = { .count = x->count };

    for (int seed = 0; seed < x->count; seed++) {
        y.at[seed] = NAN;
        for (int i = 1; i < points; i++)
            y.at[seed] = fmax(y.at[seed], height(xs[i - 1].at[seed], ys[i - 1].at[seed],
                                                 xs[i].at[seed], ys[i].at[seed], x->at[seed]));
        for (int i = 0; i < points; i++)
            if (xs[i].at[seed] <= x->at[seed])
                y.at[seed] = fmax(y.at[seed], ys[i].at[seed]);
    }
    return y;
}
