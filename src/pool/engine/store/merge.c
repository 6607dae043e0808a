#include "pool/engine/store/merge.h"

#include "pool/engine/store/commit.h"
#include "pool/engine/store/log.h"
#include "pool/engine/store/space.h"

enum {
    STEP_BLOCKS = 1 << 14 /* in one event */
};

static void put(struct volume *volume, struct layer *layer, int64_t block, uint64_t entry)
{
    layer_swap(layer, block, *log_put(volume, layer, block, 1) = entry);
}

/* Moves a run of entries up. Those that the upper layer hides are freed. Records of the same layer
 * follow each other, so that the log joins them. */
static void merge_run(struct volume *volume, struct layer *lower, struct layer *upper,
                      int64_t first, int64_t end)
{
    struct releases hidden = { 0 };

    MAP_EACH (block, &lower->map, first, end) {
        uint64_t entry = map_get(&lower->map, block), above = map_get(&upper->map, block);
        uint64_t merged = above == ENTRY_NONE ? entry : above;

        if (merged == ENTRY_ZERO && layers_beneath(&volume->layers, lower, block) == ENTRY_NONE)
            merged = ENTRY_NONE;
        if (merged != above)
            put(volume, upper, block, merged);
        if (above != ENTRY_NONE)
            space_release_entry(volume->engine, &hidden, entry);
    }
    space_release_entry(volume->engine, &hidden, ENTRY_NONE);
    MAP_EACH (block, &lower->map, first, end)
        put(volume, lower, block, ENTRY_NONE);
}

static void merge(struct volume *volume, struct layer *lower, int64_t stop)
{
    /* A block takes up to four words, and the log allows two slices beyond its limit. */
    int64_t run = volume->engine->slice_blocks / 2;
    struct layer *upper = lower + 1;

    while (upper->state == LAYER_DROPPED ||
           (upper->state == LAYER_MERGING && upper->entries + upper->changing_blocks == 0))
        upper++;
    while (log_has_room(&volume->log) &&
           (lower->cursor = map_next(&lower->map, lower->cursor, stop)) < stop) {
        merge_run(volume, lower, upper, lower->cursor, min64(lower->cursor + run, stop));
        lower->cursor = min64(lower->cursor + run, stop);
    }
    if (lower->entries == 0)
        commit_hurry(volume);
}

/* Replay skips a layer that the catalog lacks, so nothing need be logged. */
static void free_dropped(struct volume *volume, struct layer *layer, int64_t stop)
{
    struct releases freed = { 0 };

    MAP_EACH (block, &layer->map, layer->cursor, stop)
        space_release_entry(volume->engine, &freed, layer_swap(layer, block, ENTRY_NONE));
    space_release_entry(volume->engine, &freed, ENTRY_NONE);
    layer->cursor = stop;
    if (layer->entries == 0 && map_shed(&layer->map))
        layers_remove(&volume->layers, layer);
}

static void rested(void *subject)
{
    struct volume *volume = subject;

    volume->events--;
    volume->is_merge_resting = false;
    volume_wake(volume);
}

/* The newest first, so that no entry moves twice. A write that is still on its way to a layer would
 * be hidden by an older entry that had moved up. */
static struct layer *next_to_empty(const struct volume *volume)
{
    for (int64_t i = volume->layers.count - 2; i >= 0; i--) {
        struct layer *layer = &volume->layers.at[i];

        if (layer->state == LAYER_DROPPED ||
            (layer->state == LAYER_MERGING && layer->entries > 0 && layer->changing_blocks == 0 &&
             log_has_room(&volume->log) && volume_may_disturb(volume, volume->home)))
            return layer;
    }
    return NULL;
}

void merge_advance(struct volume *volume)
{
    struct layer *layer = next_to_empty(volume);

    if (!layer || volume->is_merge_resting || !volume_is_writable(volume) ||
        volume->engine->stopping)
        return;
    int64_t end = map_end(&layer->map);

    /* A mend may have written behind the cursor. */
    if (layer->entries > 0 && (layer->cursor = map_next(&layer->map, layer->cursor, end)) == end)
        layer->cursor = 0;
    (layer->state == LAYER_DROPPED ? free_dropped : merge)(volume, layer,
                                                           layer->cursor + STEP_BLOCKS);
    volume->is_merge_resting = true;
    volume->events++;
    events_after(volume->engine->events, MILLISECOND_NS, rested, volume);
}

bool merge_is_over(const struct volume *volume, uint32_t id)
{
    const struct layer *layer = layers_find(&volume->layers, id);

    return volume_is_writable(volume) && layer->entries == 0 && layer->changing_blocks == 0 &&
           layer->logged_serial <= volume->log.durable_serial;
}
