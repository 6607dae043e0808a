#include "pool/engine/store/replay.h"

#include <inttypes.h>

#include "pool/engine/core/scheduler.h"
#include "pool/engine/store/log.h"

struct replay {
    struct volume *volume;
    struct log_block *copies[LOG_COPIES]; /* the tail's pair of segments */
    /* The blocks that are not yet applied, as their batch may be cut short; and where it began. */
    WEIR_ARRAY(struct log_block) batch;
    struct log_place batch_place;
    int64_t batch_pairs;
};

static bool is_segment(const struct engine *engine, uint32_t index)
{
    return index < engine->segment_count && engine->segments[index].state != SEGMENT_RESERVED;
}

static bool is_place(const struct engine *engine, const struct log_place *place)
{
    return is_segment(engine, place->segments[0]) && is_segment(engine, place->segments[1]) &&
           place->segments[0] != place->segments[1] &&
           place->offset < (uint32_t)engine->data_blocks;
}

static bool is_entry(const struct engine *engine, uint64_t entry)
{
    uint32_t address = entry_address(entry);

    return !entry_has_data(entry) ||
           /* It may lie on a channel that was removed after a later record moved it. */
           (address >> engine->segment_shift < engine->segment_count &&
            (int)(address & (engine->layout.segment_blocks - 1)) < engine->data_blocks);
}

static int transfer(const struct replay *replay, enum operation_kind kind, int copy, int64_t offset,
                    int64_t blocks, void *bytes)
{
    struct engine *engine = replay->volume->engine;
    const struct segment *segment = &engine->segments[replay->volume->log.tail.segments[copy]];
    const struct channel *channel = &engine->channels[segment->channel];

    return channel->absent
               ? channel->error
               : medium_do(engine->setup.medium, kind, channel->index,
                           segment_address(engine, segment) - channel->first_address + offset,
                           blocks, bytes);
}

static void enter_pair(struct replay *replay)
{
    struct engine *engine = replay->volume->engine;
    struct log *log = &replay->volume->log;
    struct log_pair *pair = weir_push(&log->pairs);

    pair->first_serial = log->tail.serial - log->tail.offset;
    for (int copy = 0; copy < LOG_COPIES; copy++) {
        struct log_block *blocks = replay->copies[copy];

        pair->segments[copy] = &engine->segments[log->tail.segments[copy]];
        if (transfer(replay, OPERATION_READ, copy, 0, engine->data_blocks, blocks) == 0)
            continue;
        for (int i = 0; i < engine->data_blocks; i++) {
            if (transfer(replay, OPERATION_READ, copy, i, 1, &blocks[i]) < 0)
                blocks[i] = (struct log_block){ 0 };
        }
    }
}

static bool begins_as_next(const struct volume *volume, const struct log_block *block)
{
    return block->serial == volume->log.tail.serial &&
           block->previous_sum == volume->log.tail.previous_sum;
}

static bool is_next(const struct volume *volume, const struct log_block *block)
{
    return begins_as_next(volume, block) && block->sum == log_block_sum(volume, block);
}

/* Writes the block at the tail of one copy. False if its channel is dead. */
static bool rewrite(struct replay *replay, int copy, struct log_block *block)
{
    struct volume *volume = replay->volume;
    struct engine *engine = volume->engine;
    struct channel *channel =
        &engine->channels[engine->segments[volume->log.tail.segments[copy]].channel];
    int rc;

    if (!channel->error && volume_is_writable(volume) &&
        (rc = transfer(replay, OPERATION_WRITE, copy, volume->log.tail.offset, 1, block)) < 0)
        channel_fail(engine, channel, rc, "a write failed");
    /* A log that is still on its way from a former home depends on that too. */
    if (channel->error)
        volume_fail(volume, channel);
    return !channel->error;
}

static void repair(struct replay *replay, int copy, struct log_block *block)
{
    replay->volume->log.repaired_blocks += rewrite(replay, copy, block);
}

/* The next commit could be torn too, and bring just the sectors that a torn block lacks. That block
 * would then count, though the data that it names is gone. */
static void wipe_torn_tail(struct replay *replay)
{
    for (int copy = 0; copy < LOG_COPIES; copy++) {
        struct log_block *block = &replay->copies[copy][replay->volume->log.tail.offset];

        if (begins_as_next(replay->volume, block))
            rewrite(replay, copy, memset(block, 0, BLOCK_BYTES));
    }
}

/* NULL at the end of the log. */
static const struct log_block *next_block(struct replay *replay)
{
    struct log_block *first = &replay->copies[0][replay->volume->log.tail.offset];
    struct log_block *second = &replay->copies[1][replay->volume->log.tail.offset];

    if (is_next(replay->volume, first)) {
        if (memcmp(first, second, BLOCK_BYTES) != 0)
            repair(replay, 1, first);
        return first;
    }
    if (!is_next(replay->volume, second))
        return NULL;
    repair(replay, 0, second);
    return second;
}

static void drop(struct volume *volume, int64_t block, int64_t end)
{
    WEIR_EACH (layer, &volume->layers)
        MAP_EACH (dropped, &layer->map, block, end)
            layer_swap(layer, dropped, ENTRY_NONE);
}

/* In version 1 the start of a batch counted, so a crash could keep an image and take the record of
 * a trim. What that image passes over would be there now, and gone once the root has moved. */
static void pass_over(struct volume *volume, const struct log_block *block, int64_t end)
{
    if (volume->log.in_checkpoint && block->blocks_left == 0)
        drop(volume, volume->log.checkpoint_block, end);
}

static void apply_mark(struct replay *replay, const struct log_block *block, int64_t mark)
{
    struct log *log = &replay->volume->log;

    if (mark == MARK_CHECKPOINT_BEGINS) {
        log->checkpoint_place = replay->batch_place;
        log->checkpoint_layer_id = RECORD_LAST_LAYER;
        log->checkpoint_block = 0;
    } else if (log->in_checkpoint) {
        pass_over(replay->volume, block, layers_end(&replay->volume->layers));
        log->root = log->checkpoint_place;
    }
    log->in_checkpoint = mark == MARK_CHECKPOINT_BEGINS;
}

/* An older layer that the catalog lacks was merged or rolled back. */
static bool apply_entries(struct volume *volume, struct record record, const uint64_t *entries)
{
    struct layer *layer = layers_find(&volume->layers, record.layer_id);

    for (int64_t i = 0, count = record_entries(record); i < count; i++) {
        if (!is_entry(volume->engine, entries[i]))
            return false;
        if (layer)
            layer_swap(layer, record.block + i, entries[i]);
    }
    return record.layer_id <= layers_top(&volume->layers)->id;
}

static void prefetch(const struct volume *volume, const struct log_block *block)
{
    const struct map *top = &layers_top(&volume->layers)->map;

    for (int64_t at = 0; at < block->word_count; at++) {
        struct record record = record_unpack(block->words[at]);

        map_prefetch(top, record.block);
        at += record_entries(record);
    }
}

static bool apply(struct replay *replay, const struct log_block *block)
{
    struct volume *volume = replay->volume;

    if (block->word_count > LOG_WORDS)
        return false;
    prefetch(volume, block);
    for (const uint64_t *at = block->words, *end = at + block->word_count; at < end;) {
        struct record record = record_unpack(*at++);
        int64_t entries = record_entries(record), record_end = record.block + record.blocks;

        if (entries > end - at ||
            record_end > volume->engine->segment_count << volume->engine->segment_shift ||
            !apply_entries(volume, record, at))
            return false;
        at += entries;
        if (record.kind == RECORD_IMAGE) {
            pass_over(volume, block, record.block);
            volume->log.checkpoint_layer_id = record.layer_id;
            volume->log.checkpoint_block = record_end;
        } else if (record.kind == RECORD_MARK) {
            apply_mark(replay, block, record.block);
        } else if (record.kind == RECORD_TRIM) {
            drop(volume, record.block, record_end);
        }
    }
    return true;
}

static bool apply_batch(struct replay *replay)
{
    WEIR_EACH (block, &replay->batch)
        if (!apply(replay, block))
            return false;
    replay->batch.count = 0;
    return true;
}

/* A crash leaves a gap only in the last batch. Any other is damage, and what follows it must not
 * be dropped in silence. */
static bool ends_too_soon(const struct replay *replay)
{
    const struct volume *volume = replay->volume;
    const struct log_place *tail = &volume->log.tail;

    for (int copy = 0; copy < LOG_COPIES; copy++) {
        for (int64_t i = tail->offset + 1; i < volume->engine->data_blocks; i++) {
            const struct log_block *block = &replay->copies[copy][i];

            if (block->durable_serial > replay->batch_place.serial &&
                block->sum == log_block_sum(volume, block))
                return true;
        }
    }
    return replay->batch_place.serial < volume->log.durable_serial;
}

static bool is_out_of_sight(const struct volume *volume)
{
    const struct engine *engine = volume->engine;
    int absent = 0;

    for (int copy = 0; copy < LOG_COPIES && is_place(engine, &volume->log.tail); copy++)
        absent +=
            engine->channels[engine->segments[volume->log.tail.segments[copy]].channel].absent;
    return absent == LOG_COPIES;
}

static bool follow(struct replay *replay)
{
    struct volume *volume = replay->volume;
    struct log_place *tail = &volume->log.tail;

    *tail = volume->log.root;
    if (!is_place(volume->engine, tail))
        return false;
    enter_pair(replay);
    for (const struct log_block *block;;) {
        if (replay->batch.count == 0) {
            replay->batch_place = *tail;
            replay->batch_pairs = volume->log.pairs.count;
        }
        if (!(block = next_block(replay)))
            break;
        struct log_place next = { tail->serial + 1,
                                  { block->next_segments[0], block->next_segments[1] },
                                  block->next_offset,
                                  block->sum };

        *weir_push(&replay->batch) = *block;
        if (!is_place(volume->engine, &next) || (block->blocks_left <= 1 && !apply_batch(replay)))
            return false;
        *tail = next;
        if (next.offset == 0)
            enter_pair(replay);
    }
    return !is_out_of_sight(volume) && !ends_too_soon(replay);
}

/* The log ends where a batch that was cut short began. */
static void rewind_tail(struct replay *replay)
{
    struct log *log = &replay->volume->log;

    log->tail = replay->batch_place;
    if (log->pairs.count > replay->batch_pairs) {
        log->pairs.count = replay->batch_pairs - 1;
        enter_pair(replay);
    }
    log->durable_serial = log->tail.serial;
    /* It may have counted on blocks that the crash took. */
    if (log->moved_serial > log->tail.serial + 1)
        log->moved_serial = log->tail.serial + 1;
}

void replay_log(struct volume *volume)
{
    struct log *log = &volume->log;
    struct replay replay = { .volume = volume,
                             .copies = { format_new_blocks(volume->engine->data_blocks),
                                         format_new_blocks(volume->engine->data_blocks) } };
    struct log_place root = log->root;

    if (follow(&replay)) {
        rewind_tail(&replay);
        EACH_LANE (lane, volume) {
            if (!lane->guest && lane->channel->error)
                volume_fail(volume, lane->channel);
        }
        wipe_torn_tail(&replay);
    } else {
        if (is_out_of_sight(volume))
            volume_degrade(volume, VOLUME_LOST,
                           volume->twin ? "its log lies on dead channels"
                                        : "not served, as its log lies on dead channels; bring "
                                          "them back and start again");
        else
            volume_degrade(
                volume, VOLUME_LOST,
                "not served, as no copy of block %" PRIu64
                " of its log is sound: its channels are damaged, or older copies than the others",
                log->tail.serial);
        layers_empty(&volume->layers);
        log->pairs.count = 0;
        log->root = log->tail = root;
    }
    /* What a volume that is not well keeps must stay as it is, in case it gets well again. */
    if (volume->health != VOLUME_WELL)
        log->root = root;
    free(replay.batch.at);
    free(replay.copies[0]);
    free(replay.copies[1]);
}
