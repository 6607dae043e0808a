#include "pool/engine/store/catalog.h"

#include <errno.h>

#include "pool/engine/core/scheduler.h"
#include "pool/engine/store/wear.h"

static int64_t layers_before(const struct stored_catalog *stored, uint32_t index)
{
    int64_t count = 0;

    for (uint32_t i = 0; i < index; i++)
        count += stored->volumes[i].layer_count;
    return count;
}

int64_t catalog_layer_count(const struct stored_catalog *stored)
{
    return layers_before(stored, stored->volume_count);
}

struct stored_layer *catalog_layers(const struct stored_catalog *stored, uint32_t index)
{
    return (struct stored_layer *)(stored->volumes + stored->volume_count) +
           layers_before(stored, index);
}

static int64_t stored_bytes(const struct stored_catalog *stored)
{
    return (const char *)catalog_layers(stored, stored->volume_count) - (const char *)stored;
}

uint32_t catalog_sum(const struct stored_catalog *stored)
{
    int64_t skipped = offsetof(struct stored_catalog, pool_id);

    return format_sum(0, (const char *)stored + skipped, stored_bytes(stored) - skipped);
}

static void encode_volume(const struct volume *volume, struct stored_volume *stored)
{
    const struct volume_settings *settings = &volume->settings;

    *stored = (struct stored_volume){
        .size_bytes = settings->size_bytes,
        .target_ns = settings->target_ns,
        .ceiling_bytes_per_s = settings->ceiling_bytes_per_s,
        .owner_uid = settings->owner_uid,
        .erases = volume->earlier_erases + volume->tally.erases,
        .home = volume->home,
        .id = volume->id,
        .asked_parts = settings->parts,
        .lane_parts = volume->lane_parts,
        .lend = settings->lend,
        .borrow = settings->borrow,
        .root = volume->log.root,
        .durable_serial = volume->log.durable_serial,
        .moved_serial = volume->log.moved_serial,
        .read_ops_per_s = settings->read_ops_per_s,
        .write_ops_per_s = settings->write_ops_per_s,
        .scrub_block = volume->mirror.is_scrubbing ? volume->mirror.scrub_block + 1 : 0,
        .mended_blocks = volume->mirror.mended_blocks,
        .lost_blocks = volume->mirror.lost_blocks,
        .data_id = volume->data_id,
        .is_second = volume->is_second,
        .is_stale = volume->is_stale,
        .is_blank = volume->is_blank,
        .is_fresh = volume->is_fresh,
        .top_layer_id = layers_top(&volume->layers)->id,
        .origin_data_id = volume->origin.data_id,
        .origin_view = volume->origin.view,
    };
    strcpy(stored->name, settings->name);
    strcpy(stored->token, settings->token);
}

static void encode_layers(const struct volume *volume, struct stored_catalog *stored,
                          uint32_t index)
{
    struct stored_layer *layers = catalog_layers(stored, index);

    WEIR_EACH (layer, &volume->layers) {
        if (layer->state == LAYER_TOP || layer->state == LAYER_DROPPED || volume->is_second)
            continue;
        layers[stored->volumes[index].layer_count++] =
            (struct stored_layer){ .id = layer->id,
                                   .snapshot = layer->state == LAYER_SNAPSHOT
                                                   ? layer->snapshot
                                                   : (struct snapshot){ .name = "" } };
    }
}

static void encode_wear(struct engine *engine, struct channel *channel)
{
    struct wear_block *blocks = engine->catalog.wear[channel->index] =
        format_new_blocks(format_wear_blocks(&engine->layout, channel->index));

    channel->saved_erases = channel->erases;
    for (int64_t i = 0; i < channel->segment_count; i++)
        blocks[i / WEAR_COUNTS].erases[i % WEAR_COUNTS] = channel->segments[i].erases;
    for (int64_t i = 0; i < format_wear_blocks(&engine->layout, channel->index); i++)
        blocks[i].sum = format_sum_of_rest(engine->layout.secret, &blocks[i], BLOCK_BYTES);
}

static void encode(const struct engine *engine, int channel, struct stored_catalog *stored)
{
    const struct layout *layout = &engine->layout;

    memcpy(stored->magic, CATALOG_MAGIC, sizeof(stored->magic));
    stored->version = POOL_FORMAT_VERSION;
    stored->pool_id = layout->pool_id;
    stored->secret = layout->secret;
    stored->generation = engine->catalog.generation;
    stored->segment_blocks = layout->segment_blocks;
    stored->slowdown = layout->slowdown;
    stored->channel_count = layout->channel_count;
    stored->channel = channel;
    stored->next_volume_id = engine->catalog.next_volume_id;
    for (int i = 0; i < layout->channel_count; i++) {
        stored->channels[i].blocks = layout->channels[i].blocks;
        stored->channels[i].bytes_per_s = layout->channels[i].bytes_per_s;
        stored->places[i].first_segment = layout->channels[i].first_segment;
        stored->places[i].state = layout->channels[i].state;
        stored->places[i].since_generation = layout->channels[i].since_generation;
    }
    stored->segment_count = layout->segment_count;
    EACH_VOLUME (volume, engine) {
        if (!volume->leaving)
            encode_volume(volume, &stored->volumes[stored->volume_count++]);
    }
    uint32_t index = 0;

    EACH_VOLUME (volume, engine)
        if (!volume->leaving)
            encode_layers(volume, stored, index++);
    stored->sum = catalog_sum(stored);
}

/* Before any flush is answered without the copies on those channels. */
static void record_skipped(struct engine *engine, uint64_t skipped)
{
    bool has_copies = false;

    EACH_VOLUME (volume, engine)
        has_copies |= volume->twin != NULL;
    engine->catalog.skipped &= skipped;
    if (!has_copies || skipped == engine->catalog.skipped || !engine->setup.record_generation)
        return;
    if (engine->setup.record_generation(engine->setup.recorder, engine->catalog.generation))
        engine->catalog.skipped = skipped;
}

static void encode_all(struct engine *engine)
{
    size_t bytes = offsetof(struct stored_catalog, volumes);

    EACH_VOLUME (volume, engine)
        bytes += sizeof(struct stored_volume) + volume->layers.count * sizeof(struct stored_layer);
    int64_t blocks = divide_up((int64_t)bytes, BLOCK_BYTES);

    engine->catalog.generation++;
    EACH_CHANNEL (channel, engine)
        if (!channel->error)
            encode(engine, channel->index,
                   engine->catalog.stored[channel->index] = format_new_blocks(blocks));
}

/* What goes to one copy's place on a channel. */
struct piece {
    int64_t block, blocks;
    void *bytes;
};

static struct piece catalog_piece(const struct engine *engine, int channel, int copy)
{
    struct stored_catalog *stored = engine->catalog.stored[channel];
    int64_t blocks = divide_up(stored_bytes(stored), BLOCK_BYTES);

    return (struct piece){ copy * CATALOG_BLOCKS, blocks, stored };
}

static struct piece wear_piece(const struct engine *engine, int channel, int copy)
{
    int64_t blocks = format_wear_blocks(&engine->layout, channel);

    return (struct piece){ 2 * CATALOG_BLOCKS + copy * blocks, blocks,
                           engine->catalog.wear[channel] };
}

static int conclude(struct engine *engine)
{
    uint64_t skipped = 0;
    int error = -EIO;

    EACH_CHANNEL (channel, engine) {
        if (!engine->catalog.stored[channel->index] && channel->segment_count > 0)
            skipped |= UINT64_C(1) << channel->index;
        if (!channel->error && engine->catalog.stored[channel->index])
            error = 0;
        free(engine->catalog.stored[channel->index]);
        free(engine->catalog.wear[channel->index]);
        engine->catalog.stored[channel->index] = NULL;
        engine->catalog.wear[channel->index] = NULL;
    }
    if (error == 0)
        record_skipped(engine, skipped);
    return error;
}

static int save_copy_now(struct engine *engine, int channel, int copy)
{
    struct piece pieces[] = { catalog_piece(engine, channel, copy),
                              wear_piece(engine, channel, copy) };
    int rc = 0;

    for (int i = 0; i < WEIR_COUNT_OF(pieces) && rc == 0; i++)
        rc = medium_do(engine->setup.medium, OPERATION_WRITE, channel, pieces[i].block,
                       pieces[i].blocks, pieces[i].bytes);
    return rc < 0 ? rc : medium_do(engine->setup.medium, OPERATION_SYNC, channel, 0, 0, NULL);
}

int catalog_save_now(struct engine *engine, const int worse_copy[POOL_CHANNELS])
{
    encode_all(engine);
    EACH_CHANNEL (channel, engine) {
        if (!channel->error)
            encode_wear(engine, channel);
        for (int turn = 0; turn < 2 && !channel->error; turn++) {
            int rc = save_copy_now(engine, channel->index, worse_copy[channel->index] ^ turn);

            if (rc < 0)
                channel_fail(engine, channel, rc, "its catalog cannot be written");
        }
    }
    return conclude(engine);
}

int catalog_introduce(struct engine *engine, struct channel *channel)
{
    int rc = 0;

    encode_all(engine);
    encode_wear(engine, channel);
    for (int copy = 0; copy < 2 && rc == 0; copy++)
        rc = save_copy_now(engine, channel->index, copy);
    conclude(engine);
    return rc;
}

static void write_piece(struct catalog *catalog, struct lane *lane, struct piece piece)
{
    group_transfer(&catalog->group, lane, OPERATION_WRITE,
                   lane->channel->first_address + piece.block, piece.blocks, piece.bytes);
}

static void begin(void *subject);

static void end(struct engine *engine)
{
    struct catalog *catalog = &engine->catalog;
    int error = conclude(engine);

    for (int64_t i = 0; i < catalog->served; i++)
        catalog->waiters.at[i].done(catalog->waiters.at[i].waiter, error);
    catalog->waiters.count -= catalog->served;
    memmove(catalog->waiters.at, catalog->waiters.at + catalog->served,
            catalog->waiters.count * sizeof(*catalog->waiters.at));
    if (catalog->waiters.count > 0)
        events_after(engine->events, 0, begin, engine);
}

/* Write one copy, sync, write the other, sync. */
static void step(void *waiter)
{
    struct engine *engine = waiter;
    struct catalog *catalog = &engine->catalog;
    int copy = catalog->step / 2;
    bool syncs = catalog->step++ % 2;

    if (copy == 2) {
        end(engine);
        return;
    }
    group_open(&catalog->group, step, engine);
    EACH_LANE (lane, engine->placeholder) {
        struct channel *channel = lane->channel;

        if (channel->error)
            continue;
        if (syncs) {
            group_sync(&catalog->group, lane);
            continue;
        }
        write_piece(catalog, lane, catalog_piece(engine, channel->index, copy));
        /* Counts only grow, so the other copy of the table is merely a little behind. */
        if (copy == 0 && wear_is_worth_saving(engine, channel)) {
            encode_wear(engine, channel);
            write_piece(catalog, lane, wear_piece(engine, channel->index, channel->wear_copy ^= 1));
        }
    }
    group_close(&catalog->group);
}

static void begin(void *subject)
{
    struct engine *engine = subject;

    engine->catalog.served = engine->catalog.waiters.count;
    engine->catalog.step = 0;
    encode_all(engine);
    step(engine);
}

void catalog_save(struct engine *engine, engine_done *done, void *waiter)
{
    *weir_push(&engine->catalog.waiters) = (struct catalog_waiter){ done, waiter };
    if (engine->catalog.waiters.count == 1)
        events_after(engine->events, 0, begin, engine);
}
