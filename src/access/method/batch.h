/* Cuts a selection of a file into batches of page-aligned ranges, for direct I/O. */
#ifndef WEIR_ACCESS_METHOD_BATCH_H
#define WEIR_ACCESS_METHOD_BATCH_H

#include "access/method/ring.h"
#include "common/units.h"

/* The ranges of a batch hold at most this much together. */
#define BATCH_BYTES (8 * MIB)

/* Whole pages, and the positions of the selection that lie in them. */
struct page_range {
    int64_t low, high;
    int64_t position, size;
    bool partial; /* it also holds bytes that are not selected */
};

struct batch {
    struct page_range ranges[RING_DEPTH];
    int count;
    int64_t low, high; /* of all ranges */
    int64_t end;       /* the position at which the next batch starts */
};

/* Takes as much as fits from `position` on. For a write no two ranges share a page, and pages
 * that one extent covers wholly are kept apart from partial ones, so that they need not be read. */
void batch_fill(struct batch *batch, const struct transfer *transfer, int64_t position,
                int64_t page_bytes);

#endif
