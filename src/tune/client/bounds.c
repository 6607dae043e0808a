#include "tune/client/bounds.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/fail.h"
#include "common/text.h"
#include "common/units.h"

#define SMALLEST_RPC_BYTES (64 * KIB)

enum {
    OFF = -1,
    NAME_BYTES = 64
};

/* Gives kind * KNOBS + knob. A name without a type is the first that has it. */
static int find_knob(const char *name, struct weir_error *err)
{
    char full[DEVICE_KINDS * KNOBS][NAME_BYTES];
    const char *names[DEVICE_KINDS * KNOBS + 1] = { 0 };
    int count = 0;

    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        EACH_KNOB (knob, kind) {
            if (knobs[kind][knob].highest == 0)
                continue;
            snprintf(full[count], NAME_BYTES, "%s.%s", node_kind_names[kind],
                     node_file_names[knob]);
            names[count] = strchr(name, '.') ? full[count] : node_file_names[knob];
            if (strcmp(name, names[count++]) == 0)
                return kind * KNOBS + knob;
        }
    return weir_fail(err, -ENOENT, "unknown knob '%.60s'; the nearest is '%s'", name,
                     weir_text_nearest(name, names));
}

/* Returns what follows, or NULL if the end is beyond the knob's limits. */
static const char *take_end(const char *text, const struct knob *knob, int64_t *end)
{
    char *rest;

    *end = strtoll(text, &rest, 10);
    return rest == text || (*end >= knob->lowest && *end <= knob->highest)
               ? rest + strspn(rest, " \t")
               : NULL;
}

int bounds_set(struct site_bounds *site, const char *name, const char *range,
               struct weir_error *err)
{
    int found = find_knob(name, err);
    int64_t low = 0, high = OFF;
    const char *rest;

    if (found < 0)
        return found;
    const struct knob *knob = &knobs[found / KNOBS][found % KNOBS];

    if (strcasecmp(range, "off") != 0 &&
        (!(rest = take_end(range, knob, &low)) || *rest != ':' ||
         !(rest = take_end(rest + 1, knob, &high)) || *rest || (high && low > high)))
        return weir_fail(err, -EINVAL,
                         "%s: '%.60s' is neither LOW:HIGH, within %" PRId64 ":%" PRId64
                         " and in the knob's own unit, nor off",
                         name, range, knob->lowest, knob->highest);
    int64_t *old_low = &site->of[found / KNOBS].low.of[found % KNOBS];
    int64_t *old_high = &site->of[found / KNOBS].high.of[found % KNOBS];

    /* An end that is left out stays, unless it contradicts the other. */
    *old_low = low || (high && high < *old_low) ? low : *old_low;
    *old_high = high || *old_high < max64(low, 0) ? high : *old_high;
    return 0;
}

int bounds_parse(struct site_bounds *site, const char *text, struct weir_error *err)
{
    const char *sign = strchrnul(text, '=');
    char name[NAME_BYTES];

    snprintf(name, sizeof(name), "%.*s", (int)(sign - text), text);
    return bounds_set(site, name, sign + (*sign == '='), err);
}

static void fit_rpc_size(struct bounds *bounds, const struct reading *reading, int64_t page_bytes)
{
    int64_t *low = &bounds->low.of[KNOB_PAGES], *high = &bounds->high.of[KNOB_PAGES];
    int64_t block_pages = max64(1, reading->block_bytes / page_bytes);
    int64_t ceiling = reading->max_rpc_bytes > 0 ? reading->max_rpc_bytes / page_bytes
                                                 : reading->setting.of[KNOB_PAGES];

    *low = round_up(max64(*low, SMALLEST_RPC_BYTES / page_bytes), block_pages);
    *high = round_down(min64(*high, ceiling), block_pages);
    /* Writing the knob would overwrite both halves of a split setting. */
    if (reading->rpc_limit_kib[WAY_READ] != reading->rpc_limit_kib[WAY_WRITE])
        *high = 0;
}

struct bounds bounds_of_device(const struct site_bounds *site, enum device_kind kind,
                               const struct reading *reading, int64_t page_bytes)
{
    struct bounds bounds = site->of[kind];
    int64_t *low = bounds.low.of, *high = bounds.high.of;

    for (int knob = 0; knob < KNOBS; knob++) {
        low[knob] = max64(low[knob], max64(knobs[kind][knob].lowest, 1));
        high[knob] = high[knob] ? max64(high[knob], 0) : knobs[kind][knob].highest;
        if (reading->setting.of[knob] == UNKNOWN)
            high[knob] = 0;
    }
    if (kind == DEVICE_OSC)
        fit_rpc_size(&bounds, reading, page_bytes);
    high[KNOB_MODIFY] = min64(high[KNOB_MODIFY], reading->server_modify_limit);
    return bounds;
}

int bounds_violation(const struct site_bounds *site, enum device_kind kind,
                     const struct setting *setting, unsigned ignored_knobs)
{
    EACH_KNOB (knob, kind) {
        int64_t value = setting->of[knob], high = site->of[kind].high.of[knob];

        if (value != UNKNOWN && !(ignored_knobs & 1U << knob) &&
            (value < site->of[kind].low.of[knob] || (high > 0 && value > high)))
            return knob;
    }
    return KNOBS;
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

void setting_fit_modify(struct setting *setting, const struct bounds *bounds)
{
    int64_t *of = setting->of;

    if (of[KNOB_MODIFY] <= 0 || of[KNOB_MODIFY] < of[KNOB_IN_FLIGHT])
        return;
    setting_move(setting, KNOB_IN_FLIGHT, of[KNOB_MODIFY] + 1, bounds);
    of[KNOB_MODIFY] = min64(of[KNOB_MODIFY], of[KNOB_IN_FLIGHT] - 1);
}
