/* What Weir needs to know of nbdkit's releases. */
#ifndef WEIR_POOL_NBDKIT_H
#define WEIR_POOL_NBDKIT_H

#include <fnmatch.h>
#include <stdbool.h>

#define OLDEST_NBDKIT "1.32"
#define MENDED_NBDKIT "1.34"

/* These releases abort when a client goes away with several requests under way, so one tenant's
 * Ctrl-C would cut off all. nbdkit's commit 9d82aa4f fixes it, and names --threads=1 as the remedy.
 * `banner` is what --version prints. */
static inline bool nbdkit_is_fragile(const char *banner)
{
    return fnmatch("nbdkit 1.@(32.[45]|33.[3-9])[!0-9]*", banner, FNM_EXTMATCH) == 0;
}

#endif
