#include "logs/analysis/grain.h"

#include <math.h>

#define BOTH(pair) ((pair)[0] + (pair)[1])

const char *grain_sign(const struct file_group *g)
{
    int64_t bytes = BOTH(g->bytes), posix_bytes = BOTH(g->posix_bytes);

    if (bytes == 0)
        return NULL;
    if (grain_is_fine(bytes, BOTH(g->independent_calls) + BOTH(g->collective_calls)))
        return "small calls";
    if (grain_is_fine(posix_bytes, BOTH(g->posix_calls)))
        return "calls split into small pieces";
    if (posix_bytes > bytes + bytes / 2)
        return "gaps read or rewritten";
    return g->views > 0 && g->seconds > 2 * g->posix_seconds ? "datatypes and exchange" : NULL;
}

double grain_lost_seconds(const struct file_group *g)
{
    double effort = (double)BOTH(g->posix_bytes) + (double)BOTH(g->posix_calls) * GRAIN_CALL_BYTES;
    double useful_share = fmin((double)BOTH(g->bytes) / effort, 1);

    return grain_sign(g) ? g->seconds - fmin(g->posix_seconds, g->seconds) * useful_share : 0;
}
