/* A small pool on treacherous channels, in virtual time. */
#ifndef WEIR_TESTS_RIG_H
#define WEIR_TESTS_RIG_H

#include "common/units.h"
#include "pool/engine/engine.h"
#include "pool/engine/treacherous.h"
#include "unit.h"

enum {
    RIG_SEGMENT_BLOCKS = 32,
    RIG_MOST_BLOCKS = 64 /* in a request */
};

struct rig {
    struct events events;
    struct treacherous *medium;
    struct engine_setup setup;
    struct engine *engine;
    char notice[512]; /* the last */
    struct weir_error err;
    uint32_t origin_id; /* as in struct parcel */
};

struct rig *rig_create(int channels, int segments);
void rig_destroy(struct rig *rig);

/* Ends the engine as a kill or a power cut would. */
void rig_crash(struct rig *rig, bool power_cut);
/* Cuts the power and recovers. */
void rig_reboot(struct rig *rig);
/* Returns what engine_stop reports. */
int rig_stop(struct rig *rig);
void rig_run(struct rig *rig, int64_t ns);
void rig_audit(struct rig *rig);

struct volume *rig_volume(struct rig *rig, const char *name);
struct volume_status rig_status(struct rig *rig, const char *name);

/* Until it has so many sound copies, and nothing is left to do in the background. */
void rig_await_calm(struct rig *rig, const char *name, int copies);

/* As large as the guarantee allows; it may lend and borrow. */
struct volume_settings rig_settings(struct rig *rig, const char *name, int parts);
/* These wait, and try again while data is being moved. */
int rig_add(struct rig *rig, const struct volume_settings *settings);
int rig_change(struct rig *rig, const char *name, const struct volume_settings *settings);
void rig_remove(struct rig *rig, const char *name);
int rig_snapshot(struct rig *rig, const char *name, const char *snapshot);
int rig_remove_snapshot(struct rig *rig, const char *name, const char *snapshot);
int rig_roll_back(struct rig *rig, const char *name, const char *snapshot);
int rig_clone(struct rig *rig, const char *name, const char *snapshot,
              const struct volume_settings *settings);
/* A blank drive like the others. `replaced` is a channel, or -1. */
int rig_add_channel(struct rig *rig, int replaced);
int rig_set_channel(struct rig *rig, int channel, enum channel_state state);
int rig_scrub(struct rig *rig);
/* This one does not wait, and may return -EAGAIN. */
int rig_try_add_channel(struct rig *rig, int replaced, engine_done *done, void *waiter);
/* Returns the new volume's blocks. */
int64_t rig_add_largest(struct rig *rig, const char *name, int parts);

/* A request with its buffers. Each sector that it writes says whose block it is, and a version. */
struct parcel {
    struct request request;
    uint64_t sums[RIG_MOST_BLOCKS];
    int64_t version;
    uint32_t origin_id; /* of a volume whose blocks it may hold too, as a clone */
    bool done;
};

struct parcel *parcel_create(struct volume *volume, enum request_kind kind, int64_t block,
                             int64_t blocks, int64_t version);
/* Of a block that was read and verified: 0 for zeros. Fails the test if it is mixed or another's.
 */
int64_t parcel_version(const struct parcel *parcel, int64_t index);
/* Sends a read that is done again if it failed and the other copy may help, as a server does. */
bool parcel_retry(struct parcel *parcel, struct volume *volume);
void parcel_destroy(struct parcel *parcel);

/* These wait, and return the first error. */
int rig_write(struct rig *rig, const char *name, int64_t block, int64_t blocks, int64_t version);
int rig_trim(struct rig *rig, const char *name, int64_t block, int64_t blocks);
int rig_flush(struct rig *rig, const char *name);
/* The block's version, or a negative errno. These two take NAME@SNAPSHOT too. */
int64_t rig_read(struct rig *rig, const char *name, int64_t block);
void rig_expect(struct rig *rig, const char *name, int64_t block, int64_t blocks, int64_t version);

/* Where that version of the block lies on the channels; NULL if nowhere. */
char *rig_locate(struct rig *rig, const char *name, int64_t block, int64_t version);

#endif
