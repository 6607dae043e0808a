#include "pool/engine/recovery.h"

#include <errno.h>

#include "common/fail.h"
#include "pool/engine/core/scheduler.h"
#include "pool/engine/mirror.h"
#include "pool/engine/placement.h"
#include "pool/engine/store/access.h"
#include "pool/engine/store/catalog.h"
#include "pool/engine/store/replay.h"
#include "pool/engine/store/space.h"

/* A killed server leaves writes that can be read but that a power cut would still take. */
static void sync_channels(struct engine *engine)
{
    EACH_CHANNEL (channel, engine) {
        int rc = channel->error || engine->setup.read_only
                     ? 0
                     : medium_do(engine->setup.medium, OPERATION_SYNC, channel->index, 0, 0, NULL);

        if (rc < 0)
            channel_fail(engine, channel, rc, "a sync failed");
    }
}

static void note_conflict(struct volume *volume)
{
    volume_degrade(volume, VOLUME_READ_ONLY,
                   "read-only, as its log names segments that are used otherwise");
}

static void claim_log(struct volume *volume)
{
    struct log *log = &volume->log;
    int64_t kept = 0;

    for (int64_t i = 0; i < log->pairs.count; i++) {
        if (i + 1 == log->pairs.count || log->pairs.at[i + 1].first_serial > log->root.serial)
            log->pairs.at[kept++] = log->pairs.at[i];
    }
    log->pairs.count = kept;
    WEIR_EACH (pair, &log->pairs) {
        for (int copy = 0; copy < LOG_COPIES; copy++) {
            struct segment *segment = pair->segments[copy];

            if (segment->state != SEGMENT_FREE) {
                note_conflict(volume);
                continue;
            }
            space_claim(&volume->lanes[segment->channel], segment, SEGMENT_LOG);
            if (pair->first_serial < log->moved_serial)
                space_leave_log_quota(segment);
        }
    }
}

/* `ends` gets, for each segment, the offset after its last live block. */
static void claim_data(struct volume *volume, const struct map *map, int *ends)
{
    struct engine *engine = volume->engine;

    MAP_EACH_DATA (block, map) {
        uint32_t address = entry_address(map_get(map, block));
        struct segment *segment = segment_at(engine, address);
        struct lane *lane = &volume->lanes[segment->channel];
        int *end = &ends[segment - engine->segments];

        if (segment->state == SEGMENT_FREE)
            space_claim(lane, segment, SEGMENT_CLOSING);
        if (segment->lane != lane || segment->state != SEGMENT_CLOSING ||
            segment->live == engine->data_blocks) {
            note_conflict(volume);
            continue;
        }
        segment->live++;
        lane->live_blocks++;
        *end = (int)max64(*end, (address & (engine->layout.segment_blocks - 1)) + 1);
    }
}

/* The log of a volume that is not well may go on where it cannot be seen now. What bears its label
 * is kept, so that it is whole again when its channels are. */
static void keep_labelled(struct engine *engine, struct channel *channel)
{
    struct label *label = format_new_blocks(1);

    EACH_SEGMENT (segment, channel) {
        int64_t block = ((segment - channel->segments + 1) << engine->segment_shift) - 1;

        if (segment->state != SEGMENT_FREE ||
            medium_do(engine->setup.medium, OPERATION_READ, channel->index, block, 1, label) < 0 ||
            label->sum != format_sum_of_rest(engine->layout.secret, label, sizeof(*label)))
            continue;
        EACH_VOLUME (volume, engine) {
            if (volume->id == label->volume_id && volume->health != VOLUME_WELL &&
                !volume->is_blank)
                space_claim(&volume->lanes[channel->index], segment, SEGMENT_ASIDE);
        }
    }
    free(label);
}

/* The collector may have been cut off with its last free segment half full. It goes on in the one
 * that has most room at its end. */
static void reopen(struct engine *engine, struct segment *segment, int end)
{
    struct lane *lane = segment->lane;
    struct stream *cold = &lane->streams[COLD], *hot = &lane->streams[HOT];
    struct stream stream = { segment, segment_address(engine, segment) + end,
                             engine->data_blocks - end, NULL };

    if (lane->guest || !volume_is_writable(lane->volume))
        return;
    if (stream.room > cold->room) {
        *hot = *cold;
        *cold = stream;
    } else if (stream.room > hot->room) {
        *hot = stream;
    }
}

static void rebuild_footers(struct volume *volume)
{
    const struct engine *engine = volume->engine;

    EACH_LANE (lane, volume) {
        for (struct stream *stream = lane->streams; stream < lane->streams + TEMPERATURES;
             stream++) {
            if (!stream->segment)
                continue;
            stream->segment->state = SEGMENT_OPEN;
            stream->footer = format_new_blocks(format_footer_blocks(engine->layout.segment_blocks));
        }
    }
    WEIR_EACH (layer, &volume->layers)
        MAP_EACH_DATA (block, &layer->map) {
            uint32_t address = entry_address(map_get(&layer->map, block));
            const struct segment *segment = segment_at(engine, address);

            if (segment->state == SEGMENT_OPEN && segment->lane->volume == volume) {
                const struct stream *streams = segment->lane->streams;

                streams[streams[COLD].segment == segment ? COLD : HOT]
                    .footer[address & (engine->layout.segment_blocks - 1)] = block;
            }
        }
}

static int by_wear(const void *a, const void *b)
{
    const struct segment *first = *(struct segment *const *)a,
                         *second = *(struct segment *const *)b;

    return first->erases != second->erases ? weir_order(first->erases, second->erases)
                                           : weir_order(first, second);
}

static void queue_free_by_wear(struct channel *channel)
{
    WEIR_ARRAY(struct segment *) segments = { 0 };

    for (struct link *link = channel->free.next; link != &channel->free; link = link->next)
        *weir_push(&segments) = (struct segment *)link;
    weir_sort(&segments, by_wear);
    WEIR_EACH (segment, &segments)
        ring_move(&(*segment)->link, &channel->free);
    free(segments.at);
}

static void claim_segments(struct engine *engine)
{
    int *ends = weir_new(int, engine->segment_count);
    bool all_well = true;
    WEIR_ARRAY(struct volume *) order = { 0 };

    /* If two logs name a segment, the one that is up to date has it. */
    for (int is_current = 1; is_current >= 0; is_current--)
        EACH_VOLUME (volume, engine)
            if (volume_is_current(volume) == is_current)
                *weir_push(&order) = volume;
    WEIR_EACH (volume, &order) {
        claim_log(*volume);
        WEIR_EACH (layer, &(*volume)->layers)
            claim_data(*volume, &layer->map, ends);
        all_well &= (*volume)->health == VOLUME_WELL;
    }
    free(order.at);
    EACH_CHANNEL (channel, engine) {
        if (!all_well && !channel->absent)
            keep_labelled(engine, channel);
        queue_free_by_wear(channel);
        channel_name_stranded(engine, channel);
    }
    EACH_SEGMENT (segment, engine) {
        if (segment->state == SEGMENT_CLOSING)
            reopen(engine, segment, ends[segment - engine->segments]);
    }
    EACH_VOLUME (volume, engine)
        rebuild_footers(volume);
    EACH_SEGMENT (segment, engine) {
        if (segment->state == SEGMENT_CLOSING)
            space_seal(segment);
    }
    free(ends);
}

/* A copy that was dead, or a catalog of a part that was served apart, may have missed the growth
 * that a snapshot brought. */
static void check_guarantee(struct volume *volume)
{
    volume->is_cramped = volume_is_writable(volume) &&
                         (volume->is_stale || layers_count(&volume->layers, LAYER_MERGING) == 0) &&
                         !placement_holds(volume, placement_burden(volume, false));
    if (volume->is_cramped && !volume->twin)
        volume_remark(volume, "its guarantee is too small for its snapshots, so writes may fail; "
                              "give it more channels, or remove a snapshot");
}

int recovery_run(struct engine *engine, const int worse_copy[POOL_CHANNELS], struct weir_error *err)
{
    placement_apply(engine);
    sync_channels(engine);
    EACH_VOLUME (volume, engine)
        if (volume->is_blank)
            volume->health = VOLUME_LOST;
        else
            replay_log(volume);
    sync_channels(engine);
    EACH_VOLUME (volume, engine)
        mirror_recover(volume);
    if (!engine->setup.read_only && catalog_save_now(engine, worse_copy) < 0)
        return weir_fail(err, -EIO, "no channel of the pool can be written");
    engine->epoch = engine->catalog.generation;
    claim_segments(engine);
    space_recount(engine);
    /* A crash may have undone the trim that let a volume shrink. */
    EACH_VOLUME (volume, engine) {
        access_trim_beyond_end(volume);
        check_guarantee(volume);
    }
    return 0;
}
