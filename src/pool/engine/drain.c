#include "pool/engine/drain.h"

#include <errno.h>
#include <stdio.h>

#include "common/fail.h"
#include "pool/engine/lend/loan.h"
#include "pool/engine/rehome.h"
#include "pool/engine/resync.h"
#include "pool/engine/store/catalog.h"
#include "pool/engine/store/wear.h"

static uint64_t draining_channels(const struct engine *engine)
{
    uint64_t channels = 0;

    EACH_CHANNEL (channel, engine)
        channels |= (uint64_t)channel_is_draining(engine, channel) << channel->index;
    return channels;
}

bool drain_is_empty(const struct engine *engine, const struct channel *channel)
{
    EACH_VOLUME (volume, engine)
        if (volume->home >> channel->index & 1 || drain_may_hold(&volume->lanes[channel->index]) ||
            volume->unsynced >> channel->index & 1)
            return false;
    return true;
}

static void ignore(void *waiter, int error)
{
    (void)waiter, (void)error;
}

static void remove_channel(struct engine *engine, struct channel *channel)
{
    char sentence[64];

    snprintf(sentence, sizeof(sentence), "channel %d is removed", channel->index);
    engine_notice(engine, sentence);
    loan_end_all(engine);
    engine->layout.channels[channel->index] =
        (__typeof__(engine->layout.channels[0])){ .state = CHANNEL_REMOVED };
    channel_lay_out(engine, channel);
    rehome_rearrange(engine);
    catalog_save(engine, ignore, NULL);
}

void drain_advance(struct engine *engine)
{
    uint64_t draining = draining_channels(engine);
    struct guarantee guarantee;

    EACH_VOLUME (volume, engine)
        resync_replace(volume);
    EACH_VOLUME (volume, engine) {
        if (volume->is_cramped && placement_holds(volume, placement_burden(volume, false))) {
            volume->is_cramped = false;
            volume_remark(volume, "its guarantee holds its snapshots again");
        }
        if ((volume->home & draining || volume->is_cramped) && volume_is_writable(volume) &&
            volume->commit.holds == 0 &&
            placement_choose(engine, volume, 0, &volume->settings, placement_burden(volume, false),
                             &guarantee, NULL) == 0) {
            if (placement_make_room(engine, volume, guarantee)) {
                rehome_move(volume, guarantee);
                rehome_save(volume);
            }
            /* The next one would count on the same room. */
            break;
        }
    }
    /* No catalog that names data there may be the newest, and no save may be writing there. */
    EACH_CHANNEL (channel, engine)
        if (engine->layout.channels[channel->index].state == CHANNEL_LEAVING &&
            channel->in_flight == 0 && engine->catalog.waiters.count == 0 &&
            drain_is_empty(engine, channel))
            remove_channel(engine, channel);
}

/* Borrows the placeholder's count of free parts, as each move would change it. */
static void take_parts(struct engine *engine, struct guarantee guarantee, int sign)
{
    EACH_LANE (lane, engine->placeholder)
        lane->parts -= guarantee.home & lane_bit(lane) ? sign * guarantee.lane_parts : 0;
}

static int check_volume(struct engine *engine, const struct volume *volume, int channel,
                        struct guarantee *next, struct weir_error *err)
{
    const struct lane *lane = &volume->lanes[channel];
    bool has_twin = volume->twin && volume_is_current(volume->twin);
    struct weir_error cause;

    if ((lane->guest && !drain_may_hold(lane)) || volume->leaving ||
        (has_twin && volume->health != VOLUME_WELL))
        return 0;
    if (volume->health != VOLUME_WELL)
        return weir_fail(err, -EIO,
                         "volume %s is damaged, so its data cannot leave channel %d; copy off what "
                         "is readable, and remove the volume",
                         volume->settings.name, channel);
    if (lane->channel->error && lane->live_blocks > 0 && !has_twin)
        return weir_fail(err, -EIO,
                         "volume %s has %s on dead channel %d; overwrite or trim what it cannot "
                         "read, or remove the volume",
                         volume->settings.name,
                         weir_size_format(lane->live_blocks * BLOCK_BYTES).text, channel);
    if (!lane->guest && placement_choose(engine, volume, 0, &volume->settings,
                                         placement_burden(volume, false), next, &cause) < 0)
        return weir_fail(err, -ENOSPC,
                         "volume %s has nowhere to go, so add a channel that can hold it: %.260s",
                         volume->settings.name, cause.text);
    return 0;
}

/* With the channel's new state in the layout. */
static int check_drain(struct engine *engine, int channel, struct weir_error *err)
{
    struct guarantee *moves = weir_new(struct guarantee, engine->volumes.count);
    uint64_t draining = draining_channels(engine);
    bool has_other = false;

    EACH_CHANNEL (other, engine)
        has_other |= !other->error && !(draining >> other->index & 1);
    int rc = has_other
                 ? 0
                 : weir_fail(err, -ENOSPC,
                             "channel %d is the last that is in use; add another first", channel);

    for (int64_t i = 0; i < engine->volumes.count && rc == 0; i++) {
        const struct volume *volume = engine->volumes.at[i];

        /* Those that an earlier drain has yet to move need room too. */
        for (uint64_t rest = (volume->home & draining) | UINT64_C(1) << channel; rest && rc == 0;
             rest &= rest - 1)
            rc = check_volume(engine, volume, __builtin_ctzll(rest), &moves[i], err);
        moves[i].home &= moves[i].lane_parts == volume->lane_parts ? ~volume->home : UINT64_MAX;
        take_parts(engine, moves[i], 1);
    }
    for (int64_t i = 0; i < engine->volumes.count; i++)
        take_parts(engine, moves[i], -1);
    free(moves);
    return rc;
}

static int check_number(const struct engine *engine, int channel, struct weir_error *err)
{
    if (engine->setup.read_only)
        return weir_fail(err, -EROFS, "the pool is open for reading only");
    if (channel < 0 || channel >= engine->layout.channel_count ||
        engine->layout.channels[channel].state == CHANNEL_REMOVED)
        return weir_fail(err, -ENOENT, "the pool has no channel %d; 'weir pool status' lists them",
                         channel);
    return 0;
}

static int set_state(struct engine *engine, int channel, enum channel_state state,
                     struct weir_error *err)
{
    enum channel_state before = engine->layout.channels[channel].state;
    int rc;

    engine->layout.channels[channel].state = state;
    if (state != CHANNEL_IN_USE && (rc = check_drain(engine, channel, err)) < 0) {
        engine->layout.channels[channel].state = before;
        return rc;
    }
    engine->channels[channel].barred_until_ns = state == CHANNEL_IN_USE ? 0 : INT64_MAX;
    rehome_rearrange(engine);
    return 0;
}

int engine_set_channel(struct engine *engine, int channel, enum channel_state state,
                       engine_done *done, void *waiter, struct weir_error *err)
{
    int rc;

    if ((rc = check_number(engine, channel, err)) < 0 ||
        (rc = set_state(engine, channel, state, err)) < 0)
        return rc;
    catalog_save(engine, done, waiter);
    return 0;
}

bool engine_is_saved(const struct engine *engine)
{
    return engine->catalog.waiters.count == 0;
}

int engine_free_channel_number(const struct engine *engine)
{
    int index = 0;

    while (index < engine->layout.channel_count &&
           engine->layout.channels[index].state != CHANNEL_REMOVED)
        index++;
    return index;
}

/* Gives its number. It takes the lowest addresses that are free. */
static int extend(const struct engine *engine, struct layout *layout, int64_t blocks,
                  int64_t bytes_per_s, struct weir_error *err)
{
    int index = engine_free_channel_number(engine), rc;

    if (index == engine->most_channels)
        return weir_fail(err, -ENOSPC, "a pool has at most %d channels", engine->most_channels);
    layout->channel_count = (int)max64(layout->channel_count, index + 1);
    layout->channels[index] = (__typeof__(layout->channels[0])){
        blocks, layout->slowdown ? NAND_BYTES_PER_S / layout->slowdown : bytes_per_s,
        .since_generation = engine->catalog.generation + 1
    };
    if ((rc = catalog_check_layout(layout, err)) < 0)
        return rc;
    for (int other; (other = catalog_overlapping_channel(layout, index)) >= 0;)
        layout->channels[index].first_segment =
            layout->channels[other].first_segment +
            layout->channels[other].blocks / layout->segment_blocks;
    layout->segment_count = max64(layout->segment_count, layout->channels[index].first_segment +
                                                             blocks / layout->segment_blocks);
    if (layout->segment_count > UINT32_MAX / layout->segment_blocks)
        return weir_fail(
            err, -EFBIG,
            "a pool's addresses end at 16 TiB, and no gap among them holds this channel");
    if (layout->segment_count > engine->most_segments)
        return weir_fail(err, -EFBIG,
                         "the pool cannot grow by so much at once; add smaller channels, and start "
                         "the server again between them");
    return index;
}

int engine_next_channel(const struct engine *engine, int64_t blocks, struct weir_error *err)
{
    struct layout layout = engine->layout;

    return extend(engine, &layout, blocks, 1, err);
}

static void withdraw_channel(struct engine *engine, int index, int replaced,
                             enum channel_state state)
{
    if (replaced >= 0) {
        engine->layout.channels[replaced].state = state;
        engine->channels[replaced].barred_until_ns = state == CHANNEL_IN_USE ? 0 : INT64_MAX;
    }
    engine->layout.channels[index] =
        (__typeof__(engine->layout.channels[0])){ .state = CHANNEL_REMOVED };
    channel_lay_out(engine, &engine->channels[index]);
    rehome_rearrange(engine);
}

int engine_add_channel(struct engine *engine, int64_t blocks, int64_t bytes_per_s, int replaced,
                       engine_done *done, void *waiter, struct weir_error *err)
{
    struct layout layout = engine->layout;
    int rc = replaced < 0 ? 0 : check_number(engine, replaced, err);
    int index = rc < 0 ? rc : extend(engine, &layout, blocks, bytes_per_s, err);

    if (index < 0)
        return index;
    if (done && !engine_is_saved(engine))
        return weir_fail(err, -EAGAIN, "the catalog is being saved; try again later");
    struct channel *channel = &engine->channels[index];
    int64_t segment_count = engine->layout.segment_count;

    engine->layout = layout;
    channel_lay_out(engine, channel);
    wear_survey(channel);
    rehome_rearrange(engine);
    if (replaced >= 0)
        rc = set_state(engine, replaced, CHANNEL_LEAVING, err);
    if (rc == 0 && done && (rc = catalog_introduce(engine, channel)) < 0)
        weir_error_format(err, "the new channel cannot be written: %s", strerror(-rc));
    if (rc < 0 || !done) {
        engine->layout.segment_count = segment_count;
        withdraw_channel(engine, index, replaced, layout.channels[max64(replaced, 0)].state);
        return rc;
    }
    catalog_save(engine, done, waiter);
    return 0;
}
