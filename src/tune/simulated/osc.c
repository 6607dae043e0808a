/* An RPC carries extents of one object in one direction. Objects take turns. An extent keeps the
 * RPC size that it was made under, and an RPC is topped up with further ones to the size in force.
 */
#include "tune/simulated/osc.h"

#include "common/units.h"

#define FIRST_GRANT_BYTES (8 * MIB)

enum {
    MOST_PIECES = 256,
    BLOCK_EXTENTS = 32
};

const struct client_costs CALIBRATED_COSTS = { 8, 1.25, 256, 1.25 };

/* The first extent of an RPC stands for it. */
struct extent {
    struct extent *next;
    int64_t offset, bytes, pieces;
    struct waiter *waiter; /* NULL for cached data */
    struct osc *osc;
    enum way way;
    int64_t sent_ns;
};

struct object {
    struct extent *first[WAYS], *last[WAYS];
    int64_t loose_bytes, piece_bytes, appended_bytes;
};

void osc_start(struct osc *osc, int object_count)
{
    osc->objects = weir_new(struct object, object_count);
    osc->object_count = object_count;
    osc->grant_bytes = FIRST_GRANT_BYTES;
    /* The mount has been up for a while, and has met its server idle. */
    for (int way = 0; way < WAYS; way++)
        osc->counters.fastest_us[way] =
            (int64_t)(osc->server->model.latency_us + osc->server->model.rpc_us);
}

void osc_release(struct osc *osc)
{
    WEIR_EACH (block, &osc->blocks)
        free(*block);
    free(osc->blocks.at);
    free(osc->objects);
}

static int64_t rpc_limit(const struct osc *osc)
{
    return osc->setting.of[KNOB_PAGES] * SIM_PAGE_BYTES;
}

static struct extent *take_extent(struct osc *osc)
{
    if (!osc->spare_extents) {
        osc->spare_extents = *weir_push(&osc->blocks) = weir_new(struct extent, BLOCK_EXTENTS);
        for (int i = 1; i < BLOCK_EXTENTS; i++)
            osc->spare_extents[i - 1].next = &osc->spare_extents[i];
    }
    struct extent *extent = osc->spare_extents;

    osc->spare_extents = extent->next;
    return extent;
}

static void enqueue(struct osc *osc, struct object *object, struct extent content)
{
    struct extent *extent = take_extent(osc);
    enum way way = content.way;

    *extent = content;
    extent->osc = osc;
    *(object->first[way] ? &object->last[way]->next : &object->first[way]) = extent;
    object->last[way] = extent;
    osc->queued_bytes[way] += content.bytes;
}

static void close_extent(struct osc *osc, struct object *object)
{
    int64_t piece = object->piece_bytes ? object->piece_bytes : rpc_limit(osc);
    int64_t bytes = min64(object->loose_bytes, min64(rpc_limit(osc), MOST_PIECES * piece));

    object->loose_bytes -= bytes;
    osc->loose_bytes -= bytes;
    enqueue(osc, object,
            (struct extent){ .offset = object->appended_bytes,
                             .bytes = bytes,
                             .pieces = divide_up(bytes, piece),
                             .way = WAY_WRITE });
    object->appended_bytes += bytes + object->piece_bytes; /* random pieces never adjoin */
}

static void finish(void *subject);

static void send_rpc(struct osc *osc, struct object *object, enum way way)
{
    struct extent *rpc = object->first[way], *last = rpc;
    int64_t bytes = rpc->bytes, pieces = rpc->pieces;

    for (struct extent *next; (next = last->next) && bytes + next->bytes <= rpc_limit(osc) &&
                              pieces + next->pieces <= MOST_PIECES;
         last = next) {
        bool adjacent = next->waiter == last->waiter && (next->waiter || !object->piece_bytes);

        bytes += next->bytes;
        pieces += next->pieces - adjacent;
    }
    object->first[way] = last->next;
    last->next = NULL;
    rpc->sent_ns = osc->events->now_ns;
    osc->queued_bytes[way] -= bytes;
    osc->in_flight[way]++;
    events_after(
        osc->events,
        server_accept(osc->server, rpc->sent_ns,
                      &(struct server_request){ object, rpc->offset, last->offset + last->bytes,
                                                bytes, pieces }) +
            (int64_t)(1e3 * osc->costs->rpc_us + osc->costs->rpc_ns_per_byte * (double)bytes),
        finish, rpc);
}

static void dispatch(void *subject)
{
    struct osc *osc = subject;

    osc->kicked = false;
    while (osc->in_flight[WAY_READ] + osc->in_flight[WAY_WRITE] <=
           osc->setting.of[KNOB_IN_FLIGHT]) {
        bool any_queued = osc->queued_bytes[WAY_READ] + osc->queued_bytes[WAY_WRITE] > 0;

        if (!any_queued && !(osc->blocked && osc->loose_bytes > 0))
            return;
        struct object *object = &osc->objects[osc->turn];

        osc->turn = osc->turn + 1 < osc->object_count ? osc->turn + 1 : 0;
        if (!any_queued && object->loose_bytes > 0)
            close_extent(osc, object);
        if (object->first[WAY_WRITE] || object->first[WAY_READ])
            send_rpc(osc, object, object->first[WAY_WRITE] ? WAY_WRITE : WAY_READ);
    }
}

/* RPCs are made by another thread, so what is queued at one instant can share one. */
static void kick(struct osc *osc)
{
    if (!osc->kicked)
        events_after(osc->events, 0, dispatch, osc);
    osc->kicked = true;
}

static int64_t room(const struct osc *osc)
{
    return max64(0, min64(osc->setting.of[KNOB_DIRTY] * MIB, osc->grant_bytes) - osc->cached_bytes);
}

static void unblock(struct osc *osc)
{
    for (struct waiter *last = osc->last_blocked, *waiter = NULL;
         waiter != last && osc->blocked && room(osc) > 0;) {
        waiter = osc->blocked;
        osc->blocked = waiter->next;
        waiter->resume(waiter, 0);
    }
}

static void count(struct counters *counters, enum way way, int64_t bytes, int64_t us)
{
    counters->fastest_us[way] = min64(counters->fastest_us[way], us);
    counters->largest_bytes = max64(counters->largest_bytes, bytes);
    counters->bytes[way] += bytes;
    counters->rpcs[way]++;
    counters->rpc_us[way] += us;
}

static void finish(void *subject)
{
    const struct extent rpc = *(struct extent *)subject;
    struct osc *osc = rpc.osc;
    int64_t bytes = 0;

    for (struct extent *extent = subject, done; extent; extent = done.next) {
        done = *extent;
        extent->next = osc->spare_extents;
        osc->spare_extents = extent;
        bytes += done.bytes;
        if (rpc.way == WAY_WRITE)
            *(done.waiter ? &osc->direct_bytes : &osc->cached_bytes) -= done.bytes;
        if (done.waiter)
            done.waiter->resume(done.waiter, done.bytes);
    }
    count(&osc->counters, rpc.way, bytes, (osc->events->now_ns - rpc.sent_ns) / 1000);
    osc->in_flight[rpc.way]--;
    if (rpc.way == WAY_WRITE) {
        osc->grant_bytes = min64(osc->grant_bytes + 2 * max64(bytes, rpc_limit(osc)),
                                 max64(osc->grant_bytes, osc->setting.of[KNOB_DIRTY] * MIB));
        unblock(osc);
    }
    dispatch(osc);
}

void osc_submit(struct osc *osc, int object, enum way way, int64_t offset, int64_t bytes,
                struct waiter *waiter)
{
    osc->direct_bytes += way == WAY_WRITE ? bytes : 0;
    for (; bytes > 0; offset += rpc_limit(osc), bytes -= rpc_limit(osc))
        enqueue(osc, &osc->objects[object],
                (struct extent){ .offset = offset,
                                 .bytes = min64(bytes, rpc_limit(osc)),
                                 .pieces = 1,
                                 .waiter = waiter,
                                 .way = way });
    kick(osc);
}

int64_t osc_cache(struct osc *osc, int index, int64_t bytes, int64_t piece_bytes)
{
    struct object *object = &osc->objects[index];

    bytes = min64(bytes, room(osc));
    object->piece_bytes = piece_bytes;
    object->loose_bytes += bytes;
    osc->loose_bytes += bytes;
    osc->cached_bytes += bytes;
    while ((!piece_bytes || piece_bytes >= rpc_limit(osc)) &&
           object->loose_bytes >= rpc_limit(osc)) {
        close_extent(osc, object);
        kick(osc);
    }
    return bytes;
}

void osc_block(struct osc *osc, struct waiter *waiter)
{
    waiter->next = NULL;
    *(osc->blocked ? &osc->last_blocked->next : &osc->blocked) = waiter;
    osc->last_blocked = waiter;
    kick(osc);
}
