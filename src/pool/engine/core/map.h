/* A map from a volume's blocks to entries. Pages of it exist only where data does; those that
 * a trim empties are kept for the volume's next writes. */
#ifndef WEIR_POOL_MAP_H
#define WEIR_POOL_MAP_H

#include "common/memory.h"
#include "pool/engine/core/format.h"

enum {
    MAP_PAGE_BLOCKS = 512
};

struct map_page {
    int64_t used;
    uint64_t entries[MAP_PAGE_BLOCKS];
};

/* Start from { 0 }. */
struct map {
    struct map_page **pages;
    int64_t page_slots;
    /* Pages come from slabs: among short-lived buffers they would leave the heap full of holes. */
    WEIR_ARRAY(struct map_page *) slabs, spare_pages;
};

/* NULL if nothing near the block holds data. */
static inline struct map_page *map_page(const struct map *map, int64_t block)
{
    int64_t slot = (int64_t)((uint64_t)block / MAP_PAGE_BLOCKS);

    return slot < map->page_slots ? map->pages[slot] : NULL;
}

static inline uint64_t map_get(const struct map *map, int64_t block)
{
    const struct map_page *page = map_page(map, block);

    return page ? page->entries[(uint64_t)block % MAP_PAGE_BLOCKS] : ENTRY_NONE;
}

/* A map is larger than the caches, and misses are cheaper when they overlap. */
static inline void map_prefetch(const struct map *map, int64_t block)
{
    const struct map_page *page = map_page(map, block);

    if (page) {
        __builtin_prefetch(&page->used, 1);
        __builtin_prefetch(&page->entries[(uint64_t)block % MAP_PAGE_BLOCKS], 1);
    }
}

uint64_t map_swap_rarely(struct map *map, int64_t block, uint64_t entry);

/* Returns the entry that was there. */
static inline uint64_t map_swap(struct map *map, int64_t block, uint64_t entry)
{
    struct map_page *page = map_page(map, block);

    if (!page || entry == ENTRY_NONE)
        return map_swap_rarely(map, block, entry);

    uint64_t *at = &page->entries[(uint64_t)block % MAP_PAGE_BLOCKS], old = *at;

    page->used += old == ENTRY_NONE;
    *at = entry;
    return old;
}

/* No block from here on has an entry. */
static inline int64_t map_end(const struct map *map)
{
    return map->page_slots * MAP_PAGE_BLOCKS;
}

int64_t map_search(const struct map *map, int64_t block, int64_t end);

/* The first block from `block` on that has an entry, or `end` if none before it does. */
static inline int64_t map_next(const struct map *map, int64_t block, int64_t end)
{
    return block < end && map_get(map, block) != ENTRY_NONE ? block : map_search(map, block, end);
}

#define MAP_EACH(block, map, from, end)                                                            \
    for (int64_t(block) = map_next(map, from, end); (block) < (end);                               \
         (block) = map_next(map, (block) + 1, end))

/* Likewise, without the entries that only hide others. */
#define MAP_EACH_DATA(block, map)                                                                  \
    MAP_EACH (block, map, 0, map_end(map))                                                         \
        if (entry_has_data(map_get(map, block)))

int64_t map_pages_in_use(const struct map *map);
int64_t map_bytes(const struct map *map);

/* Frees some memory of a map that is empty and will stay so. True once little is left. */
bool map_shed(struct map *map);
void map_clear(struct map *map);

#endif
