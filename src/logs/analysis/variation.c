/* The interval of a CoV counts jobs, since the launches of one are not independent. It is the wider
 * of two: a jackknife, which copes with heavy tails, and a chi-square, which copes with few jobs.
 */
#include <math.h>

#include "logs/analysis/model.h"
#include "logs/analysis/robust.h"

/* For 95%. Few degrees of freedom come from a table, and more from an approximation. */
struct quantiles {
    double chi_low, chi_high;
};

static struct quantiles quantiles_of(int64_t freedom)
{
    static const struct quantiles few[] = {
        { 0.000982, 5.024 }, { 0.0506, 7.378 }, { 0.216, 9.348 }, { 0.484, 11.143 }
    };
    double n = (double)freedom, variance = 2 / (9 * n);

    if (freedom <= WEIR_COUNT_OF(few))
        return few[freedom - 1];
    return (struct quantiles){ n * pow(1 - variance - 1.96 * sqrt(variance), 3),
                               n * pow(1 - variance + 1.96 * sqrt(variance), 3) };
}

double variation_cov(double count, double sum, double squares)
{
    return 100 * sqrt(fmax(count * squares - sum * sum, 0)) / sum;
}

/* The standard error of the CoV. */
static double jackknife(const visit_list *visits, const struct visit *all, double cov)
{
    double jobs = (double)visits->count, mean = 0, spread = 0;

    WEIR_EACH (v, visits) {
        double change = variation_cov((double)(all->runs - v->runs), all->sum - v->sum,
                                      all->squares - v->squares) -
                        cov;

        mean += change / jobs;
        spread += change * change / jobs;
    }
    return sqrt((jobs - 1) * fmax(spread - mean * mean, 0));
}

struct variation variation_of(const visit_list *visits)
{
    struct visit all = { 0 };
    double between = 0; /* the squares, if each run had its job's mean */

    WEIR_EACH (v, visits) {
        all.runs += v->runs;
        all.sum += v->sum;
        all.squares += v->squares;
        between += v->sum * v->sum / (double)v->runs;
    }
    double runs = (double)all.runs, cov = variation_cov(runs, all.sum, all.squares);

    if (visits->count < 2 || cov == 0)
        return (struct variation){ all.sum / runs, cov, NAN, NAN };
    struct quantiles q = quantiles_of(visits->count - 1);
    double width = robust_student(visits->count - 1) * jackknife(visits, &all, cov) / cov;
    double of_jobs = pow(variation_cov(runs, all.sum, between), 2);
    double within = fmax(cov * cov - of_jobs, 0), scaled = of_jobs * (double)visits->count;

    return (struct variation){ all.sum / runs, cov,
                               fmin(cov * exp(-width), sqrt(within + scaled / q.chi_high)),
                               fmax(cov * exp(fmin(width, 2)), sqrt(within + scaled / q.chi_low)) };
}
