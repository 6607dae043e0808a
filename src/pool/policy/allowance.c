#include "pool/policy/allowance.h"

#include <math.h>

#include "pool/policy/measures.h"

#define HORIZON_S 10.0
/* The balance can swing by its whole range within a run, so it aims a little lower. */
#define AIMED_SHARE (0.92 * ALLOWED_LATE_SHARE)
#define LEAST_UNIT 10.0 /* late requests; with fewer, chance would steer */

void allowance_update(struct allowance *allowance, const struct observation *row)
{
    double requests = (double)row->tally.requests, rate = requests / window_s(row);
    double weight = allowance->requests_per_s > 0 ? fmin(window_s(row) / HORIZON_S, 1) : 1;

    allowance->requests_per_s += weight * (rate - allowance->requests_per_s);

    double unit = fmax(ALLOWED_LATE_SHARE * allowance->requests_per_s * HORIZON_S, LEAST_UNIT);
    double gain = (AIMED_SHARE * requests - (double)row->tally.violations) / unit;

    allowance->balance = fmax(fmin(allowance->balance + gain, 1), -1);
}
