#include "access/layout/cluster.h"

#include "access/layout/child.h"
#include "common/units.h"

/* The first position after `from` that follows a wide gap. At least `limit`, or else the size, if
 * there is none before. */
static int64_t find_cut(const struct weir_layout *layout, int64_t from, int64_t limit,
                        int64_t gap_bytes)
{
    if (layout->widest_gap <= gap_bytes)
        return layout->size;
    int64_t index = child_index(layout, from);

    for (struct child child = child_at(layout, index), next;; child = next) {
        int64_t end = child.position + child.size;

        if (child.layout->widest_gap > gap_bytes) {
            int64_t cut = find_cut(child.layout, max64(from - child.position, 0),
                                   limit - child.position, gap_bytes);
            if (cut < child.size)
                return child.position + cut;
        }
        if (++index == layout->count || end >= limit)
            return end;
        next = child_at(layout, index);
        if (next.origin + next.layout->low - child_high(&child) > gap_bytes)
            return end;
    }
}

struct selection selection_cluster(const struct selection *selection, int64_t position,
                                   int64_t gap_bytes)
{
    int64_t from = selection->first + position, limit = selection->first + selection->size;
    int64_t cut = find_cut(selection->layout, from, limit, gap_bytes);

    return selection_slice(selection, position, min64(cut, limit) - from);
}

struct clusters selection_clusters(const struct selection *selection, int64_t gap_bytes)
{
    struct pattern pattern = selection_pattern(selection);
    struct clusters all = { 0 };

    if (selection->layout->narrowest_gap > gap_bytes)
        return clusters_of_each(&pattern);
    for (int64_t position = 0; position < selection->size; position += pattern.size) {
        struct selection cluster = selection_cluster(selection, position, gap_bytes);

        pattern = selection_pattern(&cluster);
        struct clusters one = clusters_of_one(&pattern);

        if (pattern.size > all.largest.size)
            all.largest = pattern;
        all.count++;
        all.span_bytes += one.span_bytes;
        all.lone_count += one.lone_count;
        all.lone_bytes += one.lone_bytes;
    }
    return all;
}
