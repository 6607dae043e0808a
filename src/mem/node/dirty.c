#include "mem/node/dirty.h"

/* Of a dirty fragment. */
static uint32_t ranges_of(const struct fragment_record *fragment, struct range ranges[DIRTY_RANGES])
{
    memcpy(ranges, fragment->ranges, sizeof(fragment->ranges));
    if (fragment->range_count > 0)
        return fragment->range_count;
    ranges[0] = (struct range){ 0, fragment->length };
    return 1;
}

static void store_ranges(struct fragment_record *fragment, const struct range *ranges,
                         uint32_t count)
{
    memcpy(fragment->ranges, ranges, count * sizeof(*ranges));
    fragment->range_count = count;
}

static struct range around(struct range a, struct range b)
{
    return (struct range){ (uint32_t)min64(a.low, b.low), (uint32_t)max64(a.high, b.high) };
}

static void mark(struct coverage *coverage, const struct range *ranges, uint32_t count)
{
    for (const struct range *each = ranges; each < ranges + count; each++)
        if (each->low < min64(each->high, coverage->units))
            coverage_mark(
                coverage,
                &(struct run){ each->low, min64(each->high, coverage->units) - each->low, 1, 0 });
}

void dirty_clear(struct node *node, struct record *fragment)
{
    if (!fragment->first_child)
        return;
    table_lock(&node->table);
    table_remove(&node->table, dirty_bitmap_of(node, fragment));
    table_unlock(&node->table);
}

bool dirty_add_range(struct node *node, const struct record *file, struct record *fragment,
                     struct range range, bool dense)
{
    struct range old[DIRTY_RANGES], merged[DIRTY_RANGES + 1];
    uint32_t old_count =
        fragment_is_dirty(fragment, file) ? ranges_of(&fragment->fragment, old) : 0;
    uint32_t count = 0, i = 0;

    if (old_count == 0 || (dense && range.low <= old[0].low && range.high >= old[0].high))
        dirty_clear(node, fragment);
    if (fragment->first_child)
        return false;
    for (; i < old_count && old[i].high < range.low; i++)
        merged[count++] = old[i];
    if (!dense)
        return i < old_count && old[i].low <= range.low && range.high <= old[i].high;
    for (; i < old_count && old[i].low <= range.high; i++)
        range = around(range, old[i]);
    for (merged[count++] = range; i < old_count; i++)
        merged[count++] = old[i];
    if (count <= DIRTY_RANGES)
        store_ranges(&fragment->fragment, merged, count);
    return count <= DIRTY_RANGES;
}

void dirty_use_bitmap(const struct record *file, struct record *fragment, struct record *bitmap,
                      struct range range, struct coverage *coverage)
{
    struct range old[DIRTY_RANGES];
    uint32_t count = fragment_is_dirty(fragment, file) ? ranges_of(&fragment->fragment, old) : 0;

    memset((char *)coverage->words + bitmap->bitmap_bytes, 0,
           coverage->units / 8 - bitmap->bitmap_bytes);
    if (bitmap->bitmap_bytes == 0)
        mark(coverage, old, count);
    bitmap->bitmap_bytes = (uint32_t)(coverage->units / 8);
    if (count > 0)
        range = around(range, around(old[0], old[count - 1]));
    store_ranges(&fragment->fragment, &range, 1);
}

void dirty_compact(struct node *node, struct record *fragment)
{
    const struct record *bitmap = dirty_bitmap_of(node, fragment);
    struct range ranges[DIRTY_RANGES];
    uint32_t count = 0;
    char *bits;

    if (!bitmap || node_slot_bytes(node, bitmap, &bits, NULL) < 0)
        return;
    struct coverage coverage = { (uint64_t *)bits, 0, 8L * bitmap->bitmap_bytes };

    for (struct weir_piece piece = { 0 };
         (piece = coverage_next(&coverage, piece.offset + piece.size_bytes, 0)).size_bytes > 0;) {
        if (count == DIRTY_RANGES)
            return;
        ranges[count++] =
            (struct range){ (uint32_t)piece.offset, (uint32_t)(piece.offset + piece.size_bytes) };
    }
    store_ranges(&fragment->fragment, ranges, count);
    dirty_clear(node, fragment);
}

void dirty_describe(const struct record *fragment, struct holding *holding)
{
    struct range ranges[DIRTY_RANGES];
    uint32_t count = ranges_of(&fragment->fragment, ranges);

    holding->high = (uint32_t)min64(ranges[count - 1].high, fragment->fragment.length);
    holding->low = (uint32_t)min64(ranges[0].low, holding->high);
    holding->sparse = count > 1 || fragment->first_child;
}

int dirty_read(struct node *node, const struct record *fragment, uint64_t *words,
               struct weir_error *err)
{
    const struct record *bitmap = dirty_bitmap_of(node, fragment);
    struct coverage coverage = { words, 0, 0 };
    struct range ranges[DIRTY_RANGES];
    char *bits;
    int rc = 0;

    coverage_clear(&coverage, FRAGMENT_BYTES);
    if (!bitmap)
        mark(&coverage, ranges, ranges_of(&fragment->fragment, ranges));
    else if ((rc = node_slot_bytes(node, bitmap, &bits, err)) == 0)
        memcpy(words, bits, bitmap->bitmap_bytes);
    return rc;
}
