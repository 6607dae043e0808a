#include "pool/engine/core/scheduler.h"

#include <errno.h>

static void finish(struct operation *operation, int error);

struct io_op *io_op_create(struct lane *lane, enum operation_kind kind, uint32_t address,
                           int64_t blocks, char *bytes)
{
    struct engine *engine = lane->volume->engine;
    struct io_op *op = engine->spare_ops;

    if (op)
        engine->spare_ops = op->next;
    else
        op = *weir_push(&engine->ops) = weir_need(calloc(1, sizeof(*op)));
    op->operation = (struct operation){ .kind = kind,
                                        .channel = lane->channel->index,
                                        .block = address - lane->channel->first_address,
                                        .blocks = blocks,
                                        .bytes = bytes,
                                        .finish = finish };
    op->lane = lane;
    op->done = NULL;
    op->group = NULL;
    op->error = 0;
    op->is_background = op->optional = false;
    lane->volume->ops++;
    return op;
}

static void note_failure(struct engine *engine, const struct io_op *op)
{
    enum operation_kind kind = op->operation.kind;

    if (op->error == -ENODATA)
        channel_fail(engine, op->lane->channel, op->error, "it was cut short");
    /* A sector that cannot be read costs only its block. A sync is never tried again, as it may
     * then succeed without the data. */
    if (kind == OPERATION_READ || op->optional)
        return;
    channel_fail(engine, op->lane->channel, op->error,
                 kind == OPERATION_SYNC ? "a sync failed" : "a write failed");
    volume_fail(op->lane->volume, op->lane->channel);
}

static void complete(void *subject)
{
    struct io_op *op = subject;
    struct lane *lane = op->lane;
    struct channel *channel = lane->channel;
    struct engine *engine = lane->volume->engine;
    struct group *group = op->group;

    channel->in_flight--;
    channel->guests_in_flight -= op->as_guest;
    lane->in_flight--;
    lane->background_in_flight -= op->is_background;
    if (op->error)
        note_failure(engine, op);
    if (op->done)
        op->done(op);
    if (group && op->error)
        group->error = op->error;
    if (op->context) {
        free(op->context);
        op->context = NULL;
    }
    op->next = engine->spare_ops;
    engine->spare_ops = op;
    lane->volume->ops--;
    if (group)
        group_close(group);
    scheduler_dispatch(engine, channel);
}

static void finish(struct operation *operation, int error)
{
    struct io_op *op = (struct io_op *)operation;

    op->error = error;
    complete(op);
}

static void count_traffic(const struct io_op *op)
{
    const struct operation *operation = &op->operation;
    struct lane *lane = op->lane;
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
    if (lane->guest && op->segment->lender) {
        struct tally *lender = &op->segment->lender->volume->tally;

        lender->lent_bytes += bytes;
        if (lane_is_deserted(op->segment->lender))
            return;
        lender->beside_bytes += bytes;
        lender->beside_write_bytes += operation->kind == OPERATION_WRITE ? bytes : 0;
    }
}

static void start(struct engine *engine, struct io_op *op)
{
    struct lane *lane = op->lane;
    struct channel *channel = lane->channel;
    struct operation *operation = &op->operation;
    struct medium *medium = engine->setup.medium;

    op->as_guest = lane->guest;
    channel->in_flight++;
    channel->guests_in_flight += op->as_guest;
    lane->in_flight++;
    lane->background_in_flight += op->is_background;
    channel->pass = max64(channel->pass, lane->pass);
    lane->pass = channel->pass + lane->stride * min64(operation->blocks + 1, engine->slice_blocks);
    count_traffic(op);

    if (channel->absent || (channel->error && operation->kind != OPERATION_READ)) {
        op->error = -EIO;
    } else if (medium->start) {
        medium->start(medium, operation);
        return;
    } else {
        op->error = medium->perform(medium, operation);
    }
    events_after(engine->events, 0, complete, op);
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

static bool has_background_io(const struct lane *lane)
{
    return lane->background_io.first && lane->background_in_flight < lane->background_depth;
}

static bool has_write(const struct engine *engine, const struct lane *lane)
{
    return lane->volume->writes.first && engine->can_write(lane);
}

static struct io_op *next_op(struct engine *engine, struct lane *lane)
{
    const struct io_op *read = lane->reads.first;

    if (has_background_io(lane))
        return queue_pop(&lane->background_io);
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

            if ((lane->reads.first || has_background_io(lane) || has_write(engine, lane)) &&
                has_slot(lane) && (!first || lane->pass < first->pass))
                first = lane;
        }
        if (!first)
            return;
        start(engine, next_op(engine, first));
    }
}

static void queue_behind(struct io_op *op, bool waiting)
{
    struct lane *lane = op->lane;
    struct engine *engine = lane->volume->engine;

    /* Whatever else could start on the channel has started, so there is no turn to wait for. */
    if (!waiting && lane->channel->in_flight < engine->depth && has_slot(lane))
        start(engine, op);
    else if (op->is_background)
        queue_push(&lane->background_io, op);
    else
        queue_push(&lane->reads, op);
}

void scheduler_read(struct io_op *op)
{
    queue_behind(op, op->lane->reads.first);
}

void scheduler_background_io(struct io_op *op)
{
    struct lane *lane = op->lane;

    op->is_background = true;
    queue_behind(op,
                 lane->background_io.first || lane->background_in_flight >= lane->background_depth);
}

/* How long a write would wait there, in no particular unit. A drive shows no more than this. */
static int backlog(const struct lane *lane)
{
    return 2 * lane->channel->in_flight + lane->guest;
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
                lane->background_io.first || (volume->unsynced & lane_bit(lane)) ||
                volume->health != VOLUME_WELL)
                *weir_push(&channel->lanes) = lane;
        }
    }
}

void group_open(struct group *group, void (*done)(void *waiter), void *waiter)
{
    *group = (struct group){ .pending = 1, .done = done, .waiter = waiter };
}

void group_add(struct group *group, struct io_op *op)
{
    group->pending++;
    op->group = group;
    scheduler_background_io(op);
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
        slice = io_op_slice(lane->volume->engine, address + at, blocks - at);
        group_add(group,
                  io_op_create(lane, kind, address + at, slice, (char *)bytes + at * BLOCK_BYTES));
    }
}

void group_sync(struct group *group, struct lane *lane)
{
    group_add(group, io_op_create(lane, OPERATION_SYNC, lane->channel->first_address, 0, NULL));
}

int medium_do(struct medium *medium, enum operation_kind kind, int channel, int64_t block,
              int64_t blocks, void *bytes)
{
    struct operation operation = {
        .kind = kind, .channel = channel, .block = block, .blocks = blocks, .bytes = bytes
    };

    return medium->perform(medium, &operation);
}
