/* Adding, changing and removing volumes while others are served. */
#include "pool/live/state.h"

#include <errno.h>

#include "common/fail.h"
#include "common/units.h"

#define RETRY_NS (20 * MILLISECOND_NS)
#define PATIENCE_NS (300 * SECOND_NS)

struct order {
    const char *name;
    const struct volume_settings *settings;
};

static int attempt_add(struct live *live, const void *settings, struct waiter *waiter,
                       struct weir_error *err)
{
    return engine_add(live->engine, settings, waiter_finish, waiter, err);
}

/* The engine sees whole blocks. The rest of one would come back if the volume grew again. */
static bool splits_data(const struct volume *volume, int64_t size_bytes)
{
    bool holds_data = false;

    if (size_bytes > 0 && size_bytes < volume_settings(volume)->size_bytes &&
        size_bytes % BLOCK_BYTES != 0)
        volume_extent(volume, VIEW_CURRENT, size_bytes / BLOCK_BYTES, 1, &holds_data);
    return holds_data;
}

static int attempt_change(struct live *live, const void *subject, struct waiter *waiter,
                          struct weir_error *err)
{
    const struct order *order = subject;
    struct volume *volume;
    int rc = live_find(live, order->name, &volume, err);

    if (rc < 0)
        return rc;
    if (splits_data(volume, order->settings->size_bytes))
        return weir_fail(err, -ENOTEMPTY,
                         "%s: that size cuts through a block of data; give a multiple of 4 KiB",
                         order->name);
    struct disk *disk = *live_disk_link(live, volume);

    if ((rc = engine_change(volume, order->settings, waiter_finish, waiter, err)) == 0 && disk)
        disk->size_bytes = volume_settings(volume)->size_bytes;
    return rc;
}

static int attempt_remove(struct live *live, const void *subject, struct waiter *waiter,
                          struct weir_error *err)
{
    const struct order *order = subject;
    struct volume *volume;
    int rc = live_find(live, order->name, &volume, err);

    if (rc < 0)
        return rc;
    struct disk **link = live_disk_link(live, volume), *disk = *link;

    bool is_used = disk && disk->attachments > 0;

    for (const struct disk *view = live->views; view; view = view->next)
        is_used |= view->volume == volume;
    if (is_used)
        return weir_fail(err, -EBUSY, "%s: in use; disconnect its clients first", order->name);
    if ((rc = engine_remove(volume, waiter_finish, waiter, err)) == 0 && disk) {
        *link = disk->next;
        free(disk);
    }
    return rc;
}

static int persist(struct live *live, const struct change *order, struct weir_error *err)
{
    struct reactor *reactor = &live->reactor;
    struct waiter durable = { .reactor = reactor };
    int64_t deadline_ns = reactor->events.now_ns + PATIENCE_NS;
    int rc;

    while ((rc = order->attempt(live, order->subject, &durable, err)) == -EAGAIN) {
        struct waiter pause = { .reactor = reactor };

        if (reactor->events.now_ns > deadline_ns)
            return weir_fail(err, -ETIMEDOUT,
                             "%.100s: moving data to make room took over %s; try again",
                             order->name, weir_duration_format(PATIENCE_NS).text);
        waiter_finish_after(&pause, RETRY_NS);
        waiter_wait(&pause);
    }
    if (rc == 0 && (rc = waiter_wait(&durable)) < 0)
        return weir_fail(err, rc, "%.100s: the change could not be saved, and may not last: %s",
                         order->name, strerror(-rc));
    return rc;
}

int live_persist(struct live *live, const struct change *change, struct weir_error *err)
{
    reactor_enter(&live->reactor);
    int rc = persist(live, change, err);

    reactor_leave(&live->reactor);
    return rc;
}

int live_administer(struct live *live, const struct change *change, struct weir_error *err)
{
    pthread_mutex_lock(&live->administration);
    int rc = live_persist(live, change, err);

    pthread_mutex_unlock(&live->administration);
    return rc;
}

int live_add(struct live *live, const struct volume_settings *settings, struct weir_error *err)
{
    return live_administer(live, &(struct change){ attempt_add, settings->name, settings }, err);
}

int live_change(struct live *live, const char *name, const struct volume_settings *settings,
                struct weir_error *err)
{
    return live_administer(
        live, &(struct change){ attempt_change, name, &(struct order){ name, settings } }, err);
}

int live_remove(struct live *live, const char *name, struct weir_error *err)
{
    return live_administer(
        live, &(struct change){ attempt_remove, name, &(struct order){ name, NULL } }, err);
}

static int attempt_scrub(struct live *live, const void *subject, struct waiter *waiter,
                         struct weir_error *err)
{
    return engine_scrub(live->engine, subject, waiter_finish, waiter, err);
}

int live_scrub(struct live *live, const char *name, struct weir_error *err)
{
    return live_administer(live, &(struct change){ attempt_scrub, "the scrub", name }, err);
}
