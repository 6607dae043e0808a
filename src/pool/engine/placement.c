#include "pool/engine/placement.h"

#include <errno.h>

#include "common/fail.h"
#include "pool/engine/store/log.h"
#include "pool/engine/store/space.h"

#define SQUEEZE_NS (2 * SECOND_NS)

enum {
    SPARE_PERCENT = 20,
    LEAST_GARBAGE_PERCENT = 8, /* of a full volume's sealed segments, so that victims yield */
    AUTOMATIC_STEP = CHANNEL_PARTS / 64
};

struct claimant {
    const struct volume *volume; /* NULL for a new one */
    uint64_t avoided;
    struct burden burden;
};

/* A guarantee, in segments. */
struct quotas {
    int64_t data[POOL_CHANNELS], log[POOL_CHANNELS]; /* `data` includes `log` */
    int log_channels[LOG_COPIES];
    struct log_budget budget;
};

static struct quotas quotas_of(const struct engine *engine, struct guarantee guarantee)
{
    struct quotas quotas = { 0 };
    uint64_t second = guarantee.home & (guarantee.home - 1);
    int64_t total = 0;

    if (!guarantee.home)
        return quotas;
    EACH_CHANNEL (channel, engine) {
        if (guarantee.home >> channel->index & 1)
            total += quotas.data[channel->index] =
                channel->usable_segments * guarantee.lane_parts / CHANNEL_PARTS;
    }
    quotas.budget = log_budget(engine, total);
    quotas.log_channels[0] = __builtin_ctzll(guarantee.home);
    quotas.log_channels[1] = __builtin_ctzll(second ? second : guarantee.home);
    for (int copy = 0; copy < LOG_COPIES; copy++)
        quotas.log[quotas.log_channels[copy]] += quotas.budget.segments;
    return quotas;
}

static struct quotas quotas_held(const struct volume *volume)
{
    return quotas_of(volume->engine, (struct guarantee){ volume->home, volume->lane_parts });
}

static int64_t image_words(const struct layer *layer)
{
    return min64(2 * layer->entries, map_pages_in_use(&layer->map) * MAP_PAGE_BLOCKS);
}

static struct burden burden_of(const struct volume *volume, bool with_top)
{
    struct burden burden = { 0 };
    int64_t blocks = volume_blocks(volume);

    WEIR_EACH (layer, &volume->layers) {
        if (layer->state == LAYER_DROPPED || (layer->state == LAYER_TOP && !with_top))
            continue;
        burden.data_blocks += min64(layer->data_blocks + layer->changing_blocks, blocks);
        burden.image_words += min64(image_words(layer) + 2 * layer->changing_blocks, blocks);
    }
    return burden;
}

struct burden placement_burden(const struct volume *volume, bool with_top)
{
    struct burden own = volume ? burden_of(volume, with_top) : (struct burden){ 0 };
    struct burden other = volume && volume->twin ? burden_of(volume->twin, with_top) : own;

    return (struct burden){ max64(own.data_blocks, other.data_blocks),
                            max64(own.image_words, other.image_words) };
}

/* For messages. Trims and scattered blocks take room in the log, which goes with the guarantee. */
static struct weir_size_text burden_text(struct burden burden)
{
    return weir_size_format(
        max64(burden.data_blocks, burden.image_words * (100 - SPARE_PERCENT) / 100) * BLOCK_BYTES);
}

/* The largest size. The log has room for a word for each block of the guarantee. */
static int64_t capacity_bytes(const struct engine *engine, struct guarantee guarantee,
                              struct burden burden)
{
    struct quotas quotas = quotas_of(engine, guarantee);
    int64_t segments = 0, sealed = 0;

    for (uint64_t rest = guarantee.home; rest; rest &= rest - 1) {
        int channel = __builtin_ctzll(rest);
        int64_t usable = quotas.data[channel] - quotas.log[channel] - SPACE_OVERHEAD;

        if (usable <= 0)
            return 0;
        segments += quotas.data[channel];
        sealed += usable * engine->data_blocks;
    }
    int64_t blocks = min64(segments * engine->layout.segment_blocks * (100 - SPARE_PERCENT) / 100,
                           sealed * (100 - LEAST_GARBAGE_PERCENT) / 100);
    int64_t words = segments * engine->data_blocks;

    return max64(min64(blocks - burden.data_blocks, words - burden.image_words), 0) * BLOCK_BYTES;
}

bool placement_holds(const struct volume *volume, struct burden burden)
{
    return capacity_bytes(volume->engine, (struct guarantee){ volume->home, volume->lane_parts },
                          burden) >= volume->settings.size_bytes;
}

bool placement_is_overfull(const struct volume *volume)
{
    struct burden held = { -1, -1 }; /* so that one that is just full has a block left */

    WEIR_EACH (layer, &volume->layers)
        if (layer->state != LAYER_DROPPED) {
            held.data_blocks += layer->data_blocks;
            held.image_words += min64(image_words(layer), volume_blocks(volume));
        }
    return capacity_bytes(volume->engine, (struct guarantee){ volume->home, volume->lane_parts },
                          held) == 0;
}

static int available_parts(const struct engine *engine, struct claimant who, int channel)
{
    const struct volume *volume = who.volume;

    if (engine->channels[channel].error || who.avoided >> channel & 1 ||
        channel_is_draining(engine, &engine->channels[channel]))
        return 0;
    return engine->placeholder->lanes[channel].parts + (volume ? volume->lanes[channel].parts : 0);
}

/* Its own channels first, then the fullest that will do, which keeps whole ones whole. With
 * `by_size`, larger channels go before all that. */
static struct guarantee pick(const struct engine *engine, struct claimant who, int parts,
                             bool by_size)
{
    struct guarantee found = { 0, (int)min64(parts, CHANNEL_PARTS) };

    for (int lanes = 0; lanes < parts / found.lane_parts; lanes++) {
        int64_t least = INT64_MAX;
        int best = -1;

        for (int channel = 0; channel < engine->layout.channel_count; channel++) {
            int available = available_parts(engine, who, channel);
            int64_t rank = who.volume && who.volume->home >> channel & 1 ? 0 : available;

            if (by_size)
                rank -= engine->channels[channel].usable_segments * (CHANNEL_PARTS + 1);
            if (!(found.home >> channel & 1) && available >= found.lane_parts && rank < least) {
                best = channel;
                least = rank;
            }
        }
        if (best < 0)
            return (struct guarantee){ 0 };
        found.home |= UINT64_C(1) << best;
    }
    return found;
}

/* One that holds the size, or else the most. */
static struct guarantee find(const struct engine *engine, struct claimant who, int parts,
                             int64_t size_bytes)
{
    struct guarantee usual = pick(engine, who, parts, false);

    return capacity_bytes(engine, usual, who.burden) >= size_bytes ? usual
                                                                   : pick(engine, who, parts, true);
}

static bool is_guarantee(int parts)
{
    return parts > 0 && parts <= POOL_CHANNELS * CHANNEL_PARTS &&
           (parts < CHANNEL_PARTS || parts % CHANNEL_PARTS == 0);
}

int64_t engine_largest_bytes(const struct engine *engine, int parts)
{
    return is_guarantee(parts)
               ? capacity_bytes(engine, pick(engine, (struct claimant){ 0 }, parts, true),
                                (struct burden){ 0 })
               : 0;
}

static int next_automatic(int parts)
{
    return parts + (parts < CHANNEL_PARTS ? AUTOMATIC_STEP : CHANNEL_PARTS);
}

/* The largest guarantee need not hold the most, since channels may differ in size. */
int64_t engine_room_bytes(const struct engine *engine)
{
    int64_t most_bytes = 0;

    for (int parts = AUTOMATIC_STEP; parts <= engine->layout.channel_count * CHANNEL_PARTS;
         parts = next_automatic(parts))
        most_bytes = max64(most_bytes, engine_largest_bytes(engine, parts));
    return most_bytes;
}

static int choose_least(const struct engine *engine, struct claimant who, int64_t size_bytes,
                        struct guarantee *chosen, struct weir_error *err)
{
    int64_t most_bytes = 0;

    for (int parts = AUTOMATIC_STEP; parts <= engine->layout.channel_count * CHANNEL_PARTS;
         parts = next_automatic(parts)) {
        *chosen = find(engine, who, parts, size_bytes);
        most_bytes = max64(most_bytes, capacity_bytes(engine, *chosen, who.burden));
        if (most_bytes >= size_bytes)
            return 0;
    }
    if (who.burden.image_words > 0)
        return weir_fail(err, -ENOSPC,
                         "the pool has no room for a volume of %s and for %s in its snapshots; "
                         "remove a snapshot, or add a channel",
                         weir_size_format(size_bytes).text, burden_text(who.burden).text);
    return weir_fail(err, -ENOSPC,
                     "the pool has no room for a volume of %s: what is neither granted nor dead "
                     "holds %s, with a fifth kept spare; 'weir pool status' shows who has what",
                     weir_size_format(size_bytes).text,
                     weir_size_format(round_down(most_bytes, MIB)).text);
}

int placement_choose(const struct engine *engine, const struct volume *volume, uint64_t avoided,
                     const struct volume_settings *settings, struct burden burden,
                     struct guarantee *chosen, struct weir_error *err)
{
    const struct claimant who = { volume, avoided | volume_twin_channels(volume), burden };
    double channels = (double)settings->parts / CHANNEL_PARTS;
    int free_parts = 0, whole = 0;

    if (settings->parts == 0)
        return choose_least(engine, who, settings->size_bytes, chosen, err);
    if (!is_guarantee(settings->parts))
        return weir_fail(err, -EINVAL,
                         "a guarantee is whole channels or a fraction of one, not %.3g", channels);
    *chosen = find(engine, who, settings->parts, settings->size_bytes);
    for (int channel = 0; channel < engine->layout.channel_count; channel++) {
        free_parts = (int)max64(free_parts, available_parts(engine, who, channel));
        whole += available_parts(engine, who, channel) == CHANNEL_PARTS;
    }
    if (!chosen->home)
        return weir_fail(err, -ENOSPC,
                         "the pool cannot guarantee %.3g of its channels: the most that "
                         "is left is %.3g",
                         channels, whole ? whole : (double)free_parts / CHANNEL_PARTS);
    int64_t most_bytes = round_down(capacity_bytes(engine, *chosen, (struct burden){ 0 }), MIB);

    if (capacity_bytes(engine, *chosen, burden) >= settings->size_bytes)
        return 0;
    if (burden.image_words > 0)
        return weir_fail(
            err, -ENOSPC,
            "its guarantee can hold %s, but the volume needs %s and its snapshots %s more; "
            "give it more channels than %.3g, or remove a snapshot",
            weir_size_format(most_bytes).text, weir_size_format(settings->size_bytes).text,
            burden_text(burden).text, channels);
    return weir_fail(err, -ENOSPC,
                     "a guarantee of %.3g channels can hold %s, not %s, as a fifth "
                     "is kept spare; give the volume more channels or a smaller size",
                     channels, weir_size_format(most_bytes).text,
                     weir_size_format(settings->size_bytes).text);
}

void placement_relax(struct engine *engine)
{
    engine->squeezed_until_ns = 0;
    EACH_LANE (lane, engine->placeholder)
        lane->squeeze = 0;
    EACH_VOLUME (volume, engine) {
        volume->log.most_words = quotas_held(volume).budget.pending_words;
        EACH_LANE (lane, volume)
            lane->squeeze = 0;
    }
}

/* Keeps so many of the lane's free segments from being used, and says whether it has them. */
static bool squeeze(struct lane *lane, int64_t segments)
{
    lane->squeeze = max64(segments, 0);
    return segments <= 0 || space_free(lane) >= segments + (lane->volume->id ? SPACE_RESERVE : 0);
}

bool placement_make_room(struct engine *engine, struct volume *volume, struct guarantee guarantee)
{
    struct quotas quotas = quotas_of(engine, guarantee);
    bool ready = !volume || volume->is_blank || log_prepare_move(volume, quotas.budget);

    engine->squeezed_until_ns = engine_now_ns(engine) + SQUEEZE_NS;
    for (uint64_t rest = guarantee.home; rest; rest &= rest - 1) {
        int channel = __builtin_ctzll(rest);
        struct lane *own = volume ? &volume->lanes[channel] : NULL;
        int64_t more = quotas.data[channel] - (own ? own->quota : 0);

        ready &= squeeze(&engine->placeholder->lanes[channel], more);
        ready &= engine->channels[channel].free_count >= LOG_COPIES || (own && !volume->is_blank);
        /* The old log takes the room of data until it has moved. */
        if (own && !own->guest)
            ready &= squeeze(own, quotas.log[channel] - own->log_quota + own->log_held - more);
        if (own && own->guest &&
            own->held + quotas.log[channel] + SPACE_RESERVE > quotas.data[channel]) {
            own->due_ns = engine_now_ns(engine) + TICK_NS;
            own->overdue = true;
            ready = false;
        }
    }
    return ready;
}

static void apply_to(struct volume *volume)
{
    struct engine *engine = volume->engine;
    struct quotas quotas = quotas_held(volume);

    volume->writable = 0;
    EACH_LANE (lane, volume) {
        struct lane *rest = &engine->placeholder->lanes[lane->channel->index];

        lane->guest = !(volume->home & lane_bit(lane));
        lane->parts = lane->guest ? 0 : volume->lane_parts;
        lane->quota = quotas.data[lane->channel->index];
        lane->log_quota = quotas.log[lane->channel->index];
        lane->offered = lane->vacated = lane->drain_next = false;
        rest->parts -= lane->parts;
        rest->quota -= lane->quota;
        if (!lane->guest) {
            lane->due_ns = 0;
            lane->overdue = false;
            volume->writable |= lane_bit(lane);
        }
    }
    for (int copy = 0; copy < LOG_COPIES; copy++)
        volume->log.lanes[copy] = &volume->lanes[quotas.log_channels[copy]];
    volume->log.most_blocks = quotas.budget.blocks;
}

void placement_apply(struct engine *engine)
{
    placement_relax(engine);
    EACH_LANE (lane, engine->placeholder) {
        lane->parts = CHANNEL_PARTS;
        lane->quota = lane->channel->usable_segments;
    }
    EACH_VOLUME (volume, engine)
        apply_to(volume);
    space_recount(engine);
}
