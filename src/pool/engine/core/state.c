#include "pool/engine/core/state.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    DRIVE_SLICE_BLOCKS = 256,
    DRIVE_DEPTH = 64
};

static void lay_out_channel(struct engine *engine, struct channel *channel, int64_t first_segment)
{
    const struct layout *layout = &engine->layout;
    int64_t reserved = format_reserved_blocks(layout, channel->index) >> engine->segment_shift;

    channel->first_address = (uint32_t)first_segment << engine->segment_shift;
    channel->segments = engine->segments + first_segment;
    channel->usable_segments = channel->free_count = channel->segment_count - reserved;
    ring_reset(&channel->free);
    EACH_SEGMENT (segment, channel) {
        segment->channel = channel->index;
        ring_reset(&segment->link);
        if (segment - channel->segments >= reserved) {
            segment->state = SEGMENT_FREE;
            ring_move(&segment->link, &channel->free);
        }
    }
}

struct engine *state_create(const struct engine_setup *setup, const struct layout *layout)
{
    struct engine *engine = weir_new(struct engine, 1);
    int64_t first_segment = 0;

    engine->setup = *setup;
    engine->events = setup->events;
    engine->layout = *layout;
    engine->segment_shift = __builtin_ctz(layout->segment_blocks);
    engine->data_blocks = format_data_blocks(layout->segment_blocks);
    engine->slice_blocks = layout->slowdown ? NAND_PAGE_BLOCKS : DRIVE_SLICE_BLOCKS;
    engine->depth = layout->slowdown ? NAND_DEPTH : DRIVE_DEPTH;
    EACH_CHANNEL (channel, engine) {
        channel->index = (int)(channel - engine->channels);
        channel->segment_count = layout->channels[channel->index].blocks >> engine->segment_shift;
        engine->segment_count += channel->segment_count;
        engine->bytes_per_s += layout->channels[channel->index].bytes_per_s;
    }
    engine->segments = weir_new(struct segment, engine->segment_count);
    EACH_CHANNEL (channel, engine) {
        lay_out_channel(engine, channel, first_segment);
        first_segment += channel->segment_count;
    }
    engine->placeholder = volume_create(engine, 0);
    return engine;
}

void state_destroy(struct engine *engine)
{
    EACH_VOLUME (volume, engine)
        volume_destroy(volume);
    volume_destroy(engine->placeholder);
    EACH_CHANNEL (channel, engine) {
        free(channel->lanes.at);
        free(engine->catalog.stored[channel->index]);
        free(engine->catalog.wear[channel->index]);
    }
    WEIR_EACH (op, &engine->ops) {
        free((*op)->context);
        free(*op);
    }
    free(engine->ops.at);
    free(engine->catalog.waiters.at);
    free(engine->volumes.at);
    free(engine->segments);
    free(engine);
}

struct volume *volume_create(struct engine *engine, uint32_t id)
{
    struct volume *volume = weir_new(struct volume, 1);

    volume->engine = engine;
    volume->id = id;
    volume->window_began_ns = volume->commit.began_ns = engine_now_ns(engine);
    volume->lanes = weir_new(struct lane, engine->layout.channel_count);
    ring_reset(&volume->retired);
    ring_reset(&volume->commit.retired);
    EACH_LANE (lane, volume) {
        lane->volume = volume;
        lane->channel = &engine->channels[lane - volume->lanes];
        lane->guest = id != 0;
        lane->depth = lane->background_depth = 1;
        for (int step = 0; step <= FULLNESS_STEPS; step++)
            ring_reset(&lane->sealed[step]);
    }
    return volume;
}

void volume_destroy(struct volume *volume)
{
    EACH_LANE (lane, volume) {
        free(lane->streams[HOT].footer);
        free(lane->streams[COLD].footer);
        free(lane->collector);
    }
    map_clear(&volume->map);
    free(volume->commit.batch);
    free(volume->log.pending.at);
    free(volume->log.pairs.at);
    free(volume->lanes);
    free(volume);
}

static void wake(void *subject)
{
    struct volume *volume = subject;

    volume->waking = false;
    volume->events--;
    volume->engine->advance(volume);
}

void volume_wake(struct volume *volume)
{
    if (volume->waking || volume->id == 0)
        return;
    volume->waking = true;
    volume->events++;
    events_after(volume->engine->events, 0, wake, volume);
}

int64_t volume_guaranteed_bytes_per_s(const struct volume *volume)
{
    int64_t sum = 0;

    EACH_LANE (lane, volume)
        sum += volume->engine->layout.channels[lane->channel->index].bytes_per_s * lane->parts;
    return sum / CHANNEL_PARTS;
}

static void notice(const struct engine *engine, const char *sentence)
{
    if (engine->setup.notice)
        engine->setup.notice(engine->setup.listener, sentence);
}

__attribute__((format(printf, 3, 0))) static void remark(struct volume *volume, bool kept,
                                                         const char *format, va_list arguments)
{
    char text[sizeof(volume->remark)], sentence[VOLUME_NAME_BYTES + sizeof(text) + 16];

    vsnprintf(text, sizeof(text), format, arguments);
    if (kept)
        strcpy(volume->remark, text);
    snprintf(sentence, sizeof(sentence), "volume %s: %s", volume->settings.name, text);
    notice(volume->engine, sentence);
}

void volume_remark(struct volume *volume, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    remark(volume, volume->health == VOLUME_WELL, format, arguments);
    va_end(arguments);
}

void volume_notice(struct volume *volume, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    remark(volume, false, format, arguments);
    va_end(arguments);
}

void channel_name_stranded(struct engine *engine, const struct channel *channel)
{
    EACH_VOLUME (volume, engine) {
        int64_t bytes = volume->lanes[channel->index].live_blocks * BLOCK_BYTES;

        if (channel->error && volume->health == VOLUME_WELL && bytes > 0)
            volume_notice(volume, "%s of its data is on channel %d, which it borrowed",
                          weir_size_format(bytes).text, channel->index);
    }
}

void volume_degrade(struct volume *volume, enum volume_health health, const char *format, ...)
{
    va_list arguments;

    if (volume->health >= health || volume->id == 0)
        return;
    volume->health = health;
    va_start(arguments, format);
    remark(volume, true, format, arguments);
    va_end(arguments);
    volume_wake(volume);
}

void volume_fail(struct volume *volume, const struct channel *channel)
{
    volume_degrade(volume, VOLUME_READ_ONLY,
                   "read-only, as channel %d is dead; copy its data off, or bring the channel "
                   "back and start again",
                   channel->index);
}

void channel_fail(struct engine *engine, struct channel *channel, int error, const char *why)
{
    char sentence[160];

    if (channel->error)
        return;
    channel->error = error;
    snprintf(sentence, sizeof(sentence), "channel %d is dead: %s: %s", channel->index, why,
             strerror(-error));
    notice(engine, sentence);
    EACH_VOLUME (volume, engine) {
        uint64_t bit = UINT64_C(1) << channel->index;

        volume->writable &= ~bit;
        if ((volume->home | volume->unsynced) & bit)
            volume_fail(volume, channel);
    }
    channel_name_stranded(engine, channel);
}
