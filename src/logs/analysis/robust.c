#include "logs/analysis/robust.h"

#include <math.h>

#include "common/memory.h"

double robust_median(double *values, int64_t count)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof(*values), weir_compare_doubles);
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

double robust_student(int64_t freedom)
{
    static const double few[] = { 12.706, 4.303, 3.182, 2.776 };
    double n = (double)freedom;

    return freedom <= WEIR_COUNT_OF(few) ? few[freedom - 1] : 1.96 + 2.372 / n + 3.2 / (n * n);
}
