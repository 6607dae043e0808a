#include <errno.h>
#include <inttypes.h>

#include "common/fail.h"
#include "pool/engine/core/scheduler.h"
#include "pool/engine/store/catalog.h"
#include "pool/engine/store/wear.h"

enum {
    FEWEST_SEGMENT_BLOCKS = 32,
    MOST_SEGMENT_BLOCKS = 4096,
    FEWEST_SEGMENTS = 24,
    MOST_SLOWDOWN = 1000
};

int catalog_check_layout(const struct layout *layout, struct weir_error *err)
{
    int64_t segment = layout->segment_blocks, total = 0;

    if (layout->channel_count < 1 || layout->channel_count > POOL_CHANNELS)
        return weir_fail(err, -EINVAL, "a pool has from 1 to %d channels", POOL_CHANNELS);
    if (segment < FEWEST_SEGMENT_BLOCKS || segment > MOST_SEGMENT_BLOCKS || segment & (segment - 1))
        return weir_fail(err, -EINVAL, "a segment is a power of two from 128 KiB to 16 MiB");
    if (layout->slowdown < 0 || layout->slowdown > MOST_SLOWDOWN)
        return weir_fail(err, -EINVAL, "the slowdown is at most %d", MOST_SLOWDOWN);
    for (int i = 0; i < layout->channel_count; i++) {
        int64_t blocks = layout->channels[i].blocks;

        if (layout->channels[i].state == CHANNEL_REMOVED && blocks == 0)
            continue;
        if (blocks < FEWEST_SEGMENTS * segment)
            return weir_fail(err, -EINVAL,
                             "channel %d is too small: with segments of %s it needs %s", i,
                             weir_size_format(segment * BLOCK_BYTES).text,
                             weir_size_format(FEWEST_SEGMENTS * segment * BLOCK_BYTES).text);
        if (blocks > UINT32_MAX || (total += blocks) > UINT32_MAX)
            return weir_fail(err, -EFBIG,
                             "a pool's channels must add up to less than 16 TiB; "
                             "make several pools");
        if (layout->channels[i].bytes_per_s < 1 || layout->channels[i].bytes_per_s > 1024 * GIB)
            return weir_fail(err, -EINVAL, "channel %d has no believable speed", i);
    }
    return 0;
}

static int64_t end_segment(const struct layout *layout, int channel)
{
    return layout->channels[channel].first_segment +
           layout->channels[channel].blocks / layout->segment_blocks;
}

int catalog_overlapping_channel(const struct layout *layout, int channel)
{
    for (int other = 0; other < layout->channel_count; other++)
        if (other != channel && layout->channels[other].blocks > 0 &&
            layout->channels[other].first_segment < end_segment(layout, channel) &&
            layout->channels[channel].first_segment < end_segment(layout, other))
            return other;
    return -1;
}

void catalog_place_channels(struct layout *layout)
{
    layout->segment_count = 0;
    for (int i = 0; i < layout->channel_count; i++) {
        layout->channels[i].first_segment = layout->segment_count;
        layout->segment_count = end_segment(layout, i);
    }
}

static bool has_sound_places(const struct layout *layout)
{
    for (int i = 0; i < layout->channel_count; i++)
        if (layout->channels[i].state > CHANNEL_REMOVED ||
            end_segment(layout, i) > layout->segment_count ||
            (layout->channels[i].blocks > 0 && (layout->channels[i].state == CHANNEL_REMOVED ||
                                                catalog_overlapping_channel(layout, i) >= 0)))
            return false;
    return layout->segment_count > 0 &&
           layout->segment_count <= UINT32_MAX / layout->segment_blocks;
}

static struct layout layout_of(const struct stored_catalog *stored)
{
    struct layout layout = { .pool_id = stored->pool_id,
                             .secret = stored->secret,
                             .segment_blocks = (int)stored->segment_blocks,
                             .slowdown = (int)stored->slowdown,
                             .channel_count = (int)stored->channel_count,
                             .segment_count = stored->segment_count };

    for (int i = 0; i < POOL_CHANNELS; i++) {
        layout.channels[i].blocks = stored->channels[i].blocks;
        layout.channels[i].bytes_per_s = stored->channels[i].bytes_per_s;
        layout.channels[i].first_segment = stored->places[i].first_segment;
        layout.channels[i].state = stored->places[i].state;
        layout.channels[i].since_generation = stored->places[i].since_generation;
    }
    return layout;
}

/* Turns a sound catalog of version 1 into one of today, in memory. */
static void upgrade(struct stored_catalog *stored)
{
    const int64_t head = offsetof(struct stored_catalog, segment_count),
                  each = offsetof(struct stored_volume, read_ops_per_s);
    const int64_t skipped = offsetof(struct stored_catalog, pool_id);
    struct layout layout = layout_of(stored);

    if (!engine_recognises(stored) || stored->version != 1 || stored->volume_count > POOL_VOLUMES ||
        stored->sum !=
            format_sum(0, &stored->pool_id, head + each * stored->volume_count - skipped))
        return;
    for (int i = 0; i < POOL_CHANNELS; i++)
        layout.channels[i].state = CHANNEL_IN_USE;
    if (catalog_check_layout(&layout, NULL) < 0)
        return;
    struct stored_catalog *old = memcpy(format_new_blocks(CATALOG_BLOCKS), stored, sizeof(*stored));

    memset((char *)stored + head, 0, sizeof(*stored) - head);
    catalog_place_channels(&layout);
    stored->segment_count = layout.segment_count;
    for (int i = 0; i < layout.channel_count; i++)
        stored->places[i].first_segment = layout.channels[i].first_segment;
    for (uint32_t i = 0; i < stored->volume_count; i++) {
        memcpy(&stored->volumes[i], (char *)old + head + i * each, each);
        stored->volumes[i].data_id = stored->volumes[i].id;
    }
    stored->version = POOL_FORMAT_VERSION;
    stored->sum = catalog_sum(stored);
    free(old);
}

/* The number of stored volumes that are that copy of its data. */
static int count_copies(const struct stored_catalog *stored, uint32_t data_id, bool is_second)
{
    int count = 0;

    for (uint32_t i = 0; i < stored->volume_count; i++)
        count +=
            stored->volumes[i].data_id == data_id && !stored->volumes[i].is_second == !is_second;
    return count;
}

static bool has_sound_layers(const struct stored_catalog *stored, uint32_t index)
{
    const struct stored_volume *volume = &stored->volumes[index];
    const struct stored_layer *layers = catalog_layers(stored, index);

    for (uint32_t i = 0; i < volume->layer_count; i++) {
        const struct snapshot *snapshot = &layers[i].snapshot;

        if (layers[i].id >=
                (i + 1 < volume->layer_count ? layers[i + 1].id : volume->top_layer_id) ||
            snapshot->name[VOLUME_NAME_BYTES - 1] || snapshot->size_bytes < 0 ||
            snapshot->size_bytes > volume->size_bytes)
            return false;
    }
    return volume->layer_count <= VOLUME_SNAPSHOTS && volume->top_layer_id <= RECORD_LAST_LAYER;
}

static bool has_sound_volumes(const struct stored_catalog *stored)
{
    int parts[POOL_CHANNELS] = { 0 };

    for (const struct stored_volume *volume = stored->volumes;
         volume < stored->volumes + stored->volume_count; volume++) {
        if (volume->name[VOLUME_NAME_BYTES - 1] || volume->token[VOLUME_TOKEN_BYTES - 1] ||
            volume->id == 0 || (volume->home == 0 && !volume->is_blank) ||
            volume->lane_parts == 0 || count_copies(stored, volume->data_id, false) != 1 ||
            count_copies(stored, volume->data_id, true) > 1 ||
            ((volume->is_blank || volume->is_stale) &&
             count_copies(stored, volume->data_id, true) == 0) ||
            volume->read_ops_per_s < 0 || volume->write_ops_per_s < 0 || volume->scrub_block < 0 ||
            volume->home >> (stored->channel_count - 1) > 1 || volume->size_bytes <= 0 ||
            volume->size_bytes / BLOCK_BYTES >= UINT32_MAX || volume->ceiling_bytes_per_s < 0 ||
            !has_sound_layers(stored, volume - stored->volumes))
            return false;
        for (uint64_t rest = volume->home; rest; rest &= rest - 1) {
            if ((parts[__builtin_ctzll(rest)] += volume->lane_parts) > CHANNEL_PARTS)
                return false;
        }
    }
    return true;
}

static bool is_sound(const struct stored_catalog *stored)
{
    struct layout layout = layout_of(stored);

    return engine_recognises(stored) && stored->version == POOL_FORMAT_VERSION &&
           stored->volume_count <= POOL_VOLUMES && catalog_layer_count(stored) <= POOL_SNAPSHOTS &&
           stored->sum == catalog_sum(stored) && catalog_check_layout(&layout, NULL) == 0 &&
           has_sound_places(&layout) && has_sound_volumes(stored);
}

bool engine_recognises(const void *first_block)
{
    return memcmp(first_block, CATALOG_MAGIC, strlen(CATALOG_MAGIC)) == 0;
}

/* What a channel holds. */
struct finding {
    struct stored_catalog *catalog; /* the better copy */
    int worse_copy, error;
    const char *why;
    uint32_t newer_version;
};

static bool reaches_its_end(const struct engine_setup *setup, const struct stored_catalog *stored)
{
    void *block = format_new_blocks(1);
    int rc = medium_do(setup->medium, OPERATION_READ, (int)stored->channel,
                       stored->channels[stored->channel].blocks - 1, 1, block);

    free(block);
    return rc == 0;
}

static struct finding examine(const struct engine_setup *setup, int channel)
{
    struct finding found = { .error = -EBADMSG, .why = "it holds no sound catalog" };

    for (int copy = 0; copy < 2; copy++) {
        struct stored_catalog *stored = format_new_blocks(CATALOG_BLOCKS);
        int rc = medium_do(setup->medium, OPERATION_READ, channel, copy * CATALOG_BLOCKS,
                           CATALOG_BLOCKS, stored);

        if (rc == 0)
            upgrade(stored);
        if (rc < 0) {
            found.error = rc;
            found.why = "it cannot be read";
        } else if (engine_recognises(stored) && stored->version > POOL_FORMAT_VERSION) {
            found.newer_version = stored->version;
        } else if (is_sound(stored) &&
                   (stored->pool_id != setup->pool_id || (int)stored->channel != channel ||
                    channel >= (int)stored->channel_count)) {
            found.error = -EMEDIUMTYPE;
            found.why = "it is another pool's, or has changed places";
        } else if (is_sound(stored) &&
                   (!found.catalog || stored->generation > found.catalog->generation)) {
            free(found.catalog);
            found.catalog = stored;
            found.worse_copy = !copy;
            continue;
        }
        free(stored);
    }
    if (found.catalog && !reaches_its_end(setup, found.catalog)) {
        free(found.catalog);
        found = (struct finding){ .error = -EIO, .why = "its last block cannot be read" };
    }
    return found;
}

/* Channels that were served apart have each gone on with their own volumes. */
static const struct stored_volume *furthest(const struct stored_volume *volume,
                                            const struct finding *findings, int channels)
{
    for (const struct finding *found = findings; found < findings + channels; found++) {
        for (uint32_t i = 0; found->catalog && i < found->catalog->volume_count; i++) {
            const struct stored_volume *other = &found->catalog->volumes[i];

            if (other->id == volume->id && strcmp(other->name, volume->name) == 0 &&
                other->home == volume->home && !other->is_blank &&
                other->root.serial > volume->root.serial)
                volume = other;
        }
    }
    return volume;
}

static void decode_volume(struct engine *engine, const struct stored_volume *stored,
                          const struct stored_volume *log)
{
    struct volume *volume = *weir_push(&engine->volumes) = volume_create(engine, stored->id);

    volume->settings = (struct volume_settings){
        .size_bytes = stored->size_bytes,
        .parts = stored->asked_parts,
        .target_ns = stored->target_ns,
        .ceiling_bytes_per_s = stored->ceiling_bytes_per_s,
        .read_ops_per_s = stored->read_ops_per_s,
        .write_ops_per_s = stored->write_ops_per_s,
        .lend = stored->lend,
        .borrow = stored->borrow,
        .owner_uid = stored->owner_uid,
    };
    strcpy(volume->settings.name, stored->name);
    strcpy(volume->settings.token, stored->token);
    volume->data_id = stored->data_id;
    volume->is_second = stored->is_second;
    volume->is_stale = stored->is_stale;
    volume->is_blank = stored->is_blank;
    volume->is_fresh = stored->is_fresh;
    volume->mirror.is_scrubbing = stored->scrub_block > 0;
    volume->mirror.scrub_block = max64(stored->scrub_block - 1, 0);
    volume->mirror.mended_blocks = stored->mended_blocks;
    volume->mirror.lost_blocks = stored->lost_blocks;
    EACH_VOLUME (other, engine)
        if (other != volume && other->data_id == volume->data_id) {
            other->twin = volume;
            volume->twin = other;
            other->settings.mirrored = volume->settings.mirrored = true;
        }
    volume->home = stored->home;
    volume->lane_parts = stored->lane_parts;
    volume->earlier_erases = log->erases;
    volume->log.root = log->root;
    volume->log.durable_serial = log->durable_serial;
    volume->log.moved_serial = log->moved_serial;
}

static int index_of(const struct stored_catalog *stored, const struct volume *volume)
{
    for (uint32_t i = 0; i < stored->volume_count; i++)
        if (stored->volumes[i].id == volume->id && !stored->volumes[i].is_second &&
            strcmp(stored->volumes[i].name, volume->settings.name) == 0)
            return (int)i;
    return -1;
}

/* Whenever a volume with one copy was well, its home channels got each save. So they know its
 * layers, even if the others were served apart and have a newer catalog. */
static void decode_layers(struct volume *volume, const struct stored_catalog *newest,
                          const struct finding *findings)
{
    const struct stored_catalog *stored = NULL;

    EACH_CHANNEL (channel, volume->engine) {
        const struct stored_catalog *other = findings[channel->index].catalog;

        if (volume->home >> channel->index & 1 && !channel->absent && !volume->twin &&
            index_of(other, volume) >= 0 && (!stored || other->generation > stored->generation))
            stored = other;
    }
    stored = stored ? stored : newest;
    int index = index_of(stored, volume);
    const struct stored_volume *record = &stored->volumes[index];
    const struct stored_layer *layers = catalog_layers(stored, index);

    layers_release(&volume->layers);
    for (const struct stored_layer *layer = layers; layer < layers + record->layer_count; layer++) {
        layers_push(&volume->layers, layer->id,
                    *layer->snapshot.name ? LAYER_SNAPSHOT : LAYER_MERGING)
            ->snapshot = layer->snapshot;
        volume->settings.size_bytes =
            max64(volume->settings.size_bytes, layer->snapshot.size_bytes);
    }
    layers_push(&volume->layers, record->top_layer_id, LAYER_TOP);
    /* A clone is whole if either catalog says so. */
    if (newest->volumes[index_of(newest, volume)].origin_data_id)
        volume->origin =
            (struct origin){ .data_id = record->origin_data_id, .view = record->origin_view };
    if (volume->twin)
        layers_copy(&volume->twin->layers, &volume->layers);
}

static void load_wear(struct engine *engine, struct channel *channel)
{
    int64_t blocks = format_wear_blocks(&engine->layout, channel->index);
    struct wear_block *table = format_new_blocks(2 * blocks);
    int rc = medium_do(engine->setup.medium, OPERATION_READ, channel->index, 2 * CATALOG_BLOCKS,
                       2 * blocks, table);

    for (int64_t at = 0; at < 2 * blocks && rc == 0; at++) {
        int64_t first = at % blocks * WEAR_COUNTS;

        if (table[at].sum != format_sum_of_rest(engine->layout.secret, &table[at], BLOCK_BYTES))
            continue;
        for (int64_t i = first; i < min64(first + WEAR_COUNTS, channel->segment_count); i++)
            channel->segments[i].erases =
                max64(channel->segments[i].erases, table[at].erases[i - first]);
    }
    EACH_SEGMENT (segment, channel)
        channel->saved_erases = channel->erases += segment->erases;
    free(table);
}

static struct engine *decode(const struct engine_setup *setup, const struct stored_catalog *newest,
                             const struct finding *findings)
{
    struct layout layout = layout_of(newest);
    struct engine *engine = state_create(setup, &layout);

    engine->catalog.generation = newest->generation;
    engine->catalog.next_volume_id = newest->next_volume_id;
    EACH_CHANNEL (channel, engine) {
        const struct finding *found = &findings[channel->index];

        if (channel->absent)
            continue;
        channel->absent =
            !found->catalog || found->catalog->places[channel->index].since_generation !=
                                   newest->places[channel->index].since_generation;
        if (channel->absent && !found->why)
            channel_fail(engine, channel, -ENOENT, "the pool's file does not name it");
        else if (channel->absent && found->catalog)
            channel_fail(engine, channel, -EMEDIUMTYPE, "it is a drive that was removed");
        else if (channel->absent)
            channel_fail(engine, channel, found->error, found->why);
        else
            load_wear(engine, channel);
        wear_survey(channel);
        /* A missing drive may have one save more, which a crash kept from being recorded. */
        if (channel->absent)
            engine->catalog.generation = newest->generation + 1;
    }
    for (const struct stored_volume *volume = newest->volumes;
         volume < newest->volumes + newest->volume_count; volume++)
        decode_volume(engine, volume, furthest(volume, findings, layout.channel_count));
    EACH_VOLUME (volume, engine)
        if (!volume->is_second)
            decode_layers(volume, newest, findings);
    return engine;
}

/* Parts that were served apart may each have taken their fill. */
static int check_layer_count(struct engine **engine, struct weir_error *err)
{
    int64_t count = 0;

    EACH_VOLUME (volume, *engine)
        count += volume->is_second ? 0 : volume->layers.count - 1;
    if (count <= POOL_SNAPSHOTS)
        return 0;
    state_destroy(*engine);
    *engine = NULL;
    return weir_fail(err, -ENOSPC,
                     "its channels were served apart, and have over %d snapshots together; serve "
                     "one part alone, and remove some",
                     POOL_SNAPSHOTS);
}

int catalog_load(const struct engine_setup *setup, struct engine **out,
                 int worse_copy[POOL_CHANNELS], struct weir_error *err)
{
    struct finding findings[POOL_CHANNELS] = { 0 };
    const struct stored_catalog *newest = NULL;
    uint32_t newer_version = 0;
    int rc = 0;

    if (setup->channel_count < 1 || setup->channel_count > POOL_CHANNELS)
        return weir_fail(err, -EINVAL, "a pool has from 1 to %d channels", POOL_CHANNELS);
    for (int i = 0; i < setup->channel_count; i++) {
        const struct finding *found = &findings[i];

        findings[i] = examine(setup, i);
        worse_copy[i] = found->worse_copy;
        if (!found->catalog)
            newer_version = max64(newer_version, found->newer_version);
        else if (!newest || found->catalog->generation > newest->generation)
            newest = found->catalog;
    }
    if (newer_version)
        rc = weir_fail(err, -ENOTSUP,
                       "the pool has format version %" PRIu32 ", and this Weir "
                       "knows version %d; use a newer Weir",
                       newer_version, POOL_FORMAT_VERSION);
    else if (!newest)
        rc = weir_fail(err, -EIO, "no channel of the pool can be used; as for the first, %s: %s",
                       findings[0].why, strerror(-findings[0].error));
    else if (newest->generation < setup->least_generation)
        rc = weir_fail(
            err, -ESTALE,
            "the channels that are here are out of date, as the pool was served without them");
    else
        *out = decode(setup, newest, findings);
    if (rc == 0)
        rc = check_layer_count(out, err);
    for (int i = 0; i < setup->channel_count; i++)
        free(findings[i].catalog);
    return rc;
}
