/* Copying from one selection in memory to another. */
#ifndef WEIR_ACCESS_LAYOUT_REPACK_H
#define WEIR_ACCESS_LAYOUT_REPACK_H

#include "access/layout/selection.h"

/* Where the bytes should end up. */
enum repack_aim {
    INTO_CACHE,
    PAST_CACHE /* they are part of more than the cache could hold */
};

/* Both have the same size, and they do not overlap. */
void selection_repack(const struct selection *to, const struct selection *from,
                      enum repack_aim aim);

#endif
