#include "darshan/records.h"

enum {
    COMPONENT_BYTES = 72,
    /* Lustre allows 2000 stripes in a component. */
    MOST_COMPONENTS = 4096,
    MOST_STRIPES = 1 << 18
};

static const char IMPOSSIBLE[] = "a layout has an impossible number of stripes or components";

static bool take_targets(const struct darshan_log *log, struct darshan_layout *layout,
                         int64_t stored_count, int64_t used_count)
{
    if (stored_count < used_count || used_count < 0 || stored_count > MOST_STRIPES)
        return region_fail(log->region, IMPOSSIBLE);
    const unsigned char *stored = region_take(log->region, 8 * stored_count);

    for (int64_t i = 0; stored && i < used_count; i++)
        *weir_push(&layout->targets) = load64(stored + 8 * i, log->big_endian);
    return stored != NULL;
}

static bool take_plain(const struct darshan_log *log, struct darshan_layout *layout)
{
    const unsigned char *stored = region_take(log->region, 40);

    if (!stored)
        return false;
    int64_t count = load64(stored + 32, log->big_endian);

    *weir_push(&layout->components) = (struct darshan_component){
        load64(stored + 24, log->big_endian), count, -1, -1, 0, -1, -1, ""
    };
    return take_targets(log, layout, count, count);
}

static struct darshan_component decode_component(const unsigned char *stored, bool big_endian)
{
    int64_t n[7];

    for (int i = 0; i < 7; i++)
        n[i] = load64(stored + 8 * i, big_endian);
    struct darshan_component component = { n[0], n[1], n[2], n[3], n[4], n[5], n[6], "" };

    memcpy(component.pool, stored + sizeof(n), sizeof(component.pool) - 1);
    return component;
}

static bool take_composite(const struct darshan_log *log, struct darshan_layout *layout)
{
    const unsigned char *stored = region_take(log->region, 16);

    if (!stored)
        return false;
    int64_t count = load64(stored, log->big_endian), stripes = load64(stored + 8, log->big_endian);
    int64_t used = 0;

    if (count < 1)
        return true;
    if (count > MOST_COMPONENTS)
        return region_fail(log->region, IMPOSSIBLE);
    if (!(stored = region_take(log->region, count * COMPONENT_BYTES)))
        return false;
    for (int64_t i = 0; i < count; i++, stored += COMPONENT_BYTES) {
        struct darshan_component component = decode_component(stored, log->big_endian);

        if (component.stripe_bytes == -1)
            break;
        if (component.stripe_count < 0 || component.stripe_count > MOST_STRIPES)
            return region_fail(log->region, IMPOSSIBLE);
        *weir_push(&layout->components) = component;
        used += component.stripe_count;
    }
    return take_targets(log, layout, stripes, used);
}

bool darshan_layouts_next(const struct darshan_log *log, struct darshan_layout *layout)
{
    const unsigned char *base = region_continues(log->region) ? region_take(log->region, 16) : NULL;

    if (!base)
        return false;
    layout->id = load64(base, log->big_endian);
    layout->rank = load64(base + 8, log->big_endian);
    layout->components.count = layout->targets.count = 0;
    return log->modules[DARSHAN_LUSTRE].version == 1 ? take_plain(log, layout)
                                                     : take_composite(log, layout);
}

void darshan_layout_release(struct darshan_layout *layout)
{
    free(layout->components.at);
    free(layout->targets.at);
}
