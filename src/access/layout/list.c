/* Lists, and the recovery of loops from lists that merely spell them out. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "access/layout/layout.h"
#include "common/units.h"

enum {
    SPLICE_DEPTH = 32
};

static bool reserve(struct layout_list *list, bool with_branches)
{
    int64_t capacity = list->count + 2 > list->capacity ? 2 * list->capacity + 16 : list->capacity;

    if (capacity > list->capacity) {
        struct layout_entry *entries = reallocarray(list->entries, capacity, sizeof(*entries));
        if (!entries)
            return false;
        list->entries = entries;
    }
    if (list->branches ? capacity > list->capacity : with_branches) {
        struct layout_branch *branches = reallocarray(list->branches, capacity, sizeof(*branches));
        if (!branches)
            return false;
        if (!list->branches)
            memset(branches, 0, list->count * sizeof(*branches));
        list->branches = branches;
    }
    list->capacity = capacity;
    return true;
}

static bool fits(struct layout_list *list, int64_t offset, int64_t low, int64_t high, int64_t size)
{
    if (!layout_in_range(offset) || !layout_in_range(size) || !layout_in_range(offset + low) ||
        !layout_in_range(offset + high) || !layout_in_range(list->size + size))
        list->error = EOVERFLOW;
    return !list->error;
}

static bool append(struct layout_list *list, int64_t offset, int64_t size, struct weir_layout *body)
{
    if (!reserve(list, body != NULL)) {
        list->error = ENOMEM;
        return false;
    }
    if (list->branches)
        list->branches[list->count].body = body;
    list->entries[list->count++] = (struct layout_entry){ offset, list->size };
    list->size += size;
    return true;
}

static struct weir_layout *body_at(const struct layout_list *list, int64_t index)
{
    return list->branches ? list->branches[index].body : NULL;
}

void layout_list_add_extent(struct layout_list *list, int64_t offset, int64_t size)
{
    if (size == 0 || !fits(list, offset, 0, size, size))
        return;
    if (list->count > 0 && !body_at(list, list->count - 1)) {
        const struct layout_entry *last = &list->entries[list->count - 1];

        if (last->offset + (list->size - last->position) == offset) {
            list->size += size;
            return;
        }
    }
    append(list, offset, size, NULL);
}

/* A list that was built up by wrapping, one entry at a time, would be as deep as it is long. */
static void take_entries(struct layout_list *list, int64_t offset, const struct weir_layout *inner)
{
    for (int64_t i = 0; i < inner->count; i++) {
        const struct layout_entry *entry = &inner->entries[i];
        struct weir_layout *body = layout_entry_body(inner, i);

        if (body)
            layout_list_add(list, offset + entry->offset, layout_retain(body));
        else
            layout_list_add_extent(list, offset + entry->offset, layout_entry_size(entry));
    }
}

void layout_list_add(struct layout_list *list, int64_t offset, struct weir_layout *body)
{
    if (!body) {
        list->error = errno;
    } else if (body->size > 0 && fits(list, offset, body->low, body->high, body->size)) {
        if (body->kind == LAYOUT_BLOCK)
            layout_list_add_extent(list, offset + body->low, body->size);
        else if (body->kind == LAYOUT_LIST && body->depth >= SPLICE_DEPTH)
            take_entries(list, offset, body);
        else if (append(list, offset, body->size, body))
            return;
    }
    weir_layout_destroy(body);
}

static void discard(struct layout_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        weir_layout_destroy(body_at(list, i));
    free(list->entries);
    free(list->branches);
    *list = (struct layout_list){ 0 };
}

/* How many entries at a time form the same loop, all through the list; 1 if there is none. */
static int64_t loop_length(const struct layout_list *list)
{
    const struct layout_entry *entries = list->entries;
    int64_t stride = entries[1].offset - entries[0].offset, length = 2;

    while (length < list->count && entries[length].offset - entries[length - 1].offset == stride)
        length++;
    if (list->count % length != 0)
        return 1;
    for (int64_t i = 1; i < list->count; i++)
        if (layout_entry_size(entries + i) != layout_entry_size(entries) ||
            body_at(list, i) != body_at(list, 0) ||
            (i % length != 0 && entries[i].offset - entries[i - 1].offset != stride))
            return 1;
    return length;
}

static struct weir_layout *first_entry(const struct layout_list *list)
{
    struct weir_layout *body = body_at(list, 0);

    return body ? layout_retain(body) : layout_block(0, layout_entry_size(list->entries));
}

static struct weir_layout *fold(const struct layout_list *list, int64_t length)
{
    int64_t stride = list->entries[1].offset - list->entries[0].offset;
    struct weir_layout *loop = layout_loop(length, stride, first_entry(list));
    struct layout_list outer = { 0 };

    if (!loop)
        return NULL;
    for (int64_t i = 0; i < list->count; i += length)
        layout_list_add(&outer, list->entries[i].offset, layout_retain(loop));
    weir_layout_destroy(loop);
    return layout_list_finish(&outer);
}

static void note_gaps(struct weir_layout *sum, int64_t widest, int64_t narrowest)
{
    sum->widest_gap = max64(sum->widest_gap, widest);
    sum->narrowest_gap = min64(sum->narrowest_gap, narrowest);
}

/* Takes the arrays over, unless it fails. */
static struct weir_layout *adopt(struct layout_list *list)
{
    struct weir_layout sum = {
        .kind = LAYOUT_LIST,
        .size = list->size,
        .low = INT64_MAX,
        .high = INT64_MIN,
        .last_extent = INT64_MIN,
        .narrowest_gap = LAYOUT_LIMIT,
        .ordered = true,
        .rising = true,
        .count = list->count,
        .entries = list->entries,
        .branches = list->branches,
    };

    for (int64_t i = 0; i < list->count; i++) {
        const struct weir_layout *body = body_at(list, i);
        int64_t offset = list->entries[i].offset, size = layout_entry_size(list->entries + i);
        int64_t low = offset + (body ? body->low : 0), high = offset + (body ? body->high : size);

        if (list->branches)
            list->branches[i].extents_before = sum.extents;
        if (i > 0)
            note_gaps(&sum, low - sum.high, low - sum.high);
        if (body)
            note_gaps(&sum, body->widest_gap, body->narrowest_gap);
        sum.runs += body ? body->runs : 1;
        sum.ordered &= low >= sum.high && (!body || body->ordered);
        sum.rising &= low >= sum.last_extent && (!body || body->rising);
        sum.low = min64(sum.low, low);
        sum.high = max64(sum.high, high);
        sum.last_extent = offset + (body ? body->last_extent : 0);
        sum.extents += body ? body->extents : 1;
        sum.grain |= offset | (body ? body->grain : size);
        sum.depth = (int)max64(sum.depth, body ? body->depth + 1 : 1);
    }
    struct weir_layout *layout = layout_publish(&sum);
    if (layout)
        *list = (struct layout_list){ 0 };
    return layout;
}

static struct weir_layout *build(struct layout_list *list)
{
    if (list->count == 0)
        return layout_block(0, 0);
    list->entries[list->count] = (struct layout_entry){ .position = list->size };
    if (list->count == 1)
        return layout_shift(list->entries[0].offset, first_entry(list));
    int64_t length = loop_length(list);
    return length > 1 ? fold(list, length) : adopt(list);
}

struct weir_layout *layout_list_finish(struct layout_list *list)
{
    struct weir_layout *layout = list->error ? NULL : build(list);
    int error = list->error ? list->error : errno;

    discard(list);
    errno = error;
    return layout;
}
