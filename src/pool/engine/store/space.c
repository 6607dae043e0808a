#include "pool/engine/store/space.h"

#include <assert.h>

#include "pool/engine/core/scheduler.h"
#include "pool/engine/store/wear.h"

static struct link *ring_for(const struct engine *engine, const struct segment *segment)
{
    int step = segment->live == engine->data_blocks
                   ? FULLNESS_STEPS
                   : segment->live * FULLNESS_STEPS >> engine->segment_shift;

    return &segment->lane->sealed[step];
}

void space_seal(struct segment *segment)
{
    struct lane *lane = segment->lane;

    if (segment->live > 0) {
        segment->state = SEGMENT_SEALED;
        ring_move(&segment->link, ring_for(lane->volume->engine, segment));
    } else {
        segment->state = SEGMENT_RETIRED;
        ring_move(&segment->link, &lane->volume->retired);
        lane->retiring++;
    }
    volume_wake(lane->volume);
}

void space_release(struct engine *engine, struct segment *segment, int64_t blocks)
{
    const struct link *ring = ring_for(engine, segment);

    segment->live -= (int32_t)blocks;
    segment->lane->live_blocks -= blocks;
    if (segment->live == 0 && (segment->state == SEGMENT_SEALED || segment->state == SEGMENT_ASIDE))
        space_seal(segment);
    else if (segment->state == SEGMENT_SEALED && ring_for(engine, segment) != ring)
        ring_move(&segment->link, ring_for(engine, segment));
}

static void erase_if_unused(struct segment *segment);

void space_written(struct io_op *op)
{
    struct segment *segment = op->segment;

    op->lane->volume->unsynced |= lane_bit(op->lane);
    if (--segment->writers == 0 && segment->state == SEGMENT_CLOSING)
        space_seal(segment);
    erase_if_unused(segment);
}

static void label_written(struct io_op *op)
{
    struct volume *volume = op->lane->volume;

    space_written(op);
    volume->labels_pending--;
    if (op->index < volume->labels_awaited_below && --volume->labels_awaited == 0)
        group_close(&volume->commit.group);
}

/* The operation owns `bytes`. */
static struct io_op *write_metadata(struct segment *segment, int offset, int blocks, void *bytes)
{
    struct lane *lane = segment->lane;
    uint32_t address = segment_address(lane->volume->engine, segment) + offset;
    struct io_op *op = io_op_create(lane, OPERATION_WRITE, address, blocks, bytes);

    op->context = bytes;
    op->segment = segment;
    op->done = space_written;
    segment->writers++;
    lane->volume->tally.written_blocks[CAUSE_METADATA] += blocks;
    return op;
}

static void write_label(struct segment *segment)
{
    struct volume *volume = segment->lane->volume;
    const struct layout *layout = &volume->engine->layout;
    struct label *label = format_new_blocks(1);
    struct io_op *op = write_metadata(segment, layout->segment_blocks - 1, 1, label);

    label->volume_id = volume->id;
    label->sum = format_sum_of_rest(layout->secret, label, sizeof(*label));
    op->index = volume->labels_begun++;
    op->done = label_written;
    volume->labels_pending++;
    scheduler_background_io(op);
}

void space_claim(struct lane *lane, struct segment *segment, enum segment_state state)
{
    ring_leave(&segment->link);
    segment->state = state;
    segment->lane = lane;
    lane->channel->free_count--;
    lane->held++;
    segment->on_log_quota = state == SEGMENT_LOG;
    lane->log_held += segment->on_log_quota;
}

static struct segment *take(struct lane *lane, enum segment_state state)
{
    struct segment *segment = (struct segment *)lane->channel->free.next;

    assert(lane->channel->free_count > 0);
    space_claim(lane, segment, state);
    if (lane->guest) {
        segment->lender = lane->lender;
        lane->credit--;
    }
    write_label(segment);
    volume_wake(lane->volume);
    return segment;
}

struct segment *space_take_for_log(struct lane *lane)
{
    return take(lane, SEGMENT_LOG);
}

void space_leave_log_quota(struct segment *segment)
{
    if (!segment->on_log_quota)
        return;
    segment->on_log_quota = false;
    segment->lane->log_held--;
    segment->lane->retiring += segment->state != SEGMENT_LOG;
}

struct io_op *space_append(struct lane *lane, enum temperature temperature, int64_t blocks,
                           char *bytes, uint32_t **footer)
{
    struct engine *engine = lane->volume->engine;
    struct stream *stream = &lane->streams[temperature];

    if (!stream->segment) {
        stream->segment = take(lane, SEGMENT_OPEN);
        stream->address = segment_address(engine, stream->segment);
        stream->room = engine->data_blocks;
        stream->footer = format_new_blocks(format_footer_blocks(engine->layout.segment_blocks));
    }
    blocks = io_op_slice(engine, stream->address, min64(blocks, stream->room));

    struct io_op *op = io_op_create(lane, OPERATION_WRITE, stream->address, blocks, bytes);

    *footer = stream->footer + (engine->data_blocks - stream->room);
    op->segment = stream->segment;
    stream->address += blocks;
    stream->room -= (int)blocks;
    stream->segment->live += (int32_t)blocks;
    stream->segment->writers++;
    lane->live_blocks += blocks;
    return op;
}

void space_appended(struct lane *lane, enum temperature temperature)
{
    if (lane->streams[temperature].room == 0)
        space_close(lane, temperature);
}

void space_close(struct lane *lane, enum temperature temperature)
{
    const struct engine *engine = lane->volume->engine;
    struct stream stream = lane->streams[temperature];

    if (!stream.segment)
        return;
    lane->streams[temperature] = (struct stream){ 0 };
    stream.segment->state = SEGMENT_CLOSING;
    if (lane->channel->error || !volume_is_writable(lane->volume)) {
        free(stream.footer);
        if (stream.segment->writers == 0)
            space_seal(stream.segment);
        return;
    }
    scheduler_background_io(write_metadata(stream.segment, engine->data_blocks,
                                           format_footer_blocks(engine->layout.segment_blocks),
                                           stream.footer));
}

static void erased(struct io_op *op)
{
    struct segment *segment = op->segment;
    struct lane *lane = op->lane, *lender = segment->lender;

    wear_count(lane, segment);
    lane->volume->tally.erases++;
    if (lender) {
        lane->volume->tally.borrowed_erases++;
        lender->volume->tally.lent_erases++;
        lender->lent--;
        volume_wake(lender->volume);
    }
    lane->held--;
    *(segment->on_log_quota ? &lane->log_held : &lane->retiring) -= 1;
    segment->on_log_quota = false;
    segment->state = SEGMENT_FREE;
    segment->lane = segment->lender = NULL;
    ring_move(&segment->link, &lane->channel->free);
    lane->channel->free_count++;
    volume_wake(lane->volume);
}

static void erase(struct segment *segment)
{
    const struct engine *engine = segment->lane->volume->engine;
    struct io_op *op =
        io_op_create(segment->lane, OPERATION_ERASE, segment_address(engine, segment),
                     engine->layout.segment_blocks, NULL);

    op->segment = segment;
    op->done = erased;
    op->optional = true;
    scheduler_background_io(op);
}

static void label_wiped(struct io_op *op)
{
    op->segment->writers--;
    erase(op->segment);
}

/* An erase is only advice, and files ignore it. A label that stayed would have recovery keep this
 * free segment for the volume, whenever that is not well. */
static void wipe_label(struct segment *segment)
{
    int last = segment->lane->volume->engine->layout.segment_blocks - 1;
    struct io_op *op = write_metadata(segment, last, 1, format_new_blocks(1));

    op->done = label_wiped;
    op->optional = true;
    scheduler_background_io(op);
}

static void erase_if_unused(struct segment *segment)
{
    if (segment->state != SEGMENT_DOOMED || segment->readers > 0 || segment->writers > 0)
        return;
    segment->state = SEGMENT_ERASING;
    if (segment->lane->volume->no_payload)
        erase(segment);
    else
        wipe_label(segment);
}

void space_doom(struct segment *segment)
{
    struct lane *lane = segment->lane;

    lane->retiring += segment->state != SEGMENT_RETIRED && !segment->on_log_quota;
    lane->live_blocks -= segment->live;
    segment->live = 0;
    segment->state = SEGMENT_DOOMED;
    ring_leave(&segment->link);
    erase_if_unused(segment);
}

void space_read_done(struct segment *segment)
{
    if (--segment->readers == 0)
        erase_if_unused(segment);
}

/* Who can best bear a guest's segment. Loans are not stored, so after a restart it need not be the
 * owner who lent it. */
static struct lane *likeliest_lender(const struct engine *engine, const struct channel *channel)
{
    struct lane *best = &engine->placeholder->lanes[channel->index];
    int64_t most = INT64_MIN;

    if (space_free(best) > 0)
        return best;
    EACH_VOLUME (volume, engine) {
        struct lane *lane = &volume->lanes[channel->index];
        int64_t spare = space_free(lane) - SPACE_RESERVE;

        if (spare > 0 && volume->settings.lend)
            spare += channel->segment_count;
        if (!lane->guest && spare > most) {
            most = spare;
            best = lane;
        }
    }
    return best;
}

void space_recount(struct engine *engine)
{
    EACH_LANE (lane, engine->placeholder)
        lane->lent = 0;
    EACH_VOLUME (volume, engine) {
        EACH_LANE (lane, volume)
            lane->lent = 0;
    }
    EACH_SEGMENT (segment, engine) {
        segment->lender = NULL;
        if (segment->lane && segment->lane->guest) {
            segment->lender = likeliest_lender(engine, segment->lane->channel);
            segment->lender->lent++;
        }
    }
}
