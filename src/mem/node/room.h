/* Keeping a node within its budget. */
#ifndef WEIR_MEM_NODE_ROOM_H
#define WEIR_MEM_NODE_ROOM_H

#include "mem/node/node.h"

/* What it costs to take a record's slot, from the least to the most. */
enum evict_cost {
    EVICT_FREE,  /* the file system has the same bytes, or nobody can use them */
    EVICT_SPILL, /* a write to the backing file */
    EVICT_NEVER
};

/* Sees to it that a locked record of `file` has a slot with pages for `length` bytes, and keeps
 * what it had. It evicts at a cost of at most `most`. -ENOSPC if that does not do. */
int room_take(struct node *node, const struct record *file, struct record *record, int64_t length,
              enum evict_cost most, char **bytes, struct weir_error *err);

/* Removes a locked fragment or parity. */
void room_drop(struct node *node, struct record *record);

/* Frees only its slot. */
void room_vacate(struct node *node, struct record *record);

#endif
