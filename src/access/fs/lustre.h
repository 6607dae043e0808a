/* Lustre's striping, through plain system calls. */
#ifndef WEIR_ACCESS_FS_LUSTRE_H
#define WEIR_ACCESS_FS_LUSTRE_H

#include <stddef.h>
#include <stdint.h>

enum {
    STRIPING_MAX_COMPONENTS = 16
};

/* A progressive file stripes each range of offsets in its own way; a plain one has one range. */
struct striping {
    int count; /* 0: not striped, or not known */
    struct stripe_component {
        int64_t end; /* it starts where the one before ends; the last has no end */
        int64_t stripe_bytes;
        int64_t stripe_count; /* 0: not settled yet */
    } components[STRIPING_MAX_COMPONENTS];
};

/* Reads the value of the attribute lustre.lov. Returns 0, or -EINVAL with a count of 0. */
int lustre_decode(const unsigned char *value, size_t size, struct striping *striping);

void lustre_get_striping(int fd, struct striping *striping);

/* 0 leaves a size or count to the default. A count of -1 is every OST, a first OST of -1 any. */
struct stripe_wish {
    int64_t stripe_bytes, stripe_count, first_ost;
};

/* open(2), but a new file on Lustre gets `wish`, which may be NULL. A size is rounded up to what
 * Lustre takes. A wish that it refuses gives the default striping. Returns a descriptor or a
 * negative errno. */
int lustre_open(const char *path, int flags, unsigned mode, const struct stripe_wish *wish);

#endif
