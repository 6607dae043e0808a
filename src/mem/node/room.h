/* Keeping a node within its budget. */
#ifndef WEIR_MEM_NODE_ROOM_H
#define WEIR_MEM_NODE_ROOM_H

#include "mem/node/node.h"

/* What it costs to take a record's slot, from the least to the most. */
enum evict_cost {
    EVICT_FREE,   /* the file system has the same bytes, or nobody can use them */
    EVICT_SPILL,  /* a write to the staging file */
    EVICT_PARITY, /* a file that is being written back loses its protection */
    EVICT_TOO_HIGH
};

/* Gives a locked record a slot with any content, at a cost of at most `most`. -ENOSPC if none. */
int room_take(struct node *node, struct record *record, enum evict_cost most, char **bytes,
              struct weir_error *err);

/* The bytes of a record that has a slot. */
int room_bytes(struct node *node, const struct record *record, char **bytes,
               struct weir_error *err);

/* Of a locked fragment: finishes its checksum, and seals it. */
void room_sum(struct record *fragment, const char *bytes);

/* Removes a locked fragment or parity. */
void room_drop(struct node *node, struct record *record);

/* Frees only its slot. */
void room_vacate(struct node *node, struct record *record);

static inline bool fragment_is_dirty(const struct record *fragment, const struct record *file)
{
    return fragment->fragment.round > file->file.head.flushed_round;
}

#endif
