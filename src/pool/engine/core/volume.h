/* A tenant's store: its layers, its log, its lanes and its waiting requests. */
#ifndef WEIR_POOL_ENGINE_CORE_VOLUME_H
#define WEIR_POOL_ENGINE_CORE_VOLUME_H

#include "pool/engine/core/channel.h"
#include "pool/engine/core/layer.h"
#include "pool/engine/core/log_state.h"
#include "pool/engine/engine.h"
#include "pool/engine/histogram.h"
#include "pool/engine/spread.h"

enum {
    SLO_RULES = 2,
    MOST_STEP_BLOCKS = 256
};

struct slo_sum {
    double requests, violations;
};

struct slo_monitor {
    int64_t requests, violations, guest_operations; /* at the last tick */
    struct slo_sum sums[SLO_RULES];
    int64_t barred_until_ns, bar_ns;
    double late_debt;      /* late requests beyond its allowance */
    int64_t wary_until_ns; /* it was in debt, so rebuilds and clones take small steps */
    int64_t ticks_in_debt; /* without a break; moving and scrubbing mostly wait meanwhile */
};

/* The windows since the status was last brought up to date. */
struct shown {
    int64_t ns;
    struct tally tally; /* before them */
    struct histogram latencies;
};

struct throttle {
    request_queue waiting[2];              /* reads; writes and trims */
    int64_t bytes_free_ns, ops_free_ns[2]; /* token buckets, as the times at which they are full */
    int64_t serial, due_ns;
    bool is_releasing;
};

/* What joins the copies of a volume, and scrubs them. Only the first copy's is used. */
struct mirror {
    struct link ios; /* struct mirror_io, by age */
    bool is_advancing;
    bool is_joining; /* writes from before the second copy are under way */
    struct request flush;
    bool is_saving;   /* that a copy is stale, so no flush may be answered */
    bool is_settling; /* a crash may have left the copies different; likewise */
    bool is_syncing, is_scrubbing, is_mending;
    int64_t sync_block, scrub_block;
    int64_t mended_blocks, lost_blocks; /* since the last scrub began */
    int64_t paused_until_ns, saved_ns;
};

/* What a clone is being filled from. */
struct origin {
    uint32_t data_id; /* 0 once it is whole, and for any other volume */
    uint32_t view;
    int64_t block;
    bool is_busy;
    bool has_failed; /* to read at the cursor */
    struct clone_io *io;
};

struct volume {
    struct engine *engine;
    uint32_t id;         /* 0 for the placeholder */
    uint32_t data_id;    /* salts the checksums of its data, in both copies */
    struct volume *twin; /* the other copy */
    bool is_second;
    bool is_stale;   /* it may lack what was flushed to its twin */
    bool is_fresh;   /* it is stale only as it began empty, and has missed no change since */
    bool is_cramped; /* its guarantee was found too small for its snapshots */
    bool is_blank;   /* it has been given up, and has no log */
    int saves;       /* of the catalog, for what is done to it in the background */
    struct mirror mirror;
    struct origin origin; /* of the first copy */
    struct request flush; /* that ends a snapshot or a clone */
    struct volume_settings settings;
    enum volume_health health;
    bool leaving;
    bool is_merge_resting;
    bool no_payload; /* its data has no contents: this is a simulation */
    bool waking;
    struct lane *lanes;
    uint64_t home, writable; /* a bit for each channel */
    int lane_parts;
    layer_stack layers;
    struct log log;
    struct commit commit;
    struct link retired;
    uint64_t unsynced; /* channels */
    int64_t labels_begun, labels_pending;
    int64_t labels_awaited_below, labels_awaited;

    struct throttle throttle;
    request_queue writes, trims;
    int64_t write_placed_ns;
    int next_channel, collectors;
    int64_t requests, writes_under_way, ops, events; /* under way */
    int64_t spread_blocks; /* moved for no other reason than to be on borrowed channels */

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

/* It is not yet among the engine's volumes, and has no home. */
struct volume *volume_create(struct engine *engine, uint32_t id);
void volume_destroy(struct volume *volume);

void volume_wake(struct volume *volume);
int64_t volume_guaranteed_bytes_per_s(const struct volume *volume);

/* None of its data is on a dead channel. */
bool volume_is_wholly_readable(const struct volume *volume);

/* Those that its other copy has or uses, and that it must keep off. Takes NULL. */
uint64_t volume_twin_channels(const struct volume *volume);

/* Whether work that can wait may go on there: no owner of those channels is missing its target. */
bool volume_may_disturb(const struct volume *volume, uint64_t channels);

/* How many blocks such work may read at once: at most MOST_STEP_BLOCKS, or 0 while it must wait. */
int64_t volume_step_blocks(const struct volume *volume, uint64_t channels);

/* Passes the sentence on. The volume's status keeps it, unless that says why it is not well. */
void volume_remark(struct volume *volume, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Only passes it on. */
void volume_notice(struct volume *volume, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Lowers the volume's health, if it is better, and says why. */
void volume_degrade(struct volume *volume, enum volume_health health, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Makes the volume read-only: its log stays as it last was durable. */
void volume_fail(struct volume *volume, const struct channel *channel);

#endif
