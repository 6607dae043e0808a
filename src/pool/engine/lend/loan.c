#include "pool/engine/lend/loan.h"

#include "pool/engine/core/scheduler.h"
#include "pool/engine/store/margin.h"
#include "pool/engine/store/space.h"

enum {
    STRIDE = 16 * CHANNEL_PARTS,
    /* Enough that a guest's reads end even when the owner never pauses. */
    GUEST_PARTS = CHANNEL_PARTS / 16,
    LENT_SLACK = 2 /* so that an owner's every write does not move a guest's segment */
};

void loan_begin(struct lane *lender, struct lane *borrower)
{
    lender->borrower = borrower;
    borrower->lender = lender;
    borrower->borrowed_ns = engine_now_ns(lender->volume->engine);
    borrower->volume->writable |= lane_bit(borrower);
}

static void return_credit(struct lane *borrower)
{
    borrower->lender->lent -= borrower->credit;
    borrower->credit = 0;
}

void loan_end(struct lane *lender)
{
    struct lane *borrower = lender->borrower;

    if (!borrower)
        return;
    return_credit(borrower);
    borrower->volume->writable &= ~lane_bit(borrower);
    lender->borrower = borrower->lender = NULL;
}

void loan_end_all(struct engine *engine)
{
    EACH_VOLUME (volume, engine) {
        EACH_LANE (lane, volume) {
            if (lane->lender)
                loan_end(lane->lender);
        }
    }
}

static void top_up(struct lane *borrower)
{
    struct lane *lender = borrower->lender;
    int64_t more = min64(
        margin_ghost_segments(lender) - borrower->credit,
        min64(space_free(lender) - margin_floor(lender), margin_lendable(lender) - lender->lent));

    if (more > 0 && !(volume_twin_channels(borrower->volume) & lane_bit(borrower))) {
        borrower->credit += more;
        lender->lent += more;
    }
}

static void watch_deadline(struct lane *guest)
{
    struct volume *volume = guest->volume;
    int64_t now_ns = engine_now_ns(volume->engine);

    guest->was_home &= !guest->lender && guest->held > 0;
    if (guest->lender || guest->held == 0 || channel_is_draining(volume->engine, guest->channel)) {
        guest->due_ns = 0;
        guest->overdue = false;
    } else if (guest->due_ns == 0) {
        guest->due_ns = now_ns + volume->engine->setup.reclaim_ns;
    } else if (now_ns > guest->due_ns && !guest->overdue) {
        guest->overdue = true;
        if (volume_is_writable(volume) && !guest->channel->error)
            volume_notice(volume, "%s of borrowed data on channel %d is late in coming home",
                          weir_size_format(guest->live_blocks * BLOCK_BYTES).text,
                          guest->channel->index);
    }
}

static bool needs_room(const struct lane *owner)
{
    int64_t slack = owner->squeeze > 0 || !space_is_ample(owner) ? 0 : LENT_SLACK;

    return owner->lent > margin_lendable(owner) + slack;
}

static void service_channel(struct channel *channel)
{
    channel->crowded = false;
    WEIR_EACH (at, &channel->lanes) {
        struct lane *lane = *at;

        if (lane->guest || !needs_room(lane))
            continue;
        if (lane->borrower)
            return_credit(lane->borrower);
        channel->crowded |= needs_room(lane);
    }
    WEIR_EACH (at, &channel->lanes) {
        struct lane *lane = *at;

        if (!lane->guest)
            continue;
        watch_deadline(lane);
        if (lane->lender && !channel->crowded) {
            top_up(lane);
        } else {
            space_close(lane, HOT);
            space_close(lane, COLD);
        }
    }
}

void loan_service(struct engine *engine)
{
    EACH_CHANNEL (channel, engine)
        service_channel(channel);
}

static int scaled_cap(const struct engine *engine, int step)
{
    return (1 << step) * engine->depth / NAND_DEPTH;
}

static int cap_asked(const struct volume *borrower)
{
    enum priority priority = borrower->action.priority;

    return priority == PRIORITY_PEER ? borrower->engine->depth
                                     : scaled_cap(borrower->engine, priority);
}

static int cap_allowed(const struct volume *owner)
{
    const struct engine *engine = owner->engine;
    enum priority priority = owner->action.priority;

    if (!owner->settings.lend || engine_now_ns(engine) < owner->monitor.barred_until_ns)
        return scaled_cap(engine, 0);
    return priority == PRIORITY_PEER ? engine->depth
                                     : scaled_cap(engine, PRIORITY_HIGH - (int)priority);
}

static void slow_guests(struct channel *channel, int64_t bytes_per_s)
{
    if (bytes_per_s > 0)
        channel->block_pace_ns =
            max64(channel->block_pace_ns, BLOCK_BYTES * SECOND_NS / bytes_per_s);
}

static void set_channel_caps(struct engine *engine, struct channel *channel)
{
    int owned = CHANNEL_PARTS - engine->placeholder->lanes[channel->index].parts;
    int allowed = engine->depth;
    bool attended = false;

    channel->block_pace_ns = 0;
    channel->guest_depth = 0;
    WEIR_EACH (at, &channel->lanes) {
        const struct volume *owner = (*at)->volume;

        if (owner->id == 0 || (*at)->guest)
            continue;
        slow_guests(channel, owner->action.wear_bytes_per_s);
        if (lane_is_deserted(*at))
            continue;
        attended = true;
        allowed = (int)min64(allowed, cap_allowed(owner));
        slow_guests(channel, owner->action.pace_bytes_per_s);
    }
    WEIR_EACH (at, &channel->lanes) {
        struct lane *lane = *at;
        int parts = lane->parts;

        if (lane->volume->id == 0) {
            parts = CHANNEL_PARTS;
        } else if (!lane->guest) {
            lane->depth = (int)max64(engine->depth * lane->parts / max64(owned, 1), 1);
        } else {
            lane->depth = attended ? (int)min64(allowed, cap_asked(lane->volume)) : engine->depth;
            parts = lane->depth == engine->depth ? lane->volume->lane_parts : GUEST_PARTS;
            channel->guest_depth = (int)max64(channel->guest_depth, lane->depth);
        }
        lane->stride = STRIDE / parts;
    }
    scheduler_dispatch(engine, channel);
}

void loan_set_caps(struct engine *engine)
{
    scheduler_enlist(engine);
    EACH_CHANNEL (channel, engine)
        set_channel_caps(engine, channel);
}
