#include "access/layout/selection.h"

#include "access/layout/child.h"
#include "common/units.h"

int64_t layout_entry_at(const struct weir_layout *list, int64_t position)
{
    int64_t low = 0, high = list->count;

    while (high - low > 1) {
        int64_t middle = (low + high) / 2;

        if (list->entries[middle].position <= position)
            low = middle;
        else
            high = middle;
    }
    return low;
}

struct selection selection_slice(const struct selection *selection, int64_t position, int64_t size)
{
    struct selection slice = { selection->layout, selection->origin, selection->first + position,
                               size };

    while (size > 0 && !selection_is_block(&slice)) {
        struct child child = child_at(slice.layout, child_index(slice.layout, slice.first));

        if (slice.first + size > child.position + child.size)
            break;
        slice.layout = child.layout;
        slice.origin += child.origin;
        slice.first -= child.position;
    }
    return slice;
}

struct place {
    int64_t offset, extent;
};

static struct place locate(const struct selection *selection, int64_t position)
{
    const struct weir_layout *layout = selection->layout;
    struct place place = { selection->origin, 0 };

    for (position += selection->first; layout->kind != LAYOUT_BLOCK;) {
        struct child child = child_at(layout, child_index(layout, position));

        place.offset += child.origin;
        place.extent += child.extents_before;
        position -= child.position;
        layout = child.layout;
    }
    place.offset += layout->low + position;
    return place;
}

int64_t selection_offset(const struct selection *selection, int64_t position)
{
    return locate(selection, position).offset;
}

struct pattern selection_pattern(const struct selection *selection)
{
    const struct weir_layout *layout = selection->layout;

    if (selection_is_block(selection)) {
        int64_t low = selection_block_offset(selection);

        return (struct pattern){ selection->size, 1, low, low + selection->size, true };
    }
    struct place first = locate(selection, 0), last = locate(selection, selection->size - 1);

    return (struct pattern){
        .size = selection->size,
        .extents = last.extent - first.extent + 1,
        .low = layout->ordered ? first.offset : selection->origin + layout->low,
        .high = layout->ordered ? last.offset + 1 : selection->origin + layout->high,
        .ordered = layout->ordered,
    };
}

int64_t selection_runs(const struct selection *selection)
{
    const struct weir_layout *layout = selection->layout;

    return 1 +
           (int64_t)((double)(layout->runs - 1) * (double)selection->size / (double)layout->size);
}

static bool reaches(const struct weir_layout *parent, int64_t index, int64_t offset)
{
    struct child child = child_at(parent, index);

    return child_high(&child) > offset;
}

/* The first child from `index` on with a byte at or above `offset`, or the count. */
static int64_t first_reaching(const struct weir_layout *parent, int64_t index, int64_t offset)
{
    int64_t end = parent->count;

    if (parent->kind == LAYOUT_LIST && !parent->ordered) {
        while (index < end && !reaches(parent, index, offset))
            index++;
        return index;
    }
    if (index == end || reaches(parent, index, offset))
        return index;
    while (end - index > 1) {
        int64_t middle = index + (end - index) / 2;

        if (reaches(parent, middle, offset))
            end = middle;
        else
            index = middle;
    }
    return end;
}

/* The first position from `from` on whose byte is at or above `offset`; at least the size if none.
 */
static int64_t search(const struct weir_layout *layout, int64_t from, int64_t offset)
{
    if (layout->kind == LAYOUT_BLOCK)
        return max64(from, offset - layout->low);
    for (int64_t index = child_index(layout, from);; index++) {
        index = first_reaching(layout, index, offset);
        if (index == layout->count)
            return layout->size;
        struct child child = child_at(layout, index);
        int64_t found =
            search(child.layout, max64(from - child.position, 0), offset - child.origin);

        if (found < child.size)
            return child.position + found;
    }
}

int64_t selection_position(const struct selection *selection, int64_t offset)
{
    if (selection->size == 0)
        return 0;
    int64_t found = search(selection->layout, selection->first, offset - selection->origin);

    return min64(found - selection->first, selection->size);
}

static int walk(const struct weir_layout *layout, int64_t origin, int64_t position, int64_t size,
                run_visitor *visit, void *context)
{
    if (layout->kind == LAYOUT_BLOCK)
        return visit(context, &(struct run){ origin + layout->low + position, size, 1, 0 });

    bool strided = layout->kind == LAYOUT_LOOP && layout->body->kind == LAYOUT_BLOCK;
    int64_t end = position + size;
    int rc = 0;

    for (int64_t index = child_index(layout, position); position < end && rc == 0;) {
        struct child child = child_at(layout, index);
        int64_t skip = position - child.position, part = min64(child.size - skip, end - position);
        int64_t count = strided && part == child.size ? (end - position) / part : 1;

        if (child.layout->kind == LAYOUT_BLOCK)
            rc = visit(context, &(struct run){ origin + child.origin + child.layout->low + skip,
                                               part, count, count > 1 ? layout->stride : 0 });
        else
            rc = walk(child.layout, origin + child.origin, skip, part, visit, context);
        position += count * part;
        index += count;
    }
    return rc;
}

int selection_walk(const struct selection *selection, run_visitor *visit, void *context)
{
    if (selection->size == 0)
        return 0;
    return walk(selection->layout, selection->origin, selection->first, selection->size, visit,
                context);
}
