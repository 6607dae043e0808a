/* Copying from one selection in memory to another. */
#ifndef WEIR_ACCESS_LAYOUT_REPACK_H
#define WEIR_ACCESS_LAYOUT_REPACK_H

#include "access/layout/selection.h"

/* Where the bytes should end up. */
enum repack_aim {
    INTO_CACHE,
    PAST_CACHE /* they are part of more than the cache could hold */
};

/* For the copies that put a request of this size in its final place. */
static inline enum repack_aim repack_aim_for(int64_t request_bytes)
{
    enum {
        CACHE_SHARE_BYTES = 4 << 20
    };

    return request_bytes >= CACHE_SHARE_BYTES ? PAST_CACHE : INTO_CACHE;
}

/* Both have the same size, and they do not overlap. */
void selection_repack(const struct selection *to, const struct selection *from,
                      enum repack_aim aim);

#endif
