/* Sets of fragments, as rising extents. */
#ifndef WEIR_MEM_BASE_EXTENTS_H
#define WEIR_MEM_BASE_EXTENTS_H

#include <weir/error.h>

#include "mem/base/facts.h"

/* `index` is no lower than any before it. */
void extents_add(extent_list *extents, uint32_t index);

#define EXTENTS_EACH(index, extents)                                                               \
    WEIR_EACH (each_extent, extents)                                                               \
        for (uint32_t(index) = each_extent->first;                                                 \
             (index) < each_extent->first + each_extent->count; (index)++)

/* The error for fragments that cannot be had, which names their bytes in a file of `size`. */
int extents_fail_lost(const extent_list *lost, int64_t size, const char *path, const char *action,
                      struct weir_error *err);

#endif
