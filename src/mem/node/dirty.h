/* Which bytes of a locked fragment were written: a few ranges in its record, or else a bitmap in a
 * slot of its own. Only the ranges outlive the node's jobs. The one around a bitmap then takes in
 * its gaps too, which hold what PATH did. */
#ifndef WEIR_MEM_NODE_DIRTY_H
#define WEIR_MEM_NODE_DIRTY_H

#include "access/layout/coverage.h"
#include "mem/node/node.h"

static inline bool fragment_is_dirty(const struct record *fragment, const struct record *file)
{
    return fragment->fragment.round > file->file.head.flushed_round;
}

/* NULL if it has none. */
static inline struct record *dirty_bitmap_of(const struct node *node, const struct record *fragment)
{
    return table_at(&node->table, fragment->first_child);
}

/* Notes a write from low to high, if ranges can hold that. Call it before the fragment is dirty. */
bool dirty_add_range(struct node *node, const struct record *file, struct record *fragment,
                     struct range range, bool dense);

/* Otherwise this does, given a bitmap with room. The caller then marks the bytes in `coverage`. */
void dirty_use_bitmap(const struct record *file, struct record *fragment, struct record *bitmap,
                      struct range range, struct coverage *coverage);

/* Goes back to ranges, if few enough hold the same. */
void dirty_compact(struct node *node, struct record *fragment);

void dirty_clear(struct node *node, struct record *fragment);

/* Fills in `low`, `high` and `sparse`. */
void dirty_describe(const struct record *fragment, struct holding *holding);

/* Into BITMAP_BYTES. */
int dirty_read(struct node *node, const struct record *fragment, uint64_t *words,
               struct weir_error *err);

#endif
