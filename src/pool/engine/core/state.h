/* The engine as a whole, and the ways from one of its parts to another.
 *
 * Modules call only those below them. One that changes what another may be waiting for calls
 * volume_wake, and the volume's background work is looked at again in an event of its own. */
#ifndef WEIR_POOL_STATE_H
#define WEIR_POOL_STATE_H

#include "common/units.h"
#include "pool/engine/core/channel.h"
#include "pool/engine/core/volume.h"

#define TICK_NS (50 * MILLISECOND_NS)

struct catalog_waiter {
    engine_done *done;
    void *waiter;
};

struct catalog {
    uint64_t skipped; /* the dead channels when a generation was last recorded */
    uint64_t generation;
    uint32_t next_volume_id;
    WEIR_ARRAY(struct catalog_waiter) waiters;
    int64_t served; /* those of them that the save under way is for */
    int step;
    struct stored_catalog *stored[POOL_CHANNELS]; /* these two last as long as a save */
    struct wear_block *wear[POOL_CHANNELS];
    struct group group;
};

struct engine {
    struct engine_setup setup;
    struct events *events;
    struct layout layout;
    int segment_shift, data_blocks;
    int slice_blocks, depth; /* the largest operation; the most in flight on a channel */
    int64_t bytes_per_s;     /* of all channels */
    uint64_t epoch;
    struct segment *segments;
    int64_t segment_count, most_segments;
    int channels_in_pool, most_channels; /* without the removed ones; that there is room for */
    struct channel channels[POOL_CHANNELS];
    struct volume *placeholder;
    WEIR_ARRAY(struct volume *) volumes;
    struct catalog catalog;
    WEIR_ARRAY(struct io_op *) ops; /* all that were ever made */
    struct io_op *spare_ops;
    int64_t squeezed_until_ns;
    bool stopping;
    struct catalog_waiter errand; /* of the administrator */

    /* Where lower modules hand over to higher ones. */
    void (*advance)(struct volume *volume);
    bool (*can_write)(const struct lane *lane);
    struct io_op *(*next_write)(struct lane *lane);
};

#define EACH_LANE(lane, volume)                                                                    \
    for (struct lane * (lane) = (volume)->lanes;                                                   \
         (lane) < (volume)->lanes + (volume)->engine->layout.channel_count; (lane)++)

#define EACH_CHANNEL(channel, engine)                                                              \
    for (__typeof__ (&(engine)->channels[0])(channel) = (engine)->channels;                        \
         (channel) < (engine)->channels + (engine)->layout.channel_count; (channel)++)

#define EACH_SEGMENT(segment, holder)                                                              \
    for (struct segment * (segment) = (holder)->segments;                                          \
         (segment) < (holder)->segments + (holder)->segment_count; (segment)++)

#define EACH_VOLUME(name, engine)                                                                  \
    for (struct volume * (name), **name##_at = (engine)->volumes.at;                               \
         name##_at && name##_at < (engine)->volumes.at + (engine)->volumes.count &&                \
         ((name) = *name##_at);                                                                    \
         name##_at++)

/* Takes the first copy. */
#define EACH_COPY(copy, first)                                                                     \
    for (__typeof__(first)(copy) = (first); (copy);                                                \
         (copy) = (copy) == (first) ? (first)->twin : NULL)

static inline int64_t engine_now_ns(const struct engine *engine)
{
    return engine->events->now_ns;
}

static inline struct segment *segment_at(const struct engine *engine, uint32_t address)
{
    return &engine->segments[address >> engine->segment_shift];
}

static inline uint32_t segment_address(const struct engine *engine, const struct segment *segment)
{
    return (uint32_t)(segment - engine->segments) << engine->segment_shift;
}

static inline uint64_t lane_bit(const struct lane *lane)
{
    return UINT64_C(1) << lane->channel->index;
}

/* Nothing that guests do there can delay its owner. */
static inline bool lane_is_deserted(const struct lane *lane)
{
    return lane->vacated && lane->live_blocks == 0 && lane->log_held == 0;
}

/* A guest that is served like an owner, and so is as good a place for data as a home lane. */
static inline bool lane_is_unhindered(const struct lane *lane)
{
    return lane->lender && lane->depth == lane->volume->engine->depth &&
           !lane->channel->block_pace_ns && !lane->channel->crowded;
}

static inline int64_t volume_blocks(const struct volume *volume)
{
    return divide_up(volume->settings.size_bytes, BLOCK_BYTES);
}

/* Whether it may change what is on the channels. */
static inline bool volume_is_writable(const struct volume *volume)
{
    return volume->health == VOLUME_WELL && !volume->leaving && !volume->engine->setup.read_only;
}

/* Whether it has all that was flushed, and can take more. */
static inline bool volume_is_current(const struct volume *volume)
{
    return volume->health == VOLUME_WELL && !volume->is_stale;
}

/* The copy that tenants and administrators hold. */
static inline struct volume *volume_front(struct volume *volume)
{
    return volume->is_second && volume->twin ? volume->twin : volume;
}

/* Has the copies compared anew, from their first block. */
static inline void mirror_restart_sync(struct volume *volume)
{
    struct mirror *mirror = &volume_front(volume)->mirror;

    mirror->is_syncing = true;
    mirror->sync_block = 0;
}

static inline bool channel_is_draining(const struct engine *engine, const struct channel *channel)
{
    return engine->layout.channels[channel->index].state != CHANNEL_IN_USE;
}

/* With every segment free, and no volume. */
struct engine *state_create(const struct engine_setup *setup, const struct layout *layout);
void state_destroy(struct engine *engine);

/* Makes it what the layout now says, with every segment free. */
void channel_lay_out(struct engine *engine, struct channel *channel);

void engine_notice(const struct engine *engine, const char *sentence);

/* Tells of each borrower that is well but has data on the channel, if that is dead. */
void channel_name_stranded(struct engine *engine, const struct channel *channel);

/* Its owners become read-only. Its guests do only if they had unsynced data there. */
void channel_fail(struct engine *engine, struct channel *channel, int error, const char *why);

#endif
