#include "pool/engine/histogram.h"

int64_t histogram_quantile_ns(const struct histogram *histogram, double share)
{
    double left = share * (double)histogram->count;

    for (int64_t bin = 0; bin < HISTOGRAM_BINS && histogram->count > 0; bin++) {
        double here = (double)histogram->bins[bin];

        if (here > 0 && here >= left) {
            int64_t shift = bin >> HISTOGRAM_STEP_BITS ? (bin >> HISTOGRAM_STEP_BITS) - 1 : 0;
            int64_t low_ns = (bin - (shift << HISTOGRAM_STEP_BITS)) << shift;

            return low_ns + (int64_t)(left / here * (double)((INT64_C(1) << shift) - 1));
        }
        left -= here;
    }
    return 0;
}
