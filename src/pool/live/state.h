/* What live.c, admin.c and disk.c share. */
#ifndef WEIR_POOL_LIVE_STATE_H
#define WEIR_POOL_LIVE_STATE_H

#include "pool/live/bounce.h"
#include "pool/live/export.h"
#include "pool/live/live.h"
#include "pool/live/policy_thread.h"
#include "pool/live/pool_file.h"
#include "pool/live/ranges.h"
#include "pool/medium/emulation.h"

/* One for all attachments of a volume, from the first until the volume is removed; and one for
 * each attachment of a snapshot or of changes, which can only be read. */
struct disk {
    struct live *live;
    struct volume *volume;
    struct disk *own; /* that of the volume itself */
    uint32_t id;
    uint32_t view, since; /* as in struct export */
    _Atomic int64_t size_bytes;
    struct ranges ranges;

    /* Under the reactor's lock. */
    int attachments;
    int64_t corrupt_reads, quiet_until_ns;
    struct disk *next;
};

struct live {
    struct live_setup setup;
    char *path;
    struct pool_file file; /* under `administration` */
    atomic_bool told_of_discard[POOL_CHANNELS];
    struct devices devices;
    struct reactor reactor;
    struct emulation emulation;
    struct policy_thread policy_thread;
    struct bounce bounce;
    pthread_mutex_t administration; /* taken before the reactor's lock */
    int64_t load_ns;

    /* Under the reactor's lock. */
    struct engine *engine;
    struct disk *disks, *views;
};

/* An administrator's. On 0 from `attempt`, the waiter is finished when the change is durable. */
struct change {
    int (*attempt)(struct live *live, const void *subject, struct waiter *waiter,
                   struct weir_error *err);
    const char *name; /* for messages */
    const void *subject;
};

/* Attempts it until there is room. The caller of the first holds `administration`. */
int live_persist(struct live *live, const struct change *change, struct weir_error *err);
int live_administer(struct live *live, const struct change *change, struct weir_error *err);

/* Closes the channels that are removed, and takes them out of the pool's file. Under
 * `administration`. */
int live_tidy_channels(struct live *live, bool saves_anyway, struct weir_error *err);

/* These are called under the reactor's lock, or before there are threads. */

void live_notice(const struct live *live, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For an unknown name the error gives the nearest. */
int live_find(struct live *live, const char *name, struct volume **volume, struct weir_error *err);

/* The link that points to the volume's disk, or else the last one, which is NULL. */
struct disk **live_disk_link(struct live *live, const struct volume *volume);

#endif
