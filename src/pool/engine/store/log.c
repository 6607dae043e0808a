#include "pool/engine/store/log.h"

#include <assert.h>

#include "pool/engine/store/space.h"

enum {
    BATCH_PER_RECORD = 3, /* a batch in a checkpoint is so many times its records */
    MOST_PENDING_BLOCKS = 2048,
    /* A record that is split over two blocks takes a word more, and may leave one unused. */
    SURE_WORDS = LOG_WORDS - 2
};

static int64_t batch_blocks(int64_t words)
{
    return divide_up(BATCH_PER_RECORD * (words + 2), SURE_WORDS);
}

/* The last write to be admitted may go beyond the limit. */
static int64_t most_batch_words(const struct engine *engine, int64_t pending_words)
{
    return pending_words + 2 * engine->slice_blocks;
}

struct log_budget log_budget(const struct engine *engine, int64_t quota)
{
    int64_t map_blocks = divide_up(quota * engine->data_blocks, SURE_WORDS - 2);
    int64_t pending_words = min64(max64(map_blocks / 4, 2), MOST_PENDING_BLOCKS) * LOG_WORDS;
    int64_t batch = batch_blocks(most_batch_words(engine, pending_words)) + 1;
    int64_t checkpoint = map_blocks * BATCH_PER_RECORD / (BATCH_PER_RECORD - 1) + batch;
    int64_t blocks = max64(checkpoint, engine->data_blocks) + batch + checkpoint;

    /* The root and the tail each lie somewhere within a segment. */
    return (struct log_budget){ pending_words, blocks, divide_up(blocks, engine->data_blocks) + 1 };
}

uint32_t log_block_sum(const struct volume *volume, const struct log_block *block)
{
    return format_sum_of_rest(volume->engine->layout.secret + volume->id, block, BLOCK_BYTES);
}

static void add_pair(struct volume *volume, struct log_place *place)
{
    struct log_pair *pair = weir_push(&volume->log.pairs);

    pair->first_serial = place->serial;
    place->offset = 0;
    for (int copy = 0; copy < LOG_COPIES; copy++) {
        pair->segments[copy] = space_take_for_log(volume->log.lanes[copy]);
        place->segments[copy] = pair->segments[copy] - volume->engine->segments;
    }
}

void log_begin(struct volume *volume)
{
    struct log *log = &volume->log;

    log->tail = (struct log_place){ .serial = 1, .previous_sum = volume->engine->epoch };
    add_pair(volume, &log->tail);
    log->root = log->tail;
    log->durable_serial = log->tail.serial;
}

bool log_prepare_move(struct volume *volume, struct log_budget budget)
{
    struct log *log = &volume->log;

    log->most_words = min64(log->most_words, budget.pending_words);
    return !log_is_moving(log) && log->pending.count + log->promised_words <=
                                      most_batch_words(volume->engine, budget.pending_words);
}

void log_move(struct volume *volume)
{
    volume->log.moved_serial = volume->log.tail.serial + 1;
    EACH_SEGMENT (segment, volume->engine) {
        if (segment->lane && segment->lane->volume == volume)
            space_leave_log_quota(segment);
    }
}

static uint64_t *extend(struct volume *volume, int64_t words)
{
    struct log *log = &volume->log;
    int64_t had = log->pending.count, half = log->most_words / 2;

    log->pending.count += words;
    log->pending.at =
        weir_grow(log->pending.at, &log->pending.capacity, log->pending.count, sizeof(uint64_t));
    if (had < half && log->pending.count >= half)
        volume_wake(volume);
    return log->pending.at + had;
}

uint64_t *log_put(struct volume *volume, struct layer *layer, int64_t block, int64_t blocks)
{
    struct log *log = &volume->log;
    struct record last = { .kind = RECORD_MARK };

    layer->logged_serial = log->tail.serial + 1;
    if (log->pending.count > 0)
        last = record_unpack(log->pending.at[log->last_record]);
    if (last.kind == RECORD_PUT && last.layer_id == layer->id &&
        last.block + last.blocks == block && last.blocks + blocks <= RECORD_MOST_ENTRIES) {
        last.blocks += blocks;
        log->pending.at[log->last_record] = record_pack(last);
        return extend(volume, blocks);
    }
    log->last_record = log->pending.count;

    uint64_t *words = extend(volume, 1 + blocks);

    *words = record_pack((struct record){ RECORD_PUT, block, blocks, layer->id });
    return words + 1;
}

void log_trim(struct volume *volume, int64_t block, int64_t blocks)
{
    for (int64_t piece; blocks > 0; block += piece, blocks -= piece) {
        piece = min64(blocks, RECORD_MOST_BLOCKS);
        volume->log.last_record = volume->log.pending.count;
        *extend(volume, 1) = record_pack((struct record){ RECORD_TRIM, block, piece, 0 });
    }
}

static void emit(struct log_batch *batch, struct record record, const uint64_t *entries)
{
    int64_t left = record_entries(record);

    do {
        struct log_block *block = &batch->blocks[batch->count - 1];

        if (block->word_count + 1 + (left > 0) > LOG_WORDS)
            block = &batch->blocks[batch->count++];

        int64_t here = min64(left, LOG_WORDS - block->word_count - 1);
        uint64_t *words = block->words + block->word_count;

        *words = record_pack((struct record){ record.kind, record.block,
                                              left > 0 ? here : record.blocks, record.layer_id });
        for (int64_t i = 0; i < here; i++)
            words[1 + i] = *entries++;
        block->word_count += 1 + here;
        record.block += here;
        left -= here;
    } while (left > 0);
}

/* A gap of one costs no more than a new record. So an image takes at most two words for an entry,
 * and about one for a block. */
static int64_t run_of(const uint64_t *entries, int64_t most)
{
    int64_t run = 1;

    while (run < most &&
           (entries[run] != ENTRY_NONE || (run + 1 < most && entries[run + 1] != ENTRY_NONE)))
        run++;
    return run;
}

/* False if the words ran out first. */
static bool emit_layer(struct log *log, struct log_batch *batch, const struct layer *layer,
                       int64_t *words)
{
    int64_t end = map_end(&layer->map);

    if (log->checkpoint_layer_id != layer->id)
        log->checkpoint_block = 0;
    log->checkpoint_layer_id = layer->id;
    while ((log->checkpoint_block = map_next(&layer->map, log->checkpoint_block, end)) < end) {
        int64_t block = log->checkpoint_block, within = block % MAP_PAGE_BLOCKS;
        const uint64_t *entries = layer->map.pages[block / MAP_PAGE_BLOCKS]->entries + within;

        if (*words < 2)
            return false;
        int64_t blocks = run_of(entries, min64(MAP_PAGE_BLOCKS - within, *words - 1));

        emit(batch, (struct record){ RECORD_IMAGE, block, blocks, layer->id }, entries);
        *words -= 1 + blocks;
        log->checkpoint_block += blocks;
    }
    return true;
}

/* From the top down, so that neither a merge nor a new layer makes it longer. */
static void emit_image(struct volume *volume, struct log_batch *batch, int64_t words)
{
    struct log *log = &volume->log;

    for (int64_t i = volume->layers.count - 1; i >= 0; i--) {
        const struct layer *layer = &volume->layers.at[i];

        if (layer->id <= log->checkpoint_layer_id && layer->state != LAYER_DROPPED &&
            !emit_layer(log, batch, layer, &words))
            return;
    }
    emit(batch, (struct record){ RECORD_MARK, MARK_CHECKPOINT_ENDS, 0, 0 }, NULL);
    log->in_checkpoint = false;
    batch->ends_checkpoint = true;
}

static bool is_leaving_pair(const struct log *log)
{
    return log->pairs.at[log->pairs.count - 1].first_serial < log->moved_serial;
}

static bool has_segments_for(const struct volume *volume, int64_t blocks)
{
    const struct log *log = &volume->log;
    int64_t data_blocks = volume->engine->data_blocks;
    int64_t pairs =
        ((is_leaving_pair(log) ? data_blocks - 1 : log->tail.offset) + blocks) / data_blocks;
    int64_t segments = log->lanes[0] == log->lanes[1] ? LOG_COPIES * pairs : pairs;

    for (int copy = 0; copy < LOG_COPIES; copy++) {
        const struct lane *lane = log->lanes[copy];

        if (segments > lane->channel->free_count || segments > lane->log_quota - lane->log_held)
            return false;
    }
    return true;
}

static void chain(struct volume *volume, struct log_block *block, struct log_place *place)
{
    struct log *log = &volume->log;

    *place = log->tail;
    log->tail.serial++;
    if ((int)++log->tail.offset == volume->engine->data_blocks || is_leaving_pair(log))
        add_pair(volume, &log->tail);
    block->previous_sum = place->previous_sum;
    block->serial = place->serial;
    block->durable_serial = log->durable_serial;
    block->epoch = volume->engine->epoch;
    memcpy(block->next_segments, log->tail.segments, sizeof(block->next_segments));
    block->next_offset = log->tail.offset;
    block->sum = log->tail.previous_sum = log_block_sum(volume, block);
}

/* One allocation, with the struct and the places in front of the aligned blocks. */
static struct log_batch *new_batch(int64_t blocks)
{
    int64_t front = divide_up(
        (int64_t)(sizeof(struct log_batch) + blocks * sizeof(struct log_place)), BLOCK_BYTES);
    struct log_batch *batch = format_new_large(front + blocks);

    batch->allocated_blocks = front + blocks;
    batch->places = (struct log_place *)(batch + 1);
    batch->blocks = (struct log_block *)batch + front;
    batch->count = 1;
    return batch;
}

struct log_batch *log_take_batch(struct volume *volume)
{
    struct log *log = &volume->log;
    bool moving = log_is_moving(log);
    bool begins =
        !log->in_checkpoint && !is_leaving_pair(log) &&
        (moving || (int64_t)(log->tail.serial - log->root.serial) >= volume->engine->data_blocks);
    int64_t words = log->pending.count;
    int64_t blocks = begins || log->in_checkpoint
                         ? batch_blocks(moving ? max64(words, log->most_words / 2) : words)
                         : words / SURE_WORDS + 1;

    if (!has_segments_for(volume, blocks))
        return NULL;

    struct log_batch *batch = new_batch(blocks);

    if (begins) {
        log->in_checkpoint = true;
        log->checkpoint_place = log->tail;
        log->checkpoint_layer_id = RECORD_LAST_LAYER;
        log->checkpoint_block = 0;
        emit(batch, (struct record){ RECORD_MARK, MARK_CHECKPOINT_BEGINS, 0, 0 }, NULL);
    }
    if (log->in_checkpoint)
        emit_image(volume, batch, blocks * SURE_WORDS - words - 2);
    for (int64_t at = 0; at < words; at++) {
        struct record record = record_unpack(log->pending.at[at]);

        emit(batch, record, log->pending.at + at + 1);
        at += record_entries(record);
    }
    assert(batch->count <= blocks);
    log->pending.count = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        batch->blocks[i].blocks_left = batch->count - i;
        chain(volume, &batch->blocks[i], &batch->places[i]);
    }
    return batch;
}

void log_free_before_root(struct volume *volume)
{
    struct log *log = &volume->log;
    int64_t gone = 0;

    for (; gone + 1 < log->pairs.count && log->pairs.at[gone + 1].first_serial <= log->root.serial;
         gone++) {
        for (int copy = 0; copy < LOG_COPIES; copy++)
            space_doom(log->pairs.at[gone].segments[copy]);
    }
    log->pairs.count -= gone;
    memmove(log->pairs.at, log->pairs.at + gone, log->pairs.count * sizeof(*log->pairs.at));
}
