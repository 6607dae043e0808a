/* Copy kernels. They touch exactly the bytes named, since other writers may own the gaps. */
#ifndef WEIR_ACCESS_LAYOUT_COPY_H
#define WEIR_ACCESS_LAYOUT_COPY_H

#include "access/layout/layout.h"

/* Where the blocks of a two-level loop lie on one side of a copy. */
struct copy_grid {
    char *start;
    int64_t outer_stride, inner_stride;
};

/* Smaller blocks hold too few whole cache lines to be worth streaming. */
enum {
    COPY_STREAMED_BYTES = 512
};

/* outer x inner blocks of `size` bytes. */
typedef void copy_grid_kernel(struct copy_grid to, struct copy_grid from, int64_t size,
                              int64_t outer, int64_t inner);

struct copy_kernels {
    const char *name;
    void (*block)(char *to, const char *from, int64_t size);
    copy_grid_kernel *grid;
    /* Stores past the cache, and so never reads what it overwrites. End with copy_fence. */
    copy_grid_kernel *stream;
    /* `count` list entries, each one extent at base + offset, to or from packed bytes. */
    void (*gather)(char *packed, intptr_t base, const struct layout_entry *entries, int64_t count);
    void (*scatter)(intptr_t base, const char *packed, const struct layout_entry *entries,
                    int64_t count);
};

/* The sets that this processor can run, the portable one first, then NULL. */
const struct copy_kernels *const *copy_kernels_available(void);

/* The set that won a race of some microseconds, held once in each process. */
const struct copy_kernels *copy_kernels_fastest(void);

/* Orders streamed stores before all later ones. */
static inline void copy_fence(void)
{
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

#endif
