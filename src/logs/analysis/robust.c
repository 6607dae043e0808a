#include "logs/analysis/robust.h"

#include <math.h>

#include "common/memory.h"

static int by_value(const void *a, const void *b)
{
    return weir_order(*(const double *)a, *(const double *)b);
}

double robust_median(double *values, int64_t count)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof(*values), by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct robust_spread robust_spread(double *values, int64_t count)
{
    double median = robust_median(values, count);

    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    return (struct robust_spread){ median, 1.4826 * robust_median(values, count) };
}

double robust_wary_deviation(double *values, int64_t count)
{
    return robust_spread(values, count).deviation * (1 + 4 / (double)count);
}
