/* The pool: volumes, their logs, garbage collection, scheduling and loans. docs/pool-design.md
 * explains them.
 *
 * The engine is deterministic and has no threads. Time and channels are passed in: it acts when it
 * is called, when an event of `events` runs, and when an operation finishes. The caller keeps those
 * from overlapping. Running out of memory ends the process. */
#ifndef WEIR_POOL_ENGINE_H
#define WEIR_POOL_ENGINE_H

#include <weir/error.h>

#include "pool/engine/request.h"
#include "pool/engine/steering.h"
#include "sim/events.h"

struct engine;
struct volume;

struct engine_setup {
    struct medium *medium;
    struct events *events; /* the engine's events must not run after engine_destroy */
    int channel_count;
    uint64_t pool_id;
    bool read_only; /* writes nothing, not even in recovery */
    bool unguarded;
    int64_t reclaim_ns; /* borrowed data is home so long after its loan ends; 0 for a minute */
    /* Optional. A sentence for the administrator: a cut loan, a dead channel, a repair. */
    void (*notice)(void *listener, const char *sentence);
    void *listener;
    int64_t spare_segments; /* that added channels may bring, until the pool is next opened */
    /* Optional. A drive that was dead cannot know that its copies are stale, so something apart
     * from the drives must. `record_generation` makes a number durable, and that is passed here
     * later. If it returns false, the next save tries again. */
    uint64_t least_generation;
    bool (*record_generation)(void *recorder, uint64_t generation);
    void *recorder;
};

/* Whether a channel's first block is that of a pool. */
bool engine_recognises(const void *first_block);

/* Writes an empty pool, and completes `layout`. */
int engine_format(struct medium *medium, struct layout *layout, struct weir_error *err);

/* Recovers the pool, through the medium's `perform`. Dead channels and damaged volumes do not
 * fail it; they show in the status. */
int engine_open(const struct engine_setup *setup, struct engine **out, struct weir_error *err);

/* Commits every volume, saves the counts of wear and starts nothing more. No request may be under
 * way or follow. `done` is called when no operation is left; `error` is -EIO if something that was
 * written could not be made durable. */
void engine_stop(struct engine *engine, void (*done)(void *waiter, int error), void *waiter);

/* Without engine_stop it is like a crash. The medium must have given up its operations. */
void engine_destroy(struct engine *engine);

/* --- Requests --- */

/* NULL if there is none. The handle holds until the volume is removed. */
struct volume *engine_find(struct engine *engine, const char *name);

/* Never used twice in a pool. It is what request_seal takes. */
uint32_t volume_id(const struct volume *volume);
const struct volume_settings *volume_settings(const struct volume *volume);

void engine_submit(struct volume *volume, struct request *request);

/* The length, from 1 to `blocks`, of the run at `block` in which all blocks hold data or none. */
int64_t volume_extent(const struct volume *volume, uint32_t view, int64_t block, int64_t blocks,
                      bool *holds_data);

/* Likewise for blocks that were written or trimmed after the snapshot `since`, up to that view. */
int64_t volume_changes(const struct volume *volume, uint32_t since, uint32_t view, int64_t block,
                       int64_t blocks, bool *is_changed);

/* Its view, or VIEW_CURRENT if there is none. That holds until the snapshot is removed. */
uint32_t volume_find_snapshot(const struct volume *volume, const char *name);
int64_t volume_view_bytes(const struct volume *volume, uint32_t view);

/* --- Administration: one call at a time ---
 *
 * On 0 the change is in force, and `done` is called later, once it is durable. -EAGAIN means that
 * data is being moved to make room: let the engine run, and call again within a second. */

typedef void engine_done(void *waiter, int error);

int engine_add(struct engine *engine, const struct volume_settings *settings, engine_done *done,
               void *waiter, struct weir_error *err);
/* Refuses to cut off blocks that hold data. */
int engine_change(struct volume *volume, const struct volume_settings *settings, engine_done *done,
                  void *waiter, struct weir_error *err);
/* No request of the volume may be under way or follow. */
int engine_remove(struct volume *volume, engine_done *done, void *waiter, struct weir_error *err);

/* It has every write and trim that was done by this call, and none that comes later. All that
 * the volume holds then counts against the guarantee beside its size. */
int engine_snapshot(struct volume *volume, const char *name, int64_t time_s, engine_done *done,
                    void *waiter, struct weir_error *err);
/* No request for that view may be under way or follow. Its space is freed in the background. */
int engine_remove_snapshot(struct volume *volume, uint32_t view, engine_done *done, void *waiter,
                           struct weir_error *err);
/* Later snapshots go too. No request for a later view may be under way. */
int engine_roll_back(struct volume *volume, uint32_t view, engine_done *done, void *waiter,
                     struct weir_error *err);
/* Adds a volume, and fills it in the background, also after a restart. It must get no requests
 * while its status has a `cloned_share`. */
int engine_clone(struct volume *origin, uint32_t view, const struct volume_settings *settings,
                 engine_done *done, void *waiter, struct weir_error *err);

/* Has the data of that volume, or of all for "", read in the background and mended from the other
 * copy. It goes on after a restart. */
int engine_scrub(struct engine *engine, const char *name, engine_done *done, void *waiter,
                 struct weir_error *err);

/* Whether no change waits to be made durable. */
bool engine_is_saved(const struct engine *engine);

/* The number that the next channel will get; POOL_CHANNELS if none is left. */
int engine_free_channel_number(const struct engine *engine);

/* The same for one of this size, or a negative errno. The medium must have that channel
 * before it is added. `replaced` is -1, or a channel that is then drained and removed. Without
 * `done`, engine_add_channel only says whether it would refuse. */
int engine_next_channel(const struct engine *engine, int64_t blocks, struct weir_error *err);
int engine_add_channel(struct engine *engine, int64_t blocks, int64_t bytes_per_s, int replaced,
                       engine_done *done, void *waiter, struct weir_error *err);

/* CHANNEL_DRAINING and CHANNEL_LEAVING move its data in the background, also after a restart. They
 * are refused unless all of it has a place to go. CHANNEL_IN_USE calls that off. */
int engine_set_channel(struct engine *engine, int channel, enum channel_state state,
                       engine_done *done, void *waiter, struct weir_error *err);

/* The largest size that a new volume could have with this guarantee; 0 if that is not to be had. */
int64_t engine_largest_bytes(const struct engine *engine, int parts);

/* The same, with whichever guarantee holds the most. */
int64_t engine_room_bytes(const struct engine *engine);

/* --- Steering --- */

/* Ends the window and begins the next. Fills in a row for each volume; returns their number. */
int engine_observe(struct engine *engine, struct observation rows[POOL_VOLUMES]);

/* Takes effect at the next admission, within 50 ms. Ignores an id that is gone. */
void engine_act(struct engine *engine, uint32_t id, const struct action *action);

/* --- Status --- */

enum volume_health {
    VOLUME_WELL,
    VOLUME_READ_ONLY, /* a channel died under it */
    VOLUME_LOST,      /* its log cannot be read */
};

struct snapshot_status {
    struct snapshot snapshot;
    uint32_t view;
    int64_t written_bytes; /* since the one before it */
};

struct volume_status {
    uint32_t id;
    struct volume_settings settings;
    enum volume_health health;
    int parts;                                /* as granted */
    uint64_t home, lent, borrowed, reclaimed; /* a bit for each channel */
    int64_t guaranteed_bytes_per_s;
    int64_t used_bytes;   /* with its snapshots */
    int64_t away_bytes;   /* of those, on others' channels */
    int64_t moving_bytes; /* in either copy, on live channels that a change of guarantee has left */
    int64_t unreadable_bytes;            /* on dead channels */
    int64_t map_bytes;                   /* of memory */
    int64_t log_blocks, most_log_blocks; /* what a recovery would replay, and the bound on that */
    int64_t repaired_log_blocks;         /* that one copy lacked, when the pool was opened */
    int64_t lifetime_erases;
    struct tally total;      /* since the pool was opened */
    struct observation last; /* over about a second or more; zeros before that */
    /* With two copies, all above is of one that is current, and `home` has both's channels. */
    int sound_copies;                 /* that are current, and wholly readable */
    double rebuilt_share;             /* NaN unless the copies are being made equal */
    double scrubbed_share;            /* NaN unless a scrub is under way */
    int64_t mended_bytes, lost_bytes; /* found since the last scrub began */
    double cloned_share;              /* NaN unless it is being filled from a snapshot */
    int64_t snapshot_bytes;           /* that count against the guarantee, beside the size */
    int64_t merging_blocks;           /* a measure of the work that removed snapshots have left */
    int snapshot_count;
    struct snapshot_status snapshots[VOLUME_SNAPSHOTS]; /* oldest first */
    char remark[256]; /* what is amiss, or why the SLO monitor last cut its loans */
};

struct channel_status {
    bool dead;
    int error; /* what killed it: a negative errno */
    int free_parts;
    int64_t used_bytes; /* of all volumes' data */
    bool is_empty;
    int64_t segments, free_segments;
    int64_t erases, least_erases, most_erases; /* in all; of any one segment */
    int64_t read_bytes, write_bytes;
};

const struct layout *engine_layout(const struct engine *engine);
/* In the order in which the volumes were added. Two copies count once. */
int engine_volume_count(const struct engine *engine);
struct volume *engine_volume(struct engine *engine, int index);
void volume_status(const struct volume *volume, struct volume_status *status);
void engine_channel_status(const struct engine *engine, int channel, struct channel_status *status);

/* Recounts what the engine keeps count of, and says what disagrees. It walks every map. */
int engine_audit(const struct engine *engine, struct weir_error *err);

#endif
