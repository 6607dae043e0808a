#include "pool/engine/core/scheduler.h"

#include <errno.h>

static void finish(struct operation *operation, int error);

struct job *job_create(struct lane *lane, enum operation_kind kind, uint32_t address,
                       int64_t blocks, char *bytes)
{
    struct engine *engine = lane->volume->engine;
    struct job *job = engine->spare_jobs;

    if (job)
        engine->spare_jobs = job->next;
    else
        job = *weir_push(&engine->jobs) = weir_need(calloc(1, sizeof(*job)));
    job->operation = (struct operation){ .kind = kind,
                                         .channel = lane->channel->index,
                                         .block = address - lane->channel->first_address,
                                         .blocks = blocks,
                                         .bytes = bytes,
                                         .finish = finish };
    job->lane = lane;
    job->done = NULL;
    job->group = NULL;
    job->error = 0;
    job->chore = job->optional = false;
    lane->volume->jobs++;
    return job;
}

static void note_failure(struct engine *engine, const struct job *job)
{
    enum operation_kind kind = job->operation.kind;

    if (job->error == -ENODATA)
        channel_fail(engine, job->lane->channel, job->error, "it was cut short");
    /* A sector that cannot be read costs only its block. A sync is never tried again, as it may
     * then succeed without the data. */
    if (kind == OPERATION_READ || job->optional)
        return;
    channel_fail(engine, job->lane->channel, job->error,
                 kind == OPERATION_SYNC ? "a sync failed" : "a write failed");
    volume_fail(job->lane->volume, job->lane->channel);
}

static void complete(struct job *job)
{
    struct lane *lane = job->lane;
    struct channel *channel = lane->channel;
    struct engine *engine = lane->volume->engine;
    struct group *group = job->group;

    channel->in_flight--;
    channel->guests_in_flight -= job->as_guest;
    lane->in_flight--;
    lane->chores_in_flight -= job->chore;
    if (job->error)
        note_failure(engine, job);
    if (job->done)
        job->done(job);
    if (group && job->error)
        group->error = job->error;
    if (job->context) {
        free(job->context);
        job->context = NULL;
    }
    job->next = engine->spare_jobs;
    engine->spare_jobs = job;
    lane->volume->jobs--;
    if (group)
        group_close(group);
    scheduler_dispatch(engine, channel);
}

static void arrive(void *subject)
{
    struct job *job = subject;

    if (--job->waits == 0)
        complete(job);
}

static void finish(struct operation *operation, int error)
{
    struct job *job = (struct job *)operation;

    job->error = error;
    arrive(job);
}

static void finish_timing(struct nand_task *task)
{
    arrive((struct job *)task->operation);
}

static void count_traffic(const struct job *job)
{
    const struct operation *operation = &job->operation;
    struct lane *lane = job->lane;
    int64_t bytes = operation->blocks * BLOCK_BYTES;

    lane->channel->guest_operations += lane->guest;
    if (operation->kind == OPERATION_READ)
        lane->channel->read_bytes += bytes;
    else if (operation->kind == OPERATION_WRITE)
        lane->channel->write_bytes += bytes;
    if (!operation->request)
        return;
    if (operation->request->started_ns < 0)
        operation->request->started_ns = engine_now_ns(lane->volume->engine);
    if (lane->guest)
        lane->volume->tally.borrowed_bytes += bytes;
    if (lane->guest && job->segment->lender) {
        struct tally *lender = &job->segment->lender->volume->tally;

        lender->lent_bytes += bytes;
        if (lane_is_deserted(job->segment->lender))
            return;
        lender->beside_bytes += bytes;
        lender->beside_write_bytes += operation->kind == OPERATION_WRITE ? bytes : 0;
    }
}

static void start(struct engine *engine, struct job *job)
{
    struct lane *lane = job->lane;
    struct channel *channel = lane->channel;
    struct operation *operation = &job->operation;
    struct medium *medium = engine->setup.medium;
    bool timed = engine->layout.slowdown && operation->kind != OPERATION_SYNC;

    job->as_guest = lane->guest;
    channel->in_flight++;
    channel->guests_in_flight += job->as_guest;
    lane->in_flight++;
    lane->chores_in_flight += job->chore;
    channel->pass = max64(channel->pass, lane->pass);
    lane->pass = channel->pass + lane->stride * min64(operation->blocks + 1, engine->slice_blocks);
    count_traffic(job);

    job->waits = timed;
    if (timed) {
        job->task.operation = operation;
        job->task.done = finish_timing;
        nand_submit(&channel->nand, &job->task);
    }
    if (channel->absent || (channel->error && operation->kind != OPERATION_READ)) {
        job->error = -EIO;
    } else if (medium->start) {
        job->waits++;
        medium->start(medium, operation);
        return;
    } else {
        job->error = medium->perform(medium, operation);
    }
    if (!timed) {
        job->waits++;
        events_after(engine->events, 0, arrive, job);
    }
}

static bool has_slot(const struct lane *lane)
{
    const struct channel *channel = lane->channel;

    if (!lane->guest)
        return lane->in_flight < lane->depth;
    /* Or a busy guest with a higher cap would never let this one start anything. */
    return channel->guests_in_flight <
           (lane->in_flight == 0 ? max64(channel->guest_depth, lane->depth) : lane->depth);
}

static bool has_chore(const struct lane *lane)
{
    return lane->chores.first && lane->chores_in_flight < lane->chore_depth;
}

static bool has_write(const struct engine *engine, const struct lane *lane)
{
    return lane->volume->writes.first && engine->can_write(lane);
}

static struct job *next_job(struct engine *engine, struct lane *lane)
{
    const struct job *read = lane->reads.first;

    if (has_chore(lane))
        return queue_pop(&lane->chores);
    /* A guest's write can go elsewhere; its read cannot. */
    if (read && (lane->guest || !has_write(engine, lane) ||
                 read->operation.request->submitted_ns <= lane->volume->writes.first->submitted_ns))
        return queue_pop(&lane->reads);
    return engine->next_write(lane);
}

void scheduler_dispatch(struct engine *engine, struct channel *channel)
{
    while (channel->in_flight < engine->depth) {
        struct lane *first = NULL;

        WEIR_EACH (at, &channel->lanes) {
            struct lane *lane = *at;

            if ((lane->reads.first || has_chore(lane) || has_write(engine, lane)) &&
                has_slot(lane) && (!first || lane->pass < first->pass))
                first = lane;
        }
        if (!first)
            return;
        start(engine, next_job(engine, first));
    }
}

static void queue_behind(struct job *job, bool waiting)
{
    struct lane *lane = job->lane;
    struct engine *engine = lane->volume->engine;

    /* Whatever else could start on the channel has started, so there is no turn to wait for. */
    if (!waiting && lane->channel->in_flight < engine->depth && has_slot(lane))
        start(engine, job);
    else if (job->chore)
        queue_push(&lane->chores, job);
    else
        queue_push(&lane->reads, job);
}

void scheduler_read(struct job *job)
{
    queue_behind(job, job->lane->reads.first);
}

void scheduler_chore(struct job *job)
{
    struct lane *lane = job->lane;

    job->chore = true;
    queue_behind(job, lane->chores.first || lane->chores_in_flight >= lane->chore_depth);
}

/* How long a write would wait there, in no particular unit. */
static int backlog(const struct lane *lane)
{
    const struct channel *channel = lane->channel;
    int chip = nand_chip(lane->streams[HOT].address);

    int64_t bus_ns = channel->nand.bus_free_ns - engine_now_ns(lane->volume->engine);

    return 2 * (NAND_CHIPS * (4 * channel->nand.chips[chip].tasks + (bus_ns > 0)) +
                channel->in_flight) +
           lane->guest;
}

static struct lane *readiest_lane(const struct engine *engine, struct volume *volume)
{
    int turn = volume->next_channel, least = INT32_MAX;
    uint64_t rest =
        turn ? volume->writable >> turn | volume->writable << (64 - turn) : volume->writable;
    struct lane *readiest = NULL;

    for (; rest && least > 0; rest &= rest - 1) {
        struct lane *lane = &volume->lanes[(__builtin_ctzll(rest) + turn) % 64];

        if (lane->channel->in_flight < engine->depth && has_slot(lane) && backlog(lane) < least &&
            engine->can_write(lane)) {
            readiest = lane;
            least = backlog(lane);
        }
    }
    return readiest;
}

void scheduler_place_writes(struct volume *volume)
{
    struct engine *engine = volume->engine;

    for (struct lane *lane; volume->writes.first && (lane = readiest_lane(engine, volume));) {
        volume->next_channel = (lane->channel->index + 1) % 64;
        start(engine, engine->next_write(lane));
    }
}

void scheduler_enlist(struct engine *engine)
{
    EACH_CHANNEL (channel, engine) {
        channel->lanes.count = 0;
        *weir_push(&channel->lanes) = &engine->placeholder->lanes[channel->index];
        EACH_VOLUME (volume, engine) {
            struct lane *lane = &volume->lanes[channel->index];

            if (!lane->guest || lane->lender || lane->held || lane->reads.first ||
                lane->chores.first || (volume->unsynced & lane_bit(lane)) ||
                volume->health != VOLUME_WELL)
                *weir_push(&channel->lanes) = lane;
        }
    }
}

void group_open(struct group *group, void (*done)(void *waiter), void *waiter)
{
    *group = (struct group){ .pending = 1, .done = done, .waiter = waiter };
}

void group_add(struct group *group, struct job *job)
{
    group->pending++;
    job->group = group;
    scheduler_chore(job);
}

void group_close(struct group *group)
{
    if (--group->pending == 0)
        group->done(group->waiter);
}

void group_transfer(struct group *group, struct lane *lane, enum operation_kind kind,
                    uint32_t address, int64_t blocks, void *bytes)
{
    if (kind == OPERATION_WRITE)
        lane->volume->tally.written_blocks[CAUSE_METADATA] += blocks;
    for (int64_t at = 0, slice; at < blocks; at += slice) {
        slice = job_slice(lane->volume->engine, address + at, blocks - at);
        group_add(group,
                  job_create(lane, kind, address + at, slice, (char *)bytes + at * BLOCK_BYTES));
    }
}

void group_sync(struct group *group, struct lane *lane)
{
    group_add(group, job_create(lane, OPERATION_SYNC, lane->channel->first_address, 0, NULL));
}

int medium_do(struct medium *medium, enum operation_kind kind, int channel, int64_t block,
              int64_t blocks, void *bytes)
{
    struct operation operation = {
        .kind = kind, .channel = channel, .block = block, .blocks = blocks, .bytes = bytes
    };

    return medium->perform(medium, &operation);
}
