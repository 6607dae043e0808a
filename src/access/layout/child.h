/* One step down a layout's tree: an iteration of a loop, or an entry of a list. */
#ifndef WEIR_ACCESS_LAYOUT_CHILD_H
#define WEIR_ACCESS_LAYOUT_CHILD_H

#include "access/layout/selection.h"

/* An entry that is one extent has layout_stream for its layout. */
struct child {
    const struct weir_layout *layout;
    int64_t origin, position, size, extents_before;
};

static inline struct child child_at(const struct weir_layout *parent, int64_t index)
{
    if (parent->kind == LAYOUT_LOOP) {
        const struct weir_layout *body = parent->body;

        return (struct child){ body, parent->shift + index * parent->stride, index * body->size,
                               body->size, index * body->extents };
    }
    const struct layout_entry *entry = &parent->entries[index];
    const struct weir_layout *body = layout_entry_body(parent, index);

    return (struct child){ body ? body : &layout_stream, entry->offset, entry->position,
                           layout_entry_size(entry),
                           parent->branches ? parent->branches[index].extents_before : index };
}

static inline int64_t child_index(const struct weir_layout *parent, int64_t position)
{
    return parent->kind == LAYOUT_LOOP ? position / parent->body->size
                                       : layout_entry_at(parent, position);
}

/* One past its highest offset in the parent. */
static inline int64_t child_high(const struct child *child)
{
    return child->origin + (child->layout == &layout_stream ? child->size : child->layout->high);
}

#endif
