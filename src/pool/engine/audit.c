#include <errno.h>
#include <inttypes.h>

#include "common/fail.h"
#include "pool/engine/core/state.h"

/* `named` counts the blocks of each segment; `taken` has a bit for each address. */
static int audit_map(const struct volume *volume, const struct map *map, int32_t *named,
                     uint8_t *taken, struct weir_error *err)
{
    MAP_EACH_DATA (block, map) {
        uint32_t address = entry_address(map_get(map, block));
        const struct segment *segment = segment_at(volume->engine, address);

        if (!segment->lane || segment->lane->volume != volume || segment->state == SEGMENT_LOG ||
            taken[address / 8] >> address % 8 & 1)
            return weir_fail(err, -EUCLEAN,
                             "volume %s: the place of block %" PRId64 " is also "
                             "used otherwise",
                             volume->settings.name, block);
        taken[address / 8] |= 1 << address % 8;
        named[segment - volume->engine->segments]++;
    }
    return 0;
}

static int audit_lane(const struct lane *lane, const int32_t *named, struct weir_error *err)
{
    const struct engine *engine = lane->volume->engine;
    int64_t held = 0, log_held = 0, live = 0, lent = lane->borrower ? lane->borrower->credit : 0;
    int64_t retiring = 0;

    EACH_SEGMENT (segment, lane->channel) {
        int32_t blocks = named[segment - engine->segments];

        lent += segment->lender == lane;
        if (segment->lane != lane)
            continue;
        if (segment->writers > 0 ? segment->live < blocks : segment->live != blocks)
            return weir_fail(err, -EUCLEAN, "volume %s: segment %td has %d live blocks, not %d",
                             lane->volume->settings.name, segment - engine->segments, blocks,
                             segment->live);
        held++;
        log_held += segment->on_log_quota;
        live += segment->live;
        retiring += !segment->on_log_quota && segment->state >= SEGMENT_RETIRED &&
                    segment->state <= SEGMENT_ERASING;
    }
    if (held != lane->held || log_held != lane->log_held || live != lane->live_blocks ||
        lent != lane->lent || retiring != lane->retiring)
        return weir_fail(err, -EUCLEAN, "volume %s: its segments on channel %d are miscounted",
                         lane->volume->settings.name, lane->channel->index);
    return 0;
}

int engine_audit(const struct engine *engine, struct weir_error *err)
{
    int32_t *named = weir_new(int32_t, engine->segment_count);
    uint8_t *taken = weir_new(uint8_t, (engine->segment_count << engine->segment_shift) / 8);
    int rc = 0;

    EACH_VOLUME (volume, engine) {
        if (rc < 0 || volume->leaving || volume->is_blank)
            continue;
        WEIR_EACH (layer, &volume->layers)
            rc = rc < 0 ? rc : audit_map(volume, &layer->map, named, taken, err);
        EACH_LANE (lane, volume)
            rc = rc < 0 ? rc : audit_lane(lane, named, err);
    }
    EACH_LANE (lane, engine->placeholder)
        rc = rc < 0 ? rc : audit_lane(lane, named, err);
    free(named);
    free(taken);
    return rc;
}
