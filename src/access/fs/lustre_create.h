/* Gives a new Lustre file its striping. */
#ifndef WEIR_ACCESS_FS_LUSTRE_CREATE_H
#define WEIR_ACCESS_FS_LUSTRE_CREATE_H

#include <stdbool.h>
#include <stdint.h>

/* 0 leaves a size or count to the folder. A count of -1 is every OST, a first OST of -1 any. */
struct stripe_wish {
    int64_t stripe_bytes, stripe_count, first_ost;
    bool overstripes; /* an OST may get several of the stripes */
    /* That share the file. If no count or first OST is named above, and no layout by its folder or
     * the site, it gets the striping of plan_striping. 0: it does not. */
    int nodes;
};

/* open(2), but a new file on Lustre gets `wish`, which may be NULL. A size is rounded up to what
 * Lustre takes. What it refuses is left to the default. Returns a descriptor or a
 * negative errno. */
int lustre_open(const char *path, int flags, unsigned mode, const struct stripe_wish *wish);

#endif
