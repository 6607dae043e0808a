/* A volume's maps. Writes go to the top layer, and a snapshot freezes that and puts a new one on
 * it. Looking down from a layer gives a view: for each block, the first entry that is met. So every
 * block on the channels is named by just one entry. */
#ifndef WEIR_CORE_LAYER_H
#define WEIR_CORE_LAYER_H

#include "pool/engine/core/map.h"
#include "pool/engine/request.h"

enum layer_state {
    LAYER_TOP,
    LAYER_FREEZING, /* a snapshot, once its last writes are durable */
    LAYER_SNAPSHOT,
    LAYER_MERGING, /* its snapshot is gone, and its entries move to the layer above */
    LAYER_DROPPED, /* no view includes it, and its blocks are being freed */
};

struct layer {
    uint32_t id; /* never used twice in a volume */
    enum layer_state state;
    struct snapshot snapshot;
    struct map map;
    int64_t entries, data_blocks;
    int64_t changing_blocks; /* of the writes and trims that are under way */
    uint64_t logged_serial;  /* its changes are durable once the log is, up to here */
    int64_t cursor;          /* of merging or freeing */
};

/* By id, so the top is last. Both copies of a volume have the same, but for dropped ones. */
typedef WEIR_ARRAY(struct layer) layer_stack;

static inline struct layer *layers_top(const layer_stack *layers)
{
    return &layers->at[layers->count - 1];
}

/* NULL if there is none, or it is dropped. */
static inline struct layer *layers_find(const layer_stack *layers, uint32_t id)
{
    for (int64_t i = layers->count - 1; i >= 0; i--)
        if (layers->at[i].id == id)
            return layers->at[i].state == LAYER_DROPPED ? NULL : &layers->at[i];
    return NULL;
}

/* A request's `view`. */
static inline uint32_t layer_view(const struct layer *layer)
{
    return layer->id + 1;
}

static inline struct layer *layers_of_view(const layer_stack *layers, uint32_t view)
{
    return view == VIEW_CURRENT ? layers_top(layers) : layers_find(layers, view - 1);
}

static inline bool layer_is_viewed(const struct layer *layer)
{
    return layer->state <= LAYER_SNAPSHOT;
}

/* The block's data as the layers under this one have it, or ENTRY_NONE. */
uint64_t layers_beneath(const layer_stack *layers, const struct layer *layer, int64_t block);

/* The same, with this layer. */
static inline uint64_t layers_get(const layer_stack *layers, const struct layer *layer,
                                  int64_t block)
{
    uint64_t entry = map_get(&layer->map, block);

    if (entry_has_data(entry))
        return entry;
    return entry == ENTRY_ZERO || layer == layers->at ? ENTRY_NONE
                                                      : layers_beneath(layers, layer, block);
}

/* Returns the entry that was there. */
static inline uint64_t layer_swap(struct layer *layer, int64_t block, uint64_t entry)
{
    uint64_t old = map_swap(&layer->map, block, entry);

    layer->entries += (entry != ENTRY_NONE) - (old != ENTRY_NONE);
    layer->data_blocks += entry_has_data(entry) - entry_has_data(old);
    return old;
}

/* The layer, dropped or not, whose entry for the block has this address; or NULL. */
static inline struct layer *layers_naming(const layer_stack *layers, int64_t block,
                                          uint32_t address)
{
    for (int64_t i = layers->count - 1; i >= 0; i--)
        if (entry_address(map_get(&layers->at[i].map, block)) == address)
            return &layers->at[i];
    return NULL;
}

/* The views from `first` to `last`, by what their layers and those between them hold. */
struct view_range {
    uint32_t first, last;
};

#define EVERY_VIEW ((struct view_range){ 0, UINT32_MAX })

/* The first block from `block` on that one of those layers has an entry for, or `end`. */
int64_t layers_next(const layer_stack *layers, struct view_range range, int64_t block, int64_t end);

/* No layer has an entry from here on. */
int64_t layers_end(const layer_stack *layers);

/* Those that are in this state. */
int layers_count(const layer_stack *layers, enum layer_state state);

/* Puts an empty one on top. Pointers to layers do not hold across this. */
struct layer *layers_push(layer_stack *layers, uint32_t id, enum layer_state state);
void layers_remove(layer_stack *layers, struct layer *layer);

/* Forgets all entries, and the dropped layers. */
void layers_empty(layer_stack *layers);

/* Makes them the same as the model's, but empty. */
void layers_copy(layer_stack *layers, const layer_stack *model);
void layers_release(layer_stack *layers);

#endif
