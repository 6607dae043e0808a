/* A target for the 99th percentile lets one request in a hundred be late. What a volume has not
 * used of that lately is what it can afford to spend on guests. */
#ifndef WEIR_POOL_ALLOWANCE_H
#define WEIR_POOL_ALLOWANCE_H

#include "pool/engine/steering.h"

#define ALLOWED_LATE_SHARE 0.01

/* Start from { 0 }. */
struct allowance {
    double requests_per_s;
    double balance; /* from -1 to 1, in units of what ten seconds' requests allow */
};

void allowance_update(struct allowance *allowance, const struct observation *row);

#endif
