/* Snapshots and clones while the pool is served. */
#include "pool/live/state.h"

#include <errno.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/units.h"

struct cloning {
    const char *snapshot;
    const struct volume_settings *settings;
};

static int attempt_snapshot(struct live *live, const void *name, struct waiter *waiter,
                            struct weir_error *err)
{
    struct volume *volume;
    const char *snapshot;
    int rc = export_split(live, name, &volume, &snapshot, err);

    return rc < 0 ? rc
                  : engine_snapshot(volume, snapshot, weir_clock_wall_ns() / SECOND_NS,
                                    waiter_finish, waiter, err);
}

static int attempt_removal(struct live *live, const void *name, struct waiter *waiter,
                           struct weir_error *err)
{
    struct export doomed;
    int rc = export_find_snapshot(live, name, &doomed, err);

    if (rc < 0)
        return rc;
    for (const struct disk *disk = live->views; disk; disk = disk->next)
        if (disk->volume == doomed.volume &&
            (disk->view == doomed.view || disk->since == doomed.view))
            return weir_fail(err, -EBUSY, "%.200s: in use; disconnect its clients first",
                             (const char *)name);
    return engine_remove_snapshot(doomed.volume, doomed.view, waiter_finish, waiter, err);
}

/* A client would go on with what it has cached of the newer state. */
static int attempt_rollback(struct live *live, const void *name, struct waiter *waiter,
                            struct weir_error *err)
{
    struct export to;
    int rc = export_find_snapshot(live, name, &to, err);

    if (rc < 0)
        return rc;
    const struct disk *own = *live_disk_link(live, to.volume);
    bool is_used = own && own->attachments > 0;

    for (const struct disk *disk = live->views; disk; disk = disk->next)
        is_used |=
            disk->volume == to.volume && (disk->view == VIEW_CURRENT || disk->view > to.view);
    if (is_used)
        return weir_fail(err, -EBUSY,
                         "%s: it or a later snapshot is in use; disconnect its clients first",
                         volume_settings(to.volume)->name);
    return engine_roll_back(to.volume, to.view, waiter_finish, waiter, err);
}

static int attempt_clone(struct live *live, const void *subject, struct waiter *waiter,
                         struct weir_error *err)
{
    const struct cloning *cloning = subject;
    struct export origin;
    int rc = export_find_snapshot(live, cloning->snapshot, &origin, err);

    return rc < 0 ? rc
                  : engine_clone(origin.volume, origin.view, cloning->settings, waiter_finish,
                                 waiter, err);
}

int live_snapshot(struct live *live, const char *snapshot, struct weir_error *err)
{
    return live_administer(live, &(struct change){ attempt_snapshot, snapshot, snapshot }, err);
}

int live_remove_snapshot(struct live *live, const char *snapshot, struct weir_error *err)
{
    return live_administer(live, &(struct change){ attempt_removal, snapshot, snapshot }, err);
}

int live_roll_back(struct live *live, const char *snapshot, struct weir_error *err)
{
    return live_administer(live, &(struct change){ attempt_rollback, snapshot, snapshot }, err);
}

int live_clone(struct live *live, const char *snapshot, const struct volume_settings *settings,
               struct weir_error *err)
{
    const struct cloning cloning = { snapshot, settings };

    return live_administer(live, &(struct change){ attempt_clone, settings->name, &cloning }, err);
}

int live_look_up_snapshot(struct live *live, const char *snapshot, struct volume_status *volume,
                          int *index, struct weir_error *err)
{
    struct export found;

    reactor_enter(&live->reactor);
    int rc = export_find_snapshot(live, snapshot, &found, err);

    if (rc == 0) {
        volume_status(found.volume, volume);
        for (*index = 0; volume->snapshots[*index].view != found.view;)
            ++*index;
    }
    reactor_leave(&live->reactor);
    return rc;
}
