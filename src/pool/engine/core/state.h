/* What the engine's modules share.
 *
 * A lane is one volume's presence on one channel: at home if the channel is part of its guarantee,
 * otherwise as a guest. What no volume is guaranteed belongs to a placeholder, which lends it.
 *
 * Modules call only those below them. One that changes what another may be waiting for calls
 * volume_wake, and the volume's background work is looked at again in an event of its own. */
#ifndef WEIR_POOL_STATE_H
#define WEIR_POOL_STATE_H

#include "common/units.h"
#include "pool/engine/core/lists.h"
#include "pool/engine/core/map.h"
#include "pool/engine/engine.h"
#include "pool/engine/histogram.h"
#include "pool/engine/spread.h"
#include "pool/medium/nand.h"

#define TICK_NS (50 * MILLISECOND_NS)

enum {
    FULLNESS_STEPS = 32,
    SLO_RULES = 2
};

enum segment_state {
    SEGMENT_RESERVED, /* for the catalog */
    SEGMENT_FREE,
    SEGMENT_OPEN,
    SEGMENT_CLOSING, /* full, with writes under way */
    SEGMENT_SEALED,
    SEGMENT_ASIDE,   /* no candidate for collection: it is being collected, or cannot be */
    SEGMENT_RETIRED, /* empty, but the log does not yet say so */
    SEGMENT_DOOMED,  /* to be erased once its readers are done */
    SEGMENT_ERASING,
    SEGMENT_LOG,
};

struct segment {
    struct link link;    /* among the free, the sealed of like fullness, or the retired */
    struct lane *lane;   /* that wrote it */
    struct lane *lender; /* whose quota it counts against, if that is another */
    int32_t live;        /* blocks that the map names, or soon will */
    int32_t readers, writers;
    uint32_t erases;
    uint8_t state, channel;
    bool on_log_quota; /* not so the log from before a change of guarantee */
};

/* Operations that are awaited together. */
struct group {
    int64_t pending;
    int error;
    void (*done)(void *waiter);
    void *waiter;
};

struct io_op {
    struct operation operation;
    struct nand_task task;
    struct lane *lane;
    struct segment *segment;
    void (*done)(struct io_op *op);
    struct group *group;
    void *context;
    int64_t index; /* within its request or batch */
    int error, waits;
    bool is_background, as_guest;
    bool optional; /* its failure kills no channel */
    struct io_op *next;
};

/* Tenants' writes and the collector's copies fill different segments. */
enum temperature {
    HOT,
    COLD,
    TEMPERATURES
};

struct stream {
    struct segment *segment;
    uint32_t address; /* of the next block */
    int room;
    uint32_t *footer;
};

struct lane {
    struct volume *volume;
    struct channel *channel;
    int parts; /* of the channel */
    bool guest;

    QUEUE(struct io_op) reads, background_io;
    int in_flight, depth;
    int background_in_flight, background_depth;
    int64_t pass, stride;

    /* Space, in segments. */
    int64_t quota, log_quota;
    int64_t held, log_held; /* `held` includes `log_held` */
    int64_t lent;           /* guests' segments and their credit */
    int64_t retiring;       /* of those held: empty, and soon erased */
    int64_t squeeze;        /* to be kept free for a change of guarantee */
    int64_t live_blocks;
    struct stream streams[TEMPERATURES];
    struct link sealed[FULLNESS_STEPS + 1]; /* the last ring has the wholly live ones */
    struct collector *collector;
    int64_t levelling_wait; /* erases, until wear is next looked at */
    int64_t levelling_from; /* the segment of the channel at which that look begins */

    bool vacated;    /* at home, but it takes no more of its volume's data */
    bool drain_next; /* it may be vacated next, so what is copied should go elsewhere */
    bool refilling;
    bool offered;          /* at home */
    struct lane *borrower; /* at home */
    struct lane *lender;   /* as a guest, while the loan stands */
    int64_t credit;        /* segments that it may still take */
    int64_t borrowed_ns;
    int64_t due_ns; /* when the data of an ended loan must be home; 0 for none */
    bool overdue;
};

struct channel {
    int index;
    bool absent; /* not recognised at open, so it is not even read */
    int error;   /* nothing more is written once this is set */
    uint32_t first_address;
    struct segment *segments;
    int64_t segment_count, usable_segments;
    struct link free; /* reused in turn, which evens out their wear */
    int64_t free_count;
    int64_t erases, saved_erases;
    int64_t least_erases, most_erases; /* of any one segment */
    int64_t least_worn;                /* the segments that have the least */
    int wear_copy;                     /* the one that was written last */

    WEIR_ARRAY(struct lane *) lanes; /* that may have work */
    int in_flight, guests_in_flight;
    int guest_depth; /* the greatest of any guest */
    int64_t pass;
    int64_t block_pace_ns, paced_until_ns; /* the next write of a guest waits for the latter */
    int64_t barred_until_ns;               /* by the SLO monitor: nothing of it is lent */
    bool crowded;                          /* an owner needs room that guests hold */
    int64_t guest_operations, read_bytes, write_bytes;
    struct nand nand;
};

struct log_pair {
    struct segment *segments[LOG_COPIES];
    uint64_t first_serial;
};

struct log {
    WEIR_ARRAY(uint64_t) pending; /* records since the last commit began */
    int64_t last_record;          /* its index there */
    int64_t promised_words, most_words;
    struct lane *lanes[LOG_COPIES];
    WEIR_ARRAY(struct log_pair) pairs; /* from the root to the tail */
    struct log_place root, tail;
    uint64_t durable_serial, moved_serial;
    bool in_checkpoint;
    struct log_place checkpoint_place;
    int64_t checkpoint_block; /* the map is written up to here */
    int64_t most_blocks, repaired_blocks;
};

typedef QUEUE(struct request) request_queue;

struct commit {
    bool running, held;
    int64_t began_ns;
    request_queue flushes, next_flushes;
    struct link retired;
    struct log_batch *batch;
    struct group group;
};

struct slo_sum {
    double requests, violations;
};

struct slo_monitor {
    int64_t requests, violations, guest_operations; /* at the last tick */
    struct slo_sum sums[SLO_RULES];
    int64_t barred_until_ns, bar_ns;
};

/* The windows since the status was last brought up to date. */
struct shown {
    int64_t ns;
    struct tally tally; /* before them */
    struct histogram latencies;
};

struct volume {
    struct engine *engine;
    uint32_t id; /* 0 for the placeholder */
    struct volume_settings settings;
    enum volume_health health;
    bool leaving;
    bool no_payload; /* its data has no contents: this is a simulation */
    struct lane *lanes;
    uint64_t home, writable; /* a bit for each channel */
    int lane_parts;
    struct map map;
    struct log log;
    struct commit commit;
    struct link retired;
    uint64_t unsynced; /* channels */
    int64_t labels_begun, labels_pending;
    int64_t labels_awaited_below, labels_awaited;

    request_queue throttled, writes, trims;
    int64_t throttle_free_ns, write_placed_ns;
    int next_channel;
    int64_t requests, ops, events; /* under way */
    int collectors;
    int64_t spread_blocks; /* moved for no other reason than to be on borrowed channels */
    bool waking, throttling;

    struct action action;
    struct slo_monitor monitor;
    struct tally tally, window_tally;
    struct histogram latencies;
    struct spread spread;
    int64_t window_began_ns, busy_ns, busy_since_ns, earlier_erases;
    struct shown shown;
    struct observation last;
    char remark[256];
};

struct catalog_waiter {
    engine_done *done;
    void *waiter;
};

struct catalog {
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
    int64_t segment_count;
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

/* With every segment free, and no volume. */
struct engine *state_create(const struct engine_setup *setup, const struct layout *layout);
void state_destroy(struct engine *engine);

/* It is not yet among the engine's volumes, and has no home. */
struct volume *volume_create(struct engine *engine, uint32_t id);
void volume_destroy(struct volume *volume);

void volume_wake(struct volume *volume);
int64_t volume_guaranteed_bytes_per_s(const struct volume *volume);

/* Passes the sentence on. The volume's status keeps it, unless that says why it is not well. */
void volume_remark(struct volume *volume, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Only passes it on. */
void volume_notice(struct volume *volume, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Tells of each borrower that is well but has data on the channel, if that is dead. */
void channel_name_stranded(struct engine *engine, const struct channel *channel);

/* Lowers the volume's health, if it is better, and says why. */
void volume_degrade(struct volume *volume, enum volume_health health, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Makes the volume read-only: its log stays as it last was durable. */
void volume_fail(struct volume *volume, const struct channel *channel);

/* Its owners become read-only. Its guests do only if they had unsynced data there. */
void channel_fail(struct engine *engine, struct channel *channel, int error, const char *why);

#endif
