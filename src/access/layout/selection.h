/* Finding one's way in a layout. Nothing here keeps state: each call descends from the root. */
#ifndef WEIR_ACCESS_LAYOUT_SELECTION_H
#define WEIR_ACCESS_LAYOUT_SELECTION_H

#include "access/layout/layout.h"

/* `size` bytes of a layout from position `first` on, with `origin` added to every offset.
 * In memory the offsets are then addresses. Positions in calls count from `first`. */
struct selection {
    const struct weir_layout *layout;
    int64_t origin;
    int64_t first;
    int64_t size;
};

static inline struct selection selection_contiguous(int64_t offset, int64_t size)
{
    return (struct selection){ &layout_stream, offset, 0, size };
}

static inline struct selection selection_whole(const struct weir_layout *layout, int64_t origin)
{
    return (struct selection){ layout, origin, 0, layout->size };
}

/* A part, expressed in the smallest subtree that holds it. One extent is always a LAYOUT_BLOCK. */
struct selection selection_slice(const struct selection *selection, int64_t position, int64_t size);

static inline bool selection_is_block(const struct selection *selection)
{
    return selection->layout->kind == LAYOUT_BLOCK;
}

/* Only if selection_is_block. */
static inline int64_t selection_block_offset(const struct selection *selection)
{
    return selection->origin + selection->layout->low + selection->first;
}

int64_t selection_offset(const struct selection *selection, int64_t position);

/* The position of the first byte at or above `offset`, or the size if there is none. */
int64_t selection_position(const struct selection *selection, int64_t offset);

/* What the choice of a method rests on. */
struct pattern {
    int64_t size, extents;
    int64_t low, high; /* exact if ordered; otherwise they may be wider */
    bool ordered;
};

static inline int64_t pattern_span(const struct pattern *pattern)
{
    return pattern->high - pattern->low;
}

/* The selection is not empty. */
struct pattern selection_pattern(const struct selection *selection);

/* Likewise. About how many runs selection_walk visits. */
int64_t selection_runs(const struct selection *selection);

/* See struct weir_layout. */
static inline int64_t selection_grain(const struct selection *selection)
{
    return selection->layout->grain | selection->origin | selection->first | selection->size;
}

/* `count` extents of one size at offset, offset + stride, ... */
struct run {
    int64_t offset, size, count, stride;
};

/* Visits the runs in order until the visitor returns something other than 0, and returns that. */
typedef int run_visitor(void *context, const struct run *run);
int selection_walk(const struct selection *selection, run_visitor *visit, void *context);

/* The index of the list's entry that holds `position`. */
int64_t layout_entry_at(const struct weir_layout *list, int64_t position);

#endif
