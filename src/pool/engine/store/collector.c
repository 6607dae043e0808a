#include "pool/engine/store/collector.h"

#include <assert.h>

#include "pool/engine/core/scheduler.h"
#include "pool/engine/store/commit.h"
#include "pool/engine/store/log.h"
#include "pool/engine/store/margin.h"
#include "pool/engine/store/refill.h"
#include "pool/engine/store/space.h"
#include "pool/engine/store/wear.h"

enum {
    BATCH_BLOCKS = 256,
    CANDIDATES = 8,
    LANES_PER_CALM_COLLECTOR = 8,
    MOST_REFILLS = 4,
    GUEST_LEAD =
        5, /* segments: a loan collects so far ahead of its end, or its writes would pause */
    SCAN_BLOCKS = 1 << 18, /* of the map, in one event */
};

struct move {
    uint32_t block;
    uint64_t entry;
};

/* One allocation of whole blocks: this, the victim's footer, and a batch's bytes. */
struct collector {
    struct lane *lane;
    struct lane *refilled; /* where its blocks should go, if anywhere in particular */
    struct segment *victim;
    enum cause cause;
    uint32_t *footer;
    char *bytes;
    int offset;      /* within the victim, of the next batch */
    int64_t scanned; /* of the map, if the footer would not do */
    bool rescanned;
    struct move moves[BATCH_BLOCKS];
    int count, placed;
    bool blocked; /* for want of room */
    struct group group;
};

static void next_batch(void *waiter);

static void end(struct collector *collector)
{
    struct lane *lane = collector->lane;

    space_read_done(collector->victim);
    lane->collector = NULL;
    lane->volume->collectors--;
    volume_wake(lane->volume);
    free(collector);
}

static bool must_stop(const struct collector *collector)
{
    const struct volume *volume = collector->lane->volume;

    return !volume_is_writable(volume) || volume->engine->stopping ||
           collector->lane->channel->error;
}

static void copy_written(struct io_op *op)
{
    struct collector *collector = op->group->waiter;
    struct volume *volume = op->lane->volume;
    uint32_t address = op->lane->channel->first_address + op->operation.block;
    int64_t moved = 0;

    volume->log.promised_words -= 2 * op->operation.blocks;
    for (int64_t i = 0; i < op->operation.blocks && volume->health == VOLUME_WELL; i++) {
        const struct move *move = &collector->moves[op->index + i];
        uint64_t entry = entry_of(address + i, entry_sum(move->entry));
        struct layer *layer =
            layers_naming(&volume->layers, move->block, entry_address(move->entry));

        /* The tenant may have written it anew meanwhile. */
        if (layer) {
            layer_swap(layer, move->block, *log_put(volume, layer, move->block, 1) = entry);
            moved++;
        }
    }
    if (moved > 0)
        space_release(volume->engine, collector->victim, moved);
    if (moved < op->operation.blocks)
        space_release(volume->engine, op->segment, op->operation.blocks - moved);
    space_written(op);
}

struct destination {
    struct lane *lane;
    enum temperature temperature;
};

/* The home lane, other than `source`, that has most room; a drain_next one only if no other has
 * any. */
static struct destination elsewhere(const struct lane *source)
{
    struct destination best = { 0 };
    int64_t most = INT64_MIN;

    EACH_LANE (lane, source->volume) {
        int64_t room = space_free(lane) - lane->squeeze - 4 * (lane->background_io.first != NULL);
        bool is_better = best.lane && best.lane->drain_next != lane->drain_next ? !lane->drain_next
                                                                                : room > most;

        if (lane != source && !lane->guest && !lane->vacated && space_has_room(lane, HOT) &&
            is_better) {
            best = (struct destination){ lane, space_has_room(lane, COLD) ? COLD : HOT };
            most = room;
        }
    }
    return best;
}

/* Volumes that fill up with data on each other's channels would wait for each other for ever. So
 * one that is crowded itself spends half of its reserve on leaving. */
static struct destination reserve_at_home(const struct lane *guest)
{
    EACH_LANE (lane, guest->volume) {
        if (!lane->guest && !lane->collector && margin_is_overlent(lane) &&
            (lane->streams[COLD].room > 0 ||
             (space_free(lane) >= SPACE_RESERVE && lane->channel->free_count > 0)))
            return (struct destination){ lane, COLD };
    }
    return (struct destination){ 0 };
}

static struct destination destination_for(const struct collector *collector)
{
    struct lane *source = collector->lane, *refilled = collector->refilled;
    struct destination other = { 0 };

    if ((refilled && refill_can_take(refilled)) || (refilled = refill_by_the_way(source)))
        return (struct destination){ refilled, COLD };
    if (source->guest || source->vacated || source->drain_next || source->squeeze > 0)
        other = elsewhere(source);
    if (!other.lane && source->guest && source->channel->crowded)
        other = reserve_at_home(source);
    if (other.lane || source->guest)
        return other;
    if (source->streams[COLD].room > 0 ||
        (space_free(source) > 0 && source->channel->free_count > 0))
        return (struct destination){ source, COLD };
    if (source->streams[HOT].room > 0)
        return (struct destination){ source, HOT };
    return elsewhere(source);
}

/* The group stays open until every move has a place. */
static void place_moves(struct collector *collector)
{
    struct volume *volume = collector->lane->volume;

    collector->blocked = false;
    while (collector->placed < collector->count && !must_stop(collector)) {
        struct destination to = destination_for(collector);
        int index = collector->placed;
        uint32_t *footer;

        if (!to.lane || !log_has_room(&volume->log)) {
            collector->blocked = true;
            return;
        }

        struct io_op *op = space_append(
            to.lane, to.temperature, collector->count - index,
            collector->bytes ? collector->bytes + (int64_t)index * BLOCK_BYTES : NULL, &footer);

        for (int64_t i = 0; i < op->operation.blocks; i++)
            footer[i] = collector->moves[collector->placed++].block;
        op->index = index;
        op->done = copy_written;
        volume->log.promised_words += 2 * op->operation.blocks;
        volume->tally.written_blocks[collector->cause] += op->operation.blocks;
        group_add(&collector->group, op);
        space_appended(to.lane, to.temperature);
    }
    group_close(&collector->group);
}

static void batch_read(void *waiter)
{
    struct collector *collector = waiter;

    /* The drive may yet come back, so what cannot be read stays where it is. */
    if (collector->group.error) {
        volume_remark(collector->lane->volume,
                      "a segment on channel %d cannot be read, and is set "
                      "aside until its blocks are written anew",
                      collector->lane->channel->index);
        end(collector);
        return;
    }
    group_open(&collector->group, next_batch, collector);
    place_moves(collector);
}

static void read_batch(struct collector *collector)
{
    const struct engine *engine = collector->lane->volume->engine;
    const struct move *moves = collector->moves;

    group_open(&collector->group, batch_read, collector);
    for (int64_t at = 0, run; at < collector->count; at += run) {
        uint32_t address = entry_address(moves[at].entry);
        int64_t most = io_op_slice(engine, address, collector->count - at);

        for (run = 1; run < most && entry_address(moves[at + run].entry) == address + run;)
            run++;
        group_add(&collector->group,
                  io_op_create(collector->lane, OPERATION_READ, address, run,
                               collector->bytes ? collector->bytes + at * BLOCK_BYTES : NULL));
    }
    group_close(&collector->group);
}

/* The footer is only a hint, which the map confirms. If a crash took it, the map says it all. */
static void scan_map(void *subject)
{
    struct collector *collector = subject;
    struct volume *volume = collector->lane->volume;
    const struct engine *engine = volume->engine;
    int64_t stop = collector->scanned + SCAN_BLOCKS / volume->layers.count;

    WEIR_EACH (layer, &volume->layers)
        MAP_EACH (block, &layer->map, collector->scanned, stop) {
            uint32_t address = entry_address(map_get(&layer->map, block));

            if (segment_at(engine, address) == collector->victim)
                collector->footer[address & (engine->layout.segment_blocks - 1)] = block;
        }
    collector->scanned = stop;
    if (stop < layers_end(&volume->layers) && !must_stop(collector))
        events_after(engine->events, MILLISECOND_NS, scan_map, collector);
    else
        next_batch(collector);
}

static void next_batch(void *waiter)
{
    struct collector *collector = waiter;
    const struct volume *volume = collector->lane->volume;
    uint32_t first = segment_address(volume->engine, collector->victim);

    if (collector->victim->live == 0 || must_stop(collector)) {
        end(collector);
        return;
    }
    collector->count = collector->placed = 0;
    for (int i = collector->offset;
         i < min64(collector->offset + BATCH_BLOCKS, volume->engine->data_blocks); i++)
        map_prefetch(&layers_top(&volume->layers)->map, collector->footer[i]);
    for (; collector->offset < volume->engine->data_blocks && collector->count < BATCH_BLOCKS;
         collector->offset++) {
        uint32_t block = collector->footer[collector->offset];
        const struct layer *layer =
            layers_naming(&volume->layers, block, first + collector->offset);

        if (layer)
            collector->moves[collector->count++] =
                (struct move){ block, map_get(&layer->map, block) };
    }
    if (collector->count > 0) {
        read_batch(collector);
        return;
    }
    assert(!collector->rescanned);
    collector->rescanned = true;
    collector->offset = 0;
    scan_map(collector);
}

static void begin(struct lane *lane, struct segment *victim, enum cause cause)
{
    struct volume *volume = lane->volume;
    const struct engine *engine = volume->engine;
    int64_t front = divide_up(sizeof(struct collector), BLOCK_BYTES);
    int64_t footer = format_footer_blocks(engine->layout.segment_blocks);
    int64_t batch = volume->no_payload ? 0 : min64(BATCH_BLOCKS, victim->live);
    char *memory = weir_need(aligned_alloc(BLOCK_BYTES, (front + footer + batch) * BLOCK_BYTES));
    struct collector *collector = memset(memory, 0, (front + footer) * BLOCK_BYTES);

    collector->lane = lane;
    collector->victim = victim;
    collector->cause = cause;
    collector->footer = (uint32_t *)(memory + front * BLOCK_BYTES);
    collector->bytes = volume->no_payload ? NULL : memory + (front + footer) * BLOCK_BYTES;
    lane->collector = collector;
    volume->collectors++;
    ring_leave(&victim->link);
    victim->state = SEGMENT_ASIDE;
    victim->readers++;
    group_open(&collector->group, next_batch, collector);
    group_transfer(&collector->group, lane, OPERATION_READ,
                   segment_address(engine, victim) + engine->data_blocks, footer,
                   collector->footer);
    group_close(&collector->group);
}

/* NULL if none has at most so many live blocks. */
static struct segment *emptiest(struct lane *lane, int64_t most_live)
{
    struct link *ring = lane->sealed;
    struct segment *best = NULL;
    int seen = 0;

    while (ring < &lane->sealed[FULLNESS_STEPS] && ring_is_empty(ring))
        ring++;
    for (struct link *link = ring->next; link != ring && seen++ < CANDIDATES; link = link->next) {
        struct segment *segment = (struct segment *)link;

        if (!best || segment->live < best->live)
            best = segment;
    }
    return best && best->live <= most_live ? best : NULL;
}

static int64_t wanted_free(const struct lane *lane)
{
    bool lending = lane->borrower && lane->lent < margin_lendable(lane);

    return margin_floor(lane) + (lending ? margin_ghost_segments(lane) : 0);
}

/* The less is left, the less a victim has to yield. */
static int64_t most_live_at_home(const struct lane *lane, bool stalled)
{
    int64_t full = lane->volume->engine->data_blocks, free = space_free(lane) + lane->retiring;
    double filled = (double)lane->live_blocks / (double)((lane->quota - lane->log_quota) * full);

    /* For a loan it goes only a little beyond its usual victims, whose live share is near the
     * square of the lane's. */
    if (free >= margin_floor(lane))
        return (int64_t)((filled * filled + 0.1) * (double)full);
    if (lane->squeeze > 0 && elsewhere(lane).lane)
        return full;
    if (free > SPACE_RESERVE + lane->squeeze)
        return full * 7 / 8;
    return stalled ? full - 1 : full * 31 / 32;
}

static void consider_home(struct lane *lane, bool stalled)
{
    const struct volume *volume = lane->volume;
    struct segment *victim;

    /* Lanes run low together. If all collected at once, the tenant would feel it as one burst. */
    if (space_free(lane) >= margin_floor(lane) - 1 &&
        volume->collectors * LANES_PER_CALM_COLLECTOR >= __builtin_popcountll(volume->home))
        return;
    if (space_free(lane) >= SPACE_RESERVE && (victim = wear_find_lagging(lane)))
        begin(lane, victim, CAUSE_LEVELLING);
    else if (space_free(lane) + lane->retiring < wanted_free(lane) &&
             (victim = emptiest(lane, most_live_at_home(lane, stalled))))
        begin(lane, victim, CAUSE_COLLECTION);
}

/* Data is left as long as the deadline allows: it may die there, or the loan may come back. */
static bool is_falling_due(const struct lane *lane)
{
    const struct engine *engine = lane->volume->engine;
    double left_s = (double)(lane->due_ns - engine_now_ns(engine)) / SECOND_NS;
    double bytes_per_s = (double)engine->layout.channels[lane->channel->index].bytes_per_s / 16;

    return lane->due_ns && (left_s < (double)engine->setup.reclaim_ns / 2 / SECOND_NS ||
                            left_s < (double)lane->live_blocks * BLOCK_BYTES / bytes_per_s);
}

static bool is_running_out(const struct lane *guest)
{
    int64_t in_hand = guest->credit + guest->retiring;

    return in_hand == 0 ||
           in_hand + margin_lendable(guest->lender) - guest->lender->lent < GUEST_LEAD;
}

static void consider_guest(struct lane *lane)
{
    int64_t full = lane->volume->engine->data_blocks;
    struct segment *victim = NULL;

    if (channel_is_draining(lane->volume->engine, lane->channel))
        victim = volume_may_disturb(lane->volume, lane->volume->home | lane_bit(lane))
                     ? emptiest(lane, full)
                     : NULL;
    else if (lane->channel->crowded || is_falling_due(lane))
        victim = emptiest(lane, full);
    else if (lane->lender && is_running_out(lane))
        victim = emptiest(lane, full / 2);
    if (victim)
        begin(lane, victim, CAUSE_HOMECOMING);
}

static void consider_vacated(struct lane *lane)
{
    struct segment *victim = emptiest(lane, lane->volume->engine->data_blocks);

    space_close(lane, HOT);
    space_close(lane, COLD);
    if (victim && !lane->volume->action.linger && elsewhere(lane).lane)
        begin(lane, victim, CAUSE_COLLECTION);
}

/* Home lanes are refilled only while nothing else is collected, which their tenant would feel. */
static void consider_refill(struct volume *volume)
{
    while (volume->collectors < MOST_REFILLS) {
        struct refill refill = refill_choose(volume);
        struct segment *victim =
            refill.from ? emptiest(refill.from, volume->engine->data_blocks) : NULL;

        if (!victim || (!refill.to->guest && volume->collectors > 0))
            return;
        /* The collector places nothing before it has read the victim's footer. */
        volume->spread_blocks += refill.to->guest ? victim->live : 0;
        begin(refill.from, victim, CAUSE_LEVELLING);
        refill.from->collector->refilled = refill.to;
    }
}

static bool is_short(const struct lane *lane)
{
    if (lane->guest)
        return lane->channel->crowded || lane->credit == 0;
    return space_free(lane) <= (wanted_free(lane) + SPACE_RESERVE + lane->squeeze) / 2;
}

/* One at a time disturbs the tenant least. More run as its room runs out. */
static int background_depth(const struct lane *lane, bool hurried)
{
    int64_t spare = space_free(lane) - SPACE_RESERVE - lane->squeeze;
    int depth = lane->volume->engine->depth;

    if (hurried || (!lane->guest && spare <= 0))
        return depth / 2;
    return (lane->guest ? lane_is_unhindered(lane) : spare == 1) ? depth / 4 : depth / NAND_DEPTH;
}

bool collector_advance(struct volume *volume)
{
    bool stalled = true, short_of_space = false;
    bool hurried = commit_is_urgent(volume) || volume->leaving;

    EACH_LANE (lane, volume) {
        stalled &= lane->guest || lane->vacated || !space_is_ample(lane);
        hurried |= lane->guest && lane->collector && (lane->channel->crowded || lane->overdue);
    }
    EACH_LANE (lane, volume) {
        int had = lane->background_depth;

        if (lane->guest && lane->held == 0)
            continue;
        if ((lane->background_depth = background_depth(lane, hurried)) > had)
            scheduler_dispatch(volume->engine, lane->channel);
        short_of_space |= lane->retiring > 0 && is_short(lane);
        if (lane->collector && lane->collector->blocked)
            place_moves(lane->collector);
        if (lane->collector || !volume_is_writable(volume) || volume->engine->stopping ||
            lane->channel->error)
            continue;
        if (lane->guest)
            consider_guest(lane);
        else if (lane->vacated)
            consider_vacated(lane);
        else
            consider_home(lane, stalled);
    }
    if (volume_is_writable(volume) && !volume->engine->stopping)
        consider_refill(volume);
    return short_of_space;
}
