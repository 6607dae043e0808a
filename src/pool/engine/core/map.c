#include "pool/engine/core/map.h"

#include "common/units.h"

enum {
    SLAB_PAGES = 64,
    SHED_SLABS = 16
};

static struct map_page *add_page(struct map *map, int64_t slot)
{
    int64_t had = map->page_slots;

    map->pages = weir_grow(map->pages, &map->page_slots, slot + 1, sizeof(*map->pages));
    memset(map->pages + had, 0, (map->page_slots - had) * sizeof(*map->pages));
    if (map->spare_pages.count == 0) {
        struct map_page *slab = weir_need(calloc(SLAB_PAGES, sizeof(*slab)));

        *weir_push(&map->slabs) = slab;
        for (int i = SLAB_PAGES - 1; i >= 0; i--)
            *weir_push(&map->spare_pages) = &slab[i];
    }
    return map->pages[slot] = map->spare_pages.at[--map->spare_pages.count];
}

uint64_t map_swap_rarely(struct map *map, int64_t block, uint64_t entry)
{
    struct map_page *page = map_page(map, block);

    if (!page && entry == ENTRY_NONE)
        return ENTRY_NONE;
    if (!page)
        page = add_page(map, block / MAP_PAGE_BLOCKS);

    uint64_t old = page->entries[block % MAP_PAGE_BLOCKS];

    page->entries[block % MAP_PAGE_BLOCKS] = entry;
    page->used += (entry != ENTRY_NONE) - (old != ENTRY_NONE);
    if (page->used == 0) {
        *weir_push(&map->spare_pages) = page;
        map->pages[block / MAP_PAGE_BLOCKS] = NULL;
    }
    return old;
}

int64_t map_search(const struct map *map, int64_t block, int64_t end)
{
    for (int64_t stop = min64(end, map_end(map)); block < stop;) {
        const struct map_page *page = map_page(map, block);

        if (page && page->entries[block % MAP_PAGE_BLOCKS] != ENTRY_NONE)
            return block;
        block = page ? block + 1 : round_up(block + 1, MAP_PAGE_BLOCKS);
    }
    return end;
}

int64_t map_pages_in_use(const struct map *map)
{
    return max64(map->slabs.count * SLAB_PAGES - map->spare_pages.count, 0);
}

bool map_shed(struct map *map)
{
    for (int i = 0; i < SHED_SLABS && map->slabs.count > 0; i++)
        free(map->slabs.at[--map->slabs.count]);
    return map->slabs.count == 0;
}

int64_t map_bytes(const struct map *map)
{
    return map->slabs.count * SLAB_PAGES * (int64_t)sizeof(struct map_page) +
           map->page_slots * (int64_t)sizeof(*map->pages);
}

void map_clear(struct map *map)
{
    WEIR_EACH (slab, &map->slabs)
        free(*slab);
    free(map->slabs.at);
    free(map->spare_pages.at);
    free(map->pages);
    *map = (struct map){ 0 };
}
