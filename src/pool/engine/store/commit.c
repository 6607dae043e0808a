#include "pool/engine/store/commit.h"

#include <errno.h>

#include "pool/engine/core/scheduler.h"
#include "pool/engine/store/catalog.h"
#include "pool/engine/store/log.h"
#include "pool/engine/store/space.h"

#define CHANGES_WAIT_NS (5 * SECOND_NS)

bool commit_is_clean(const struct volume *volume)
{
    return volume->log.pending.count == 0 && volume->log.durable_serial == volume->log.tail.serial;
}

bool commit_is_urgent(const struct volume *volume)
{
    const struct commit *commit = &volume->commit;

    return commit->flushes.first || commit->next_flushes.first || volume->engine->stopping ||
           volume->log.pending.count >= volume->log.most_words / 2;
}

static void answer(request_queue *flushes, int error)
{
    request_queue answered = *flushes;

    *flushes = (request_queue){ 0 };
    for (struct request *request; (request = queue_pop(&answered));) {
        request->error = error;
        request->done(request);
    }
}

static void end(struct volume *volume)
{
    volume->commit.running = false;
    volume_wake(volume);
}

static void root_saved(void *waiter, int error)
{
    struct volume *volume = waiter;

    if (!error && volume->health == VOLUME_WELL)
        log_free_before_root(volume);
    end(volume);
}

static void log_synced(void *waiter)
{
    struct volume *volume = waiter;
    struct commit *commit = &volume->commit;
    bool sound = volume->health == VOLUME_WELL, ends_checkpoint = commit->batch->ends_checkpoint;

    commit_free_batch(commit);
    if (sound) {
        volume->log.durable_serial = volume->log.tail.serial;
        while (!ring_is_empty(&commit->retired))
            space_doom((struct segment *)commit->retired.next);
    }
    answer(&commit->flushes, sound ? 0 : -EIO);
    if (sound && ends_checkpoint) {
        volume->log.root = volume->log.checkpoint_place;
        catalog_save(volume->engine, root_saved, volume);
    } else {
        end(volume);
    }
}

static void sync_channels(struct volume *volume, void (*then)(void *waiter), uint64_t channels)
{
    group_open(&volume->commit.group, then, volume);
    EACH_LANE (lane, volume) {
        if (channels & lane_bit(lane) && volume->health == VOLUME_WELL)
            group_sync(&volume->commit.group, lane);
    }
    group_close(&volume->commit.group);
}

static struct segment *segment_of(const struct volume *volume, int64_t index, int copy)
{
    return &volume->engine->segments[volume->commit.batch->places[index].segments[copy]];
}

static void log_written(void *waiter)
{
    struct volume *volume = waiter;
    uint64_t channels = 0;

    for (int64_t i = 0; i < volume->commit.batch->count; i++) {
        for (int copy = 0; copy < LOG_COPIES; copy++)
            channels |= lane_bit(segment_of(volume, i, copy)->lane);
    }
    sync_channels(volume, log_synced, channels);
}

static void data_synced(void *waiter)
{
    struct volume *volume = waiter;
    struct log_batch *batch = volume->commit.batch;

    group_open(&volume->commit.group, log_written, volume);
    for (int64_t at = 0, run; at < batch->count && volume->health == VOLUME_WELL; at += run) {
        for (run = 1; at + run < batch->count && batch->places[at + run].offset > 0;)
            run++;
        for (int copy = 0; copy < LOG_COPIES; copy++) {
            struct segment *segment = segment_of(volume, at, copy);

            group_transfer(&volume->commit.group, segment->lane, OPERATION_WRITE,
                           segment_address(volume->engine, segment) + batch->places[at].offset, run,
                           &batch->blocks[at]);
        }
    }
    group_close(&volume->commit.group);
}

static void labels_written(void *waiter)
{
    struct volume *volume = waiter;
    uint64_t channels = volume->unsynced;

    volume->unsynced = 0;
    sync_channels(volume, data_synced, channels);
}

static void begin(struct volume *volume)
{
    struct commit *commit = &volume->commit;

    if (!(commit->batch = log_take_batch(volume)))
        return;
    commit->running = true;
    commit->began_ns = engine_now_ns(volume->engine);
    commit->flushes = commit->next_flushes;
    commit->next_flushes = (request_queue){ 0 };
    while (!ring_is_empty(&volume->retired))
        ring_move(volume->retired.next, &commit->retired);

    /* A segment that the log names must bear its label. */
    group_open(&commit->group, labels_written, volume);
    volume->labels_awaited_below = volume->labels_begun;
    volume->labels_awaited = volume->labels_pending;
    if (volume->labels_awaited == 0)
        group_close(&commit->group);
}

static bool is_due(const struct volume *volume, bool short_of_space)
{
    int64_t waited_ns = engine_now_ns(volume->engine) - volume->commit.began_ns;

    if (volume->engine->stopping)
        return volume->log.pending.count > 0;
    if (!ring_is_empty(&volume->retired) && (short_of_space || waited_ns >= CHANGES_WAIT_NS))
        return true;
    return commit_is_urgent(volume) || log_is_moving(&volume->log) ||
           (volume->log.pending.count > 0 && waited_ns >= CHANGES_WAIT_NS);
}

void commit_advance(struct volume *volume, bool short_of_space)
{
    struct commit *commit = &volume->commit;

    if (!volume_is_writable(volume))
        answer(&commit->next_flushes, -EIO);
    else if (!commit->running && commit->holds == 0 && is_due(volume, short_of_space))
        begin(volume);
}

void commit_hurry(struct volume *volume)
{
    volume->commit.began_ns = engine_now_ns(volume->engine) - CHANGES_WAIT_NS;
    volume_wake(volume);
}

void commit_flush(struct volume *volume, struct request *request)
{
    struct commit *commit = &volume->commit;

    if (commit_is_clean(volume)) {
        request->done(request);
        return;
    }
    if (commit->batch && volume->log.pending.count == 0)
        queue_push(&commit->flushes, request);
    else
        queue_push(&commit->next_flushes, request);
    volume_wake(volume);
}
