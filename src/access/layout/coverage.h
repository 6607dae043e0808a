/* Which bytes of a chunk some rank wrote. Counting would not do: overlaps can hide holes. */
#ifndef WEIR_ACCESS_LAYOUT_COVERAGE_H
#define WEIR_ACCESS_LAYOUT_COVERAGE_H

#include "access/layout/packed_extents.h"

/* One bit for each unit, which is a power of two that divides every offset and size. */
struct coverage {
    uint64_t *words;
    int unit_log2;
    int64_t units;
};

/* For `grain`, see struct weir_layout. */
int coverage_unit_log2(int64_t grain);
int64_t coverage_storage_bytes(int64_t chunk_bytes, int unit_log2);

void coverage_clear(struct coverage *coverage, int64_t chunk_bytes);

/* A run_visitor. */
int coverage_mark(void *coverage, const struct run *run);

void coverage_mark_packed(struct coverage *coverage, const struct packed_extents *packed);

/* The first covered stretch from offset `from` on, across holes of up to `hole_bytes`. Its size is
 * 0 if there is none. */
struct weir_piece coverage_next(const struct coverage *coverage, int64_t from, int64_t hole_bytes);

#endif
