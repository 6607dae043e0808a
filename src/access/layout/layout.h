/* Layouts: sequences of bytes, kept as a tree of loops whose size follows the description and
 * not the number of extents.
 *
 * An offset is a place in the file or buffer. A position is an index into the sequence.
 * An extent is a stretch of consecutive offsets.
 *
 * Constructors consume the references that they are given and pass NULL on, so that a tree can be
 * built in one expression. NULL comes with errno: ENOMEM, EOVERFLOW or ELOOP (nested too deeply).
 */
#ifndef WEIR_ACCESS_LAYOUT_LAYOUT_H
#define WEIR_ACCESS_LAYOUT_LAYOUT_H

#include <stdatomic.h>
#include <stdbool.h>

#include <weir/access.h>

/* Offsets and sizes stay below this, so that sums and differences of two cannot overflow. */
#define LAYOUT_LIMIT (INT64_C(1) << 62)

enum {
    LAYOUT_MAX_DEPTH = 256
};

enum layout_kind {
    LAYOUT_BLOCK, /* the bytes from low to high */
    LAYOUT_LOOP,  /* `count` times `body`, at shift, shift + stride, ... */
    LAYOUT_LIST,  /* `count` entries */
};

struct layout_entry {
    int64_t offset;
    int64_t position; /* of its first byte */
};

struct layout_branch {
    struct weir_layout *body; /* NULL: the entry is one extent */
    int64_t extents_before;
};

struct weir_layout {
    enum layout_kind kind;
    int depth;
    atomic_long references;

    int64_t size;
    int64_t low, high; /* the lowest offset, and one past the highest */
    int64_t extents;
    int64_t last_extent; /* the offset of the last extent */
    int64_t runs;        /* of selection_walk */
    int64_t grain;       /* all offsets and sizes, or-ed: tells their alignment */
    /* If ordered, between one extent and the next; 0 and LAYOUT_LIMIT if there is only one. */
    int64_t widest_gap, narrowest_gap;
    bool ordered; /* every byte lies above the one before */
    bool rising;  /* no extent starts below the one before; they may overlap */

    int64_t count;
    int64_t shift, stride;
    struct weir_layout *body;
    struct layout_entry *entries;   /* count + 1, so that every entry has an end */
    struct layout_branch *branches; /* NULL if every entry is one extent */
};

/* All bytes from offset 0 on. Not counted: pass it to no constructor. */
extern const struct weir_layout layout_stream;

struct weir_layout *layout_block(int64_t offset, int64_t size);
struct weir_layout *layout_loop(int64_t count, int64_t stride, struct weir_layout *body);
struct weir_layout *layout_shift(int64_t distance, struct weir_layout *body);
struct weir_layout *layout_retain(struct weir_layout *layout);

/* A loop in the caller's storage that borrows `body`, which is not empty. False on overflow. */
bool layout_loop_init(struct weir_layout *loop, int64_t count, int64_t stride, int64_t shift,
                      struct weir_layout *body);

/* Collects the entries of a list. Start from { 0 }; a failure shows in layout_list_finish. */
struct layout_list {
    struct layout_entry *entries;
    struct layout_branch *branches;
    int64_t count, capacity, size;
    int error;
};

void layout_list_add_extent(struct layout_list *list, int64_t offset, int64_t size);
void layout_list_add(struct layout_list *list, int64_t offset, struct weir_layout *body);

/* Entries that turn out to be regular become loops. */
struct weir_layout *layout_list_finish(struct layout_list *list);

/* For the constructors. */
struct weir_layout *layout_publish(const struct weir_layout *draft);

static inline bool layout_in_range(int64_t value)
{
    return value > -LAYOUT_LIMIT && value < LAYOUT_LIMIT;
}

static inline int64_t layout_entry_size(const struct layout_entry *entry)
{
    return entry[1].position - entry[0].position;
}

static inline struct weir_layout *layout_entry_body(const struct weir_layout *list, int64_t index)
{
    return list->branches ? list->branches[index].body : NULL;
}

#endif
