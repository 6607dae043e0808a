/* How widely a volume's latest requests are spread over its addresses. */
#ifndef WEIR_POOL_SPREAD_H
#define WEIR_POOL_SPREAD_H

#include <stdint.h>

enum {
    SPREAD_BINS = 1 << 10,
    SPREAD_REQUESTS = 4 * SPREAD_BINS /* that it remembers */
};

/* Start from { 0 }. */
struct spread {
    int64_t requests;
    int64_t pairs; /* of remembered requests that share a bin */
    uint16_t counts[SPREAD_BINS], latest[SPREAD_REQUESTS];
};

/* `block` is the request's first. */
void spread_add(struct spread *spread, int64_t block);

/* 0 if all start at one block, 0.6 to 0.8 for YCSB's Zipfian keys, and 1 if none is favoured or
 * there are too few to tell. */
double spread_entropy(const struct spread *spread);

#endif
