/* How many stripes a shared file should have: one for each GiB, up to a modest number, is a common
 * rule of thumb. */
#ifndef WEIR_LOGS_ANALYSIS_STRIPES_H
#define WEIR_LOGS_ANALYSIS_STRIPES_H

#include <stdbool.h>

#include "common/units.h"

#define STRIPES_BYTES_EACH GIB

enum {
    STRIPES_MOST_WANTED = 16
};

static inline int64_t stripes_wanted(int64_t size_bytes, int64_t ranks)
{
    return min64(min64(size_bytes / STRIPES_BYTES_EACH, STRIPES_MOST_WANTED), ranks);
}

static inline bool stripes_are_too_few(int64_t stripes, int64_t wanted)
{
    return stripes >= 1 && stripes <= wanted / 2;
}

#endif
