#include "pool/engine/store/refill.h"

#include "pool/engine/store/space.h"

/* Of the mean fill. They lie far apart, so that the usual unevenness moves nothing. */
#define BEGIN_BELOW 0.4
#define END_AT 0.9

enum {
    LEAST_MEAN_SEGMENTS = 8 /* with less data, one segment would tip the scales */
};

static bool is_in_use(const struct lane *lane)
{
    return !lane->guest && !lane->vacated;
}

static double fill_of(const struct lane *lane)
{
    return (double)lane->live_blocks / (double)lane->quota;
}

struct refill refill_choose(struct volume *volume)
{
    struct refill refill = { 0 };
    int64_t live_blocks = 0, quota = 0, lanes = 0;

    EACH_LANE (lane, volume) {
        if (!is_in_use(lane))
            continue;
        live_blocks += lane->live_blocks;
        quota += lane->quota;
        lanes++;
        if (!refill.from || fill_of(lane) > fill_of(refill.from))
            refill.from = lane;
    }
    if (live_blocks < lanes * LEAST_MEAN_SEGMENTS * volume->engine->data_blocks)
        return (struct refill){ 0 };

    double mean = (double)live_blocks / (double)quota;

    EACH_LANE (lane, volume) {
        lane->refilling =
            is_in_use(lane) && fill_of(lane) < mean * (lane->refilling ? END_AT : BEGIN_BELOW);
        if (lane->refilling && space_is_ample(lane))
            refill.to = lane;
    }
    return refill.to ? refill : (struct refill){ 0 };
}
