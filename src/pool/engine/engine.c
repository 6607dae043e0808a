/* The engine's life: formatting, opening, the tick, and stopping. */
#include <errno.h>

#include "common/fail.h"
#include "pool/engine/clone.h"
#include "pool/engine/drain.h"
#include "pool/engine/lend/admission.h"
#include "pool/engine/lend/loan.h"
#include "pool/engine/lend/slo_monitor.h"
#include "pool/engine/placement.h"
#include "pool/engine/recovery.h"
#include "pool/engine/resync.h"
#include "pool/engine/snapshot.h"
#include "pool/engine/store/access.h"
#include "pool/engine/store/catalog.h"
#include "pool/engine/store/collector.h"
#include "pool/engine/store/commit.h"
#include "pool/engine/store/merge.h"

#define RECLAIM_NS (60 * SECOND_NS)

enum {
    USUAL_SEGMENT_BLOCKS = 1024,
    SMALL_SEGMENT_BLOCKS = 32,
    ENOUGH_SEGMENTS = 256
};

static int chosen_segment_blocks(const struct layout *layout)
{
    int blocks = USUAL_SEGMENT_BLOCKS;

    for (int i = 0; i < layout->channel_count && i < POOL_CHANNELS; i++) {
        while (blocks > SMALL_SEGMENT_BLOCKS &&
               layout->channels[i].blocks / blocks < ENOUGH_SEGMENTS)
            blocks /= 2;
    }
    return blocks;
}

int engine_format(struct medium *medium, struct layout *layout, struct weir_error *err)
{
    struct events events = { 0 };
    struct engine_setup setup = { .medium = medium, .events = &events };
    int rc;

    if (layout->segment_blocks == 0)
        layout->segment_blocks = chosen_segment_blocks(layout);
    for (int i = 0; i < POOL_CHANNELS && i < layout->channel_count && layout->slowdown > 0; i++)
        layout->channels[i].bytes_per_s = NAND_BYTES_PER_S / layout->slowdown;
    if ((rc = catalog_check_layout(layout, err)) < 0)
        return rc;
    catalog_place_channels(layout);

    struct engine *engine = state_create(&setup, layout);

    engine->catalog.next_volume_id = 1;
    catalog_save_now(engine, (int[POOL_CHANNELS]){ 0 });
    EACH_CHANNEL (channel, engine) {
        if (channel->error)
            rc = weir_fail(err, channel->error, "channel %d cannot be written: %s", channel->index,
                           strerror(-channel->error));
    }
    state_destroy(engine);
    return rc;
}

static void advance(struct volume *volume)
{
    bool short_of_space = collector_advance(volume);
    bool was_running = volume->commit.running;

    commit_advance(volume, short_of_space);
    /* The commit took the pending records, which makes room for more. */
    if (volume->commit.running && !was_running)
        collector_advance(volume);
    access_advance(volume);
    merge_advance(volume);
    resync_advance(volume_front(volume));
    snapshot_advance(volume_front(volume));
    clone_advance(volume_front(volume));
}

static void tick(void *subject)
{
    struct engine *engine = subject;

    if (engine->stopping)
        return;
    events_after(engine->events, TICK_NS, tick, engine);
    if (engine->squeezed_until_ns && engine_now_ns(engine) > engine->squeezed_until_ns)
        placement_relax(engine);
    EACH_VOLUME (volume, engine) {
        if (!engine->setup.unguarded)
            slo_monitor_watch(volume);
    }
    if (!engine->setup.read_only)
        drain_advance(engine);
    admission_run(engine);
    loan_set_caps(engine);
    loan_service(engine);
    EACH_VOLUME (volume, engine) {
        if (!volume->leaving)
            volume_wake(volume);
    }
}

int engine_open(const struct engine_setup *setup, struct engine **out, struct weir_error *err)
{
    int worse_copy[POOL_CHANNELS], rc;
    struct engine *engine = NULL;

    if ((rc = catalog_load(setup, &engine, worse_copy, err)) < 0)
        return rc;
    if (engine->setup.reclaim_ns <= 0)
        engine->setup.reclaim_ns = RECLAIM_NS;
    engine->advance = advance;
    engine->can_write = access_can_write;
    engine->next_write = access_next_write;
    if ((rc = recovery_run(engine, worse_copy, err)) < 0) {
        engine_destroy(engine);
        return rc;
    }
    loan_set_caps(engine);
    events_after(engine->events, TICK_NS, tick, engine);
    *out = engine;
    return 0;
}

static void stopped(void *waiter, int error)
{
    struct engine *engine = waiter;

    EACH_VOLUME (volume, engine) {
        if (volume->health != VOLUME_LOST && !volume->leaving && !volume->is_stale &&
            !commit_is_clean(volume))
            error = -EIO;
    }
    engine->errand.done(engine->errand.waiter, error);
}

static void await_stillness(void *subject)
{
    struct engine *engine = subject;
    bool busy = engine->catalog.waiters.count > 0;

    EACH_VOLUME (volume, engine) {
        if (volume_front(volume)->mirror.is_mending)
            volume_wake(volume);
        busy |= volume->ops > 0 || volume->collectors > 0 || volume->events > 0 ||
                volume->mirror.is_mending;
    }
    if (busy)
        events_after(engine->events, MILLISECOND_NS, await_stillness, engine);
    else if (engine->setup.read_only)
        stopped(engine, 0);
    else
        catalog_save(engine, stopped, engine);
}

void engine_stop(struct engine *engine, void (*done)(void *waiter, int error), void *waiter)
{
    engine->stopping = true;
    engine->errand = (struct catalog_waiter){ done, waiter };
    EACH_VOLUME (volume, engine)
        volume_wake(volume);
    events_after(engine->events, 0, await_stillness, engine);
}

void engine_destroy(struct engine *engine)
{
    if (engine)
        state_destroy(engine);
}

struct volume *engine_find(struct engine *engine, const char *name)
{
    EACH_VOLUME (volume, engine) {
        if (!volume->leaving && !volume->is_second && strcmp(volume->settings.name, name) == 0)
            return volume;
    }
    return NULL;
}

uint32_t volume_id(const struct volume *volume)
{
    return volume->data_id;
}

const struct volume_settings *volume_settings(const struct volume *volume)
{
    return &volume->settings;
}

const struct layout *engine_layout(const struct engine *engine)
{
    return &engine->layout;
}

int engine_volume_count(const struct engine *engine)
{
    int count = 0;

    EACH_VOLUME (volume, engine)
        count += !volume->is_second;
    return count;
}

struct volume *engine_volume(struct engine *engine, int index)
{
    EACH_VOLUME (volume, engine)
        if (!volume->is_second && index-- == 0)
            return volume;
    return NULL;
}

void engine_act(struct engine *engine, uint32_t id, const struct action *action)
{
    EACH_VOLUME (volume, engine) {
        if (volume->id != id)
            continue;
        volume->action = (struct action){
            .offer_bytes_per_s = max64(action->offer_bytes_per_s, 0),
            .harvest_bytes_per_s = max64(action->harvest_bytes_per_s, 0),
            .priority = action->priority <= PRIORITY_PEER ? action->priority : PRIORITY_LOW,
            .pace_bytes_per_s = max64(action->pace_bytes_per_s, 0),
            .wear_bytes_per_s = max64(action->wear_bytes_per_s, 0),
            .limit_bytes_per_s = max64(action->limit_bytes_per_s, 0),
            .credit = action->credit > 1   ? 1
                      : action->credit > 0 ? action->credit
                                           : 0,
            .linger = action->linger,
            .trade = action->trade,
            .vacate = (int)max64(action->vacate, 0),
            .vacate_goal = (int)max64(action->vacate_goal, 0),
        };
    }
}
