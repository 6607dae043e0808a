#include "logs/analysis/grain.h"

#include <math.h>

#define BOTH(pair) ((pair)[0] + (pair)[1])

enum {
    GATHERED = 4
};

const char *grain_sign(const struct file_group *g)
{
    int64_t bytes = BOTH(g->bytes), posix_bytes = BOTH(g->posix_bytes);
    int64_t independent = BOTH(g->independent_calls);

    if (bytes == 0)
        return NULL;
    /* Only an MPI-IO that buffers, as weir run does, makes far fewer calls than it is given. */
    if (independent > BOTH(g->collective_calls) && BOTH(g->posix_calls) < independent / GATHERED)
        return NULL;
    if (grain_is_fine(bytes, independent + BOTH(g->collective_calls)))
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
