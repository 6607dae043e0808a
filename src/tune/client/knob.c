#include "tune/client/knob.h"

#include "common/units.h"

/* Where releases differ in what they take, these are the narrower limits. */
const struct knob knobs[DEVICE_KINDS][KNOBS] = {
    [DEVICE_OSC] = {
        [KNOB_PAGES] = { 1, .highest = 16384 },
        [KNOB_IN_FLIGHT] = { 1, 256, .budget = BUDGET_RPCS },
        [KNOB_DIRTY] = { 1, 2047, BUDGET_MEMORY, .follows = true },
    },
    [DEVICE_MDC] = {
        [KNOB_PAGES] = { 1, 0, .optional = true },
        [KNOB_IN_FLIGHT] = { 2, 256, .budget = BUDGET_RPCS },
        [KNOB_DIRTY] = { 1, 0, .optional = true, .follows = true },
        [KNOB_MODIFY] = { 1, 255, .optional = true, .follows = true },
    },
    [DEVICE_MOUNT] = {
        [KNOB_READ_AHEAD] = { 1, 16384, .budget = BUDGET_MEMORY },
        [KNOB_FILE_READ_AHEAD] = { 1, .highest = 16384 },
        [KNOB_WHOLE_READ] = { 1, 64, .optional = true },
        [KNOB_STATAHEAD] = { 1, 512, .optional = true },
    },
};

int knob_from(enum device_kind kind, int first)
{
    while (first < KNOBS && knobs[kind][first].lowest == 0)
        first++;
    return first;
}

bool setting_equal(const struct setting *a, const struct setting *b)
{
    return memcmp(a, b, sizeof(*a)) == 0;
}

int64_t setting_window_mb(const struct setting *setting, int64_t page_bytes)
{
    return divide_up(setting->of[KNOB_PAGES] * setting->of[KNOB_IN_FLIGHT], MIB / page_bytes);
}

int64_t setting_cost(enum device_kind kind, const struct setting *setting,
                     const struct setting *base, enum budget budget)
{
    int64_t sum = 0;

    EACH_KNOB (knob, kind)
        if (knobs[kind][knob].budget == budget)
            sum += max64(0, setting->of[knob] - base->of[knob]);
    return sum;
}
