/* One figure, over the seeds. */
#ifndef WEIR_POOL_SERIES_H
#define WEIR_POOL_SERIES_H

enum {
    SERIES_SEEDS = 32
};

/* NaN where a seed has no such figure. */
struct series {
    int count;
    double at[SERIES_SEEDS];
};

/* Of the seeds that have a figure; NaN without any. */
struct summary {
    double median, least, most;
    int count;
};

struct summary series_summary(const struct series *series);

/* Seed by seed. */
struct series series_over(const struct series *series, const struct series *base);

/* Each seed's points (xs[i], ys[i]) are joined in order by straight lines. Gives the greatest
 * of their heights at `x` and of the points at or before `x`; NaN if all points lie beyond it. */
struct series series_interpolate(const struct series *xs, const struct series *ys, int points,
                                 const struct series *x);

#endif
