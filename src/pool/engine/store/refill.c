#include "pool/engine/store/refill.h"

#include "pool/engine/store/space.h"

/* Of the mean fill. They lie far apart, so that the usual unevenness moves nothing. */
#define BEGIN_BELOW 0.4
#define END_AT 0.9

enum {
    LEAST_MEAN_SEGMENTS = 8, /* with less data, one segment would tip the scales */
    /* A loan may end soon, and its data go home again, so reads must earn the wear. */
    READS_PER_SPREAD_BLOCK = 16
};

static bool is_in_use(const struct lane *lane)
{
    return lane->guest ? lane_is_unhindered(lane) : !lane->vacated;
}

static int64_t quota_of(const struct lane *lane)
{
    return (lane->guest ? lane->lender : lane)->quota;
}

static double fill_of(const struct lane *lane)
{
    return (double)lane->live_blocks / (double)max64(quota_of(lane), 1);
}

bool refill_can_take(const struct lane *lane)
{
    return is_in_use(lane) && !lane->channel->error &&
           (space_is_ample(lane) || (lane->guest && lane->streams[COLD].room > 0));
}

struct lane *refill_by_the_way(const struct lane *source)
{
    struct lane *thinnest = NULL;

    if (!is_in_use(source))
        return NULL;
    EACH_LANE (lane, source->volume) {
        bool is_choice = lane->guest ? refill_can_take(lane)
                                     : is_in_use(lane) && (source->guest || lane == source);

        if (is_choice && (!thinnest || fill_of(lane) < fill_of(thinnest)))
            thinnest = lane;
    }
    return thinnest && thinnest->guest ? thinnest : NULL;
}

struct refill refill_choose(struct volume *volume)
{
    struct refill refill = { 0 };
    int64_t live_blocks = 0, quota = 0, lanes = 0;

    EACH_LANE (lane, volume) {
        if (!is_in_use(lane))
            continue;
        live_blocks += lane->live_blocks;
        quota += quota_of(lane);
        lanes++;
        if (!lane->collector && !lane->channel->error &&
            (!refill.from || fill_of(lane) > fill_of(refill.from)))
            refill.from = lane;
    }
    if (live_blocks < lanes * LEAST_MEAN_SEGMENTS * volume->engine->data_blocks)
        return (struct refill){ 0 };

    double mean = (double)live_blocks / (double)quota;
    bool has_earned =
        volume->tally.read_bytes / BLOCK_BYTES > READS_PER_SPREAD_BLOCK * volume->spread_blocks;

    EACH_LANE (lane, volume) {
        lane->refilling =
            is_in_use(lane) && fill_of(lane) < mean * (lane->refilling ? END_AT : BEGIN_BELOW);
        if (lane->refilling && refill_can_take(lane) && (!lane->guest || has_earned) &&
            (!refill.to || fill_of(lane) < fill_of(refill.to)))
            refill.to = lane;
    }
    return refill.to && refill.from && fill_of(refill.from) > mean ? refill : (struct refill){ 0 };
}
