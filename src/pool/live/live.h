/* A pool on real drives or files, in real time. Every call blocks, and may come from any thread. */
#ifndef WEIR_POOL_LIVE_H
#define WEIR_POOL_LIVE_H

#include <limits.h>

#include "pool/engine/engine.h"
#include "pool/policy/policy.h"

struct live;

struct live_recipe {
    int channel_count;
    struct {
        const char *path;
        int64_t size_bytes; /* 0: as large as it is */
    } channels[POOL_CHANNELS];
    int64_t segment_bytes; /* 0 to have it chosen */
    int slowdown;          /* as in struct layout */
    bool force;            /* even over data; never over a device that is in use */
};

/* Makes missing files, calibrates and formats the channels, and writes the small file at `path`
 * that names them. If it refuses, it has changed nothing. */
int live_create(const char *path, const struct live_recipe *recipe, struct weir_error *err);

struct live_setup {
    bool read_only;
    bool cached; /* through the page cache, in place of O_DIRECT */
    bool unguarded;
    int64_t reclaim_ns;
    struct policy *policy; /* borrowed; NULL lends nothing */
    /* As in struct engine_setup; it must not call back. */
    void (*notice)(void *listener, const char *sentence);
    void *listener;
};

/* Locks the channels, recovers the pool and starts threads. -EBUSY if another process has it. */
int live_open(const char *path, const struct live_setup *setup, struct live **out,
              struct weir_error *err);

/* Makes everything durable, or says that it could not. Frees `live` either way; takes NULL. */
int live_close(struct live *live, struct weir_error *err);

int live_add(struct live *live, const struct volume_settings *settings, struct weir_error *err);
int live_change(struct live *live, const char *name, const struct volume_settings *settings,
                struct weir_error *err);
/* -EBUSY while the volume or a snapshot of it is attached. */
int live_remove(struct live *live, const char *name, struct weir_error *err);

/* `snapshot` is NAME@SNAPSHOT. -EBUSY while what would go is attached. See engine.h. */
int live_snapshot(struct live *live, const char *snapshot, struct weir_error *err);
int live_remove_snapshot(struct live *live, const char *snapshot, struct weir_error *err);
int live_roll_back(struct live *live, const char *snapshot, struct weir_error *err);
int live_clone(struct live *live, const char *snapshot, const struct volume_settings *settings,
               struct weir_error *err);
/* Gives its volume, and its index among that one's snapshots. */
int live_look_up_snapshot(struct live *live, const char *snapshot, struct volume_status *volume,
                          int *index, struct weir_error *err);

/* These return once the change is durable; data moves in the background. See engine.h. The
 * path is absolute, and `size_bytes` as in a recipe. */
int live_add_channel(struct live *live, const char *path, int64_t size_bytes, int replaced,
                     bool force, struct weir_error *err);
int live_set_channel(struct live *live, int channel, enum channel_state state,
                     struct weir_error *err);
int live_scrub(struct live *live, const char *name, struct weir_error *err);

/* Call now and then: lets go of the drives of removed channels, and tells of refused discards. */
void live_tidy(struct live *live);

struct live_status {
    struct layout layout;
    const char *policy; /* its name, or NULL */
    int64_t uptime_ns, load_ns;
    struct channel_status channels[POOL_CHANNELS];
    char channel_paths[POOL_CHANNELS][PATH_MAX];
    int discard_errors[POOL_CHANNELS];
    int unowned_parts;            /* of all channels that are not dead */
    int64_t largest_volume_bytes; /* that live_add would take without a guarantee being named */
    int volume_count;
    struct volume_status volumes[POOL_VOLUMES];
    int attachments[POOL_VOLUMES], view_attachments[POOL_VOLUMES];
    int64_t corrupt_reads[POOL_VOLUMES];
};

/* The caller frees it. */
struct live_status *live_status(struct live *live);
int live_audit(struct live *live, struct weir_error *err);

/* --- A volume as a disk. Offsets and sizes are in bytes, with any alignment. Calls return 0 or a
 * negative errno. --- */

struct disk;

/* Takes the name of any export. -EBUSY for a clone that is not yet whole. */
int disk_attach(struct live *live, const char *name, struct disk **out, struct weir_error *err);
void disk_detach(struct disk *disk);

/* Whether it is a snapshot or changes, and so can only be read. */
bool disk_is_view(const struct disk *disk);
int64_t disk_size_bytes(const struct disk *disk);

/* Of its volume, as that is now. */
void disk_status(struct disk *disk, struct volume_status *status);

int disk_read(struct disk *disk, void *bytes, int64_t size, int64_t offset);
int disk_write(struct disk *disk, const void *bytes, int64_t size, int64_t offset);
/* Exactly these bytes then read as zeros; whole blocks among them are given back. */
int disk_zero(struct disk *disk, int64_t size, int64_t offset);
/* Covers every attachment of the volume. */
int disk_flush(struct disk *disk);
/* The length, from 1 to `size`, of the run at `offset` that holds data, or holds none. */
int64_t disk_extent(struct disk *disk, int64_t size, int64_t offset, bool *holds_data);
/* Likewise for what was written or trimmed after the older snapshot in its name. Without one, that
 * is what holds data. */
int64_t disk_changes(struct disk *disk, int64_t size, int64_t offset, bool *is_changed);

#endif
