/* Copying between selections in memory and packed bytes. */
#ifndef WEIR_ACCESS_LAYOUT_PACK_H
#define WEIR_ACCESS_LAYOUT_PACK_H

#include "access/layout/copy.h"
#include "access/layout/selection.h"

enum pack_way {
    PACK,
    UNPACK
};

void selection_pack(const struct selection *selection, char *packed, enum pack_way way);

static inline void grid_pack(struct copy_grid spread, struct copy_grid packed, int64_t size,
                             int64_t outer, int64_t inner, enum pack_way way)
{
    copy_kernels_fastest()->grid(way == PACK ? packed : spread, way == PACK ? spread : packed, size,
                                 outer, inner);
}

#endif
