/* The entropy is Renyi's of order 2, from the chance that two requests share a bin. Unlike
 * Shannon's, that chance can be counted as requests come, and a small sample does not bias it.
 * Blocks are hashed into the bins, so that a hot one shows in a volume of any size. */
#include "pool/engine/spread.h"

#include <math.h>

#include "common/hash.h"
#include "common/units.h"

enum {
    LEAST_REQUESTS = 64
};

void spread_add(struct spread *spread, int64_t block)
{
    uint16_t *bin = &spread->latest[spread->requests % SPREAD_REQUESTS];

    if (spread->requests++ >= SPREAD_REQUESTS)
        spread->pairs -= --spread->counts[*bin];
    *bin = weir_mix(block) % SPREAD_BINS;
    spread->pairs += spread->counts[*bin]++;
}

double spread_entropy(const struct spread *spread)
{
    double count = (double)min64(spread->requests, SPREAD_REQUESTS);

    if (count < LEAST_REQUESTS || spread->pairs == 0)
        return 1;
    return fmin(1, log(count * (count - 1) / 2 / (double)spread->pairs) / log(SPREAD_BINS));
}
