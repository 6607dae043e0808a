#include "pool/engine/store/wear.h"

enum {
    WEAR_GAP = 16,
    ERASES_PER_LOOK = 32,
    ERASES_PER_LEVELLING = 4,
    STRETCH_SEGMENTS = 4096, /* that one look covers */
    UNSAVED_PER_STRETCH = 256
};

void wear_survey(struct channel *channel)
{
    channel->least_erases = INT64_MAX;
    EACH_SEGMENT (segment, channel) {
        if (segment->state == SEGMENT_RESERVED)
            continue;
        if (segment->erases < channel->least_erases) {
            channel->least_erases = segment->erases;
            channel->least_worn = 0;
        }
        channel->least_worn += segment->erases == channel->least_erases;
        channel->most_erases = max64(channel->most_erases, segment->erases);
    }
}

void wear_count(struct lane *lane, struct segment *segment)
{
    struct channel *channel = lane->channel;

    channel->erases++;
    lane->levelling_wait--;
    if (segment->erases++ == channel->least_erases && --channel->least_worn == 0)
        wear_survey(channel);
    channel->most_erases = max64(channel->most_erases, segment->erases);
}

struct segment *wear_find_lagging(struct lane *lane)
{
    const struct channel *channel = lane->channel;
    int64_t end = min64(lane->levelling_from + STRETCH_SEGMENTS, channel->segment_count);
    struct segment *least = NULL;

    if (lane->levelling_wait > 0)
        return NULL;
    for (int64_t i = lane->levelling_from; i < end; i++) {
        struct segment *segment = &channel->segments[i];

        if (segment->lane == lane && segment->state == SEGMENT_SEALED &&
            (!least || segment->erases < least->erases))
            least = segment;
    }
    if (least && least->erases + WEAR_GAP < channel->most_erases) {
        lane->levelling_wait = ERASES_PER_LEVELLING;
        return least;
    }
    lane->levelling_wait = ERASES_PER_LOOK;
    lane->levelling_from = end < channel->segment_count ? end : 0;
    return NULL;
}

bool wear_is_worth_saving(const struct engine *engine, const struct channel *channel)
{
    int64_t stretches = engine->stopping ? 0 : channel->segment_count / STRETCH_SEGMENTS;

    return channel->erases - channel->saved_erases > stretches * UNSAVED_PER_STRETCH;
}
