#include "pool/engine/core/state.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    DRIVE_SLICE_BLOCKS = 256,
    DRIVE_DEPTH = 64,
    STEP_SLICES = 4
};

void channel_lay_out(struct engine *engine, struct channel *channel)
{
    const struct layout *layout = &engine->layout;
    int index = (int)(channel - engine->channels);
    int64_t first_segment = layout->channels[index].first_segment;
    int64_t reserved = format_reserved_blocks(layout, index) >> engine->segment_shift;
    bool is_removed = layout->channels[index].state == CHANNEL_REMOVED;

    EACH_SEGMENT (segment, channel)
        *segment = (struct segment){ .state = SEGMENT_RESERVED };
    free(channel->lanes.at);
    *channel = (struct channel){ index,
                                 is_removed,
                                 is_removed ? -ENODEV : 0,
                                 (uint32_t)first_segment << engine->segment_shift,
                                 engine->segments + first_segment,
                                 .segment_count =
                                     layout->channels[index].blocks >> engine->segment_shift };
    channel->usable_segments = channel->free_count = max64(channel->segment_count - reserved, 0);
    channel->barred_until_ns = layout->channels[index].state == CHANNEL_IN_USE ? 0 : INT64_MAX;
    engine->segment_count = layout->segment_count;
    engine->bytes_per_s = engine->channels_in_pool = 0;
    for (int i = 0; i < layout->channel_count; i++) {
        engine->bytes_per_s += layout->channels[i].bytes_per_s;
        engine->channels_in_pool += layout->channels[i].state != CHANNEL_REMOVED;
    }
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

    engine->setup = *setup;
    engine->events = setup->events;
    engine->layout = *layout;
    engine->segment_shift = __builtin_ctz(layout->segment_blocks);
    engine->data_blocks = format_data_blocks(layout->segment_blocks);
    engine->slice_blocks = layout->slowdown ? NAND_PAGE_BLOCKS : DRIVE_SLICE_BLOCKS;
    engine->depth = layout->slowdown ? NAND_DEPTH : DRIVE_DEPTH;
    /* Segments and lanes are pointed to, so they get room for later channels now. */
    engine->most_segments = layout->segment_count + setup->spare_segments;
    engine->most_channels = setup->spare_segments > 0 ? POOL_CHANNELS : layout->channel_count;
    engine->segments = weir_new(struct segment, engine->most_segments);
    EACH_CHANNEL (channel, engine)
        channel_lay_out(engine, channel);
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
    volume->id = volume->data_id = id;
    volume->window_began_ns = volume->commit.began_ns = engine_now_ns(engine);
    volume->lanes = weir_new(struct lane, engine->most_channels);
    layers_push(&volume->layers, 0, LAYER_TOP);
    ring_reset(&volume->retired);
    ring_reset(&volume->mirror.ios);
    ring_reset(&volume->commit.retired);
    for (struct lane *lane = volume->lanes; lane < volume->lanes + engine->most_channels; lane++) {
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
    for (struct link *io = volume->mirror.ios.next, *next; io != &volume->mirror.ios; io = next) {
        next = io->next;
        free(io);
    }
    layers_release(&volume->layers);
    free(volume->origin.io);
    commit_free_batch(&volume->commit);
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

bool volume_is_wholly_readable(const struct volume *volume)
{
    EACH_LANE (lane, volume)
        if (lane->channel->error && lane->live_blocks > 0)
            return false;
    return true;
}

uint64_t volume_twin_channels(const struct volume *volume)
{
    uint64_t channels = 0;

    if (!volume || !volume->twin)
        return 0;
    EACH_LANE (lane, volume->twin)
        channels |= lane->held > 0 || lane->credit > 0 ? lane_bit(lane) : 0;
    return channels | volume->twin->home;
}

/* A target that is missed anyway must not keep a volume on one copy for ever. */
static bool is_pausing(const struct slo_monitor *monitor)
{
    return monitor->ticks_in_debt > 0 &&
           monitor->ticks_in_debt * TICK_NS % (5 * SECOND_NS) < 4 * SECOND_NS;
}

bool volume_may_disturb(const struct volume *volume, uint64_t channels)
{
    EACH_VOLUME (owner, volume->engine)
        if (owner->home & channels && is_pausing(&owner->monitor))
            return false;
    return true;
}

int64_t volume_step_blocks(const struct volume *volume, uint64_t channels)
{
    const struct engine *engine = volume->engine;
    int64_t blocks = min64(STEP_SLICES * engine->slice_blocks, MOST_STEP_BLOCKS);

    if (!volume_may_disturb(volume, channels))
        return 0;
    EACH_VOLUME (owner, engine)
        if (owner->home & channels && engine_now_ns(engine) < owner->monitor.wary_until_ns)
            return blocks / STEP_SLICES;
    return blocks;
}

void engine_notice(const struct engine *engine, const char *sentence)
{
    if (engine->setup.notice)
        engine->setup.notice(engine->setup.listener, sentence);
}

__attribute__((format(printf, 3, 0))) static void remark(struct volume *volume, bool kept,
                                                         const char *format, va_list arguments)
{
    char text[sizeof(volume->remark)], sentence[VOLUME_NAME_BYTES + sizeof(text) + 32];

    vsnprintf(text, sizeof(text), format, arguments);
    if (kept)
        strcpy(volume->remark, text);
    snprintf(sentence, sizeof(sentence), "volume %s%s: %s", volume->settings.name,
             !volume->twin       ? ""
             : volume->is_second ? ", copy 2"
                                 : ", copy 1",
             text);
    engine_notice(volume->engine, sentence);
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
                   volume->twin && volume_is_current(volume->twin)
                       ? "given up, as channel %d is dead; the other copy serves"
                       : "read-only, as channel %d is dead; copy its data off, or bring the "
                         "channel back and start again",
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
    engine_notice(engine, sentence);
    EACH_VOLUME (volume, engine) {
        uint64_t bit = UINT64_C(1) << channel->index;

        volume->writable &= ~bit;
        if (volume->twin && volume->lanes[channel->index].held > 0)
            mirror_restart_sync(volume);
        if ((volume->home | volume->unsynced) & bit)
            volume_fail(volume, channel);
    }
    channel_name_stranded(engine, channel);
}
