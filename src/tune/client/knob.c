#include "tune/client/knob.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/fail.h"
#include "common/text.h"
#include "common/units.h"

#define SMALLEST_RPC_BYTES (64 * KIB)

const struct knob knobs[KNOBS] = {
    [KNOB_PAGES] = { DEVICE_OSC, false, 1, 16384 },
    [KNOB_IN_FLIGHT] = { DEVICE_OSC, false, 1, 256 },
    [KNOB_DIRTY] = { DEVICE_OSC, true, 1, 2047 },
    [KNOB_READ_AHEAD] = { DEVICE_MOUNT, true, 1, 16384 },
    [KNOB_FILE_READ_AHEAD] = { DEVICE_MOUNT, false, 1, 16384 },
};

struct bounds bounds_widest(void)
{
    struct bounds bounds;

    for (int knob = 0; knob < KNOBS; knob++) {
        bounds.low.of[knob] = knobs[knob].lowest;
        bounds.high.of[knob] = knobs[knob].highest;
    }
    return bounds;
}

static int find_knob(const char *text, struct weir_error *err)
{
    const char *names[KNOBS + 1] = { 0 };
    char name[64];

    snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, "="), text);
    for (int knob = 0; knob < KNOBS; knob++)
        if (strcmp(name, names[knob] = node_file_names[knob]) == 0)
            return knob;
    return weir_fail(err, -EINVAL, "unknown knob '%s'; the nearest is '%s'", name,
                     weir_text_nearest(name, names));
}

static const char *take_end(const char *text, int64_t *end)
{
    char *rest;
    int64_t number = strtoll(text, &rest, 10);

    *end = rest == text ? *end : number;
    return rest;
}

int bounds_parse(struct bounds *bounds, const char *text, struct weir_error *err)
{
    const char *range = strchr(text, '='), *rest;
    int knob = find_knob(text, err);

    if (knob < 0)
        return knob;
    int64_t lowest = knobs[knob].lowest, highest = knobs[knob].highest;
    int64_t low = lowest, high = highest;

    if (range && strcmp(range, "=off") == 0)
        high = 0;
    else if (!range || *(rest = take_end(range + 1, &low)) != ':' || *take_end(rest + 1, &high) ||
             low < lowest || low > high || high > highest)
        return weir_fail(err, -EINVAL,
                         "'%.80s' is neither %s=LOW:HIGH, within %" PRId64 ":%" PRId64
                         " and in the knob's own unit, nor %s=off",
                         text, node_file_names[knob], lowest, highest, node_file_names[knob]);
    bounds->low.of[knob] = low;
    bounds->high.of[knob] = high;
    return 0;
}

struct bounds bounds_of_device(struct bounds bounds, const struct reading *reading,
                               int64_t page_bytes)
{
    int64_t *low = &bounds.low.of[KNOB_PAGES], *high = &bounds.high.of[KNOB_PAGES];
    int64_t block_pages = max64(1, reading->block_bytes / page_bytes);
    int64_t ceiling = reading->max_rpc_bytes > 0 ? reading->max_rpc_bytes / page_bytes
                                                 : reading->setting.of[KNOB_PAGES];

    *low = round_up(max64(*low, SMALLEST_RPC_BYTES / page_bytes), block_pages);
    *high = round_down(min64(*high, ceiling), block_pages);
    /* Writing the knob would overwrite both halves of a split setting. */
    if (reading->rpc_limit_kib[WAY_READ] != reading->rpc_limit_kib[WAY_WRITE])
        *high = 0;
    return bounds;
}

bool setting_move(struct setting *setting, enum node_file knob, int64_t value,
                  const struct bounds *bounds)
{
    int64_t from = setting->of[knob], low = bounds->low.of[knob], high = bounds->high.of[knob];
    int64_t to = max64(low, min64(value, high));

    if (low > high || to == from || weir_order(to, from) != weir_order(value, from))
        return false;
    setting->of[knob] = to;
    return true;
}

bool setting_equal(const struct setting *a, const struct setting *b)
{
    return memcmp(a, b, sizeof(*a)) == 0;
}

int64_t setting_window_mb(const struct setting *setting, int64_t page_bytes)
{
    return divide_up(setting->of[KNOB_PAGES] * setting->of[KNOB_IN_FLIGHT], MIB / page_bytes);
}
