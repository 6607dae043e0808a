#include "pool/engine/core/layer.h"

#include "common/units.h"

uint64_t layers_beneath(const layer_stack *layers, const struct layer *layer, int64_t block)
{
    while (layer > layers->at) {
        layer--;
        uint64_t entry = layer->state == LAYER_DROPPED ? ENTRY_NONE : map_get(&layer->map, block);

        if (entry != ENTRY_NONE)
            return entry == ENTRY_ZERO ? ENTRY_NONE : entry;
    }
    return ENTRY_NONE;
}

/* A page at a time, or a sparse layer would be searched far ahead for each block of a dense one. */
int64_t layers_next(const layer_stack *layers, struct view_range range, int64_t block, int64_t end)
{
    for (int64_t last = min64(end, layers_end(layers)); block < last;) {
        int64_t stop = min64(round_up(block + 1, MAP_PAGE_BLOCKS), last), next = stop;

        WEIR_EACH (layer, layers)
            if (layer->state != LAYER_DROPPED && layer_view(layer) >= range.first &&
                layer_view(layer) <= range.last)
                next = map_next(&layer->map, block, next);
        if (next < stop)
            return next;
        block = stop;
    }
    return end;
}

int64_t layers_end(const layer_stack *layers)
{
    int64_t end = 0;

    WEIR_EACH (layer, layers)
        end = max64(end, map_end(&layer->map));
    return end;
}

int layers_count(const layer_stack *layers, enum layer_state state)
{
    int count = 0;

    WEIR_EACH (layer, layers)
        count += layer->state == state;
    return count;
}

struct layer *layers_push(layer_stack *layers, uint32_t id, enum layer_state state)
{
    struct layer *layer = weir_push(layers);

    *layer = (struct layer){ .id = id, .state = state };
    return layer;
}

void layers_remove(layer_stack *layers, struct layer *layer)
{
    map_clear(&layer->map);
    memmove(layer, layer + 1, (layers_top(layers) - layer) * sizeof(*layer));
    layers->count--;
}

void layers_copy(layer_stack *layers, const layer_stack *model)
{
    layer_stack copy = { 0 };

    WEIR_EACH (layer, model)
        if (layer->state != LAYER_DROPPED)
            layers_push(&copy, layer->id, layer->state)->snapshot = layer->snapshot;
    layers_release(layers);
    *layers = copy;
}

void layers_empty(layer_stack *layers)
{
    layers_copy(layers, layers);
}

void layers_release(layer_stack *layers)
{
    WEIR_EACH (layer, layers)
        map_clear(&layer->map);
    free(layers->at);
    *layers = (layer_stack){ 0 };
}
