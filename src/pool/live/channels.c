/* Adding, draining and removing channels while the pool is served. The pool's file names a channel
 * before the catalog does, and until the catalog no longer does. */
#include "pool/live/state.h"

#include <errno.h>

#include "common/fail.h"
#include "common/units.h"
#include "pool/live/calibrate.h"
#include "pool/live/new_channel.h"

struct addition {
    int64_t blocks, bytes_per_s;
    int index, replaced;
};

static int attempt_add(struct live *live, const void *subject, struct waiter *waiter,
                       struct weir_error *err)
{
    const struct addition *a = subject;
    int index = engine_next_channel(live->engine, a->blocks, err);

    if (index >= 0 && index != a->index)
        return weir_fail(err, -EBUSY, "another channel was removed meanwhile; try again");
    return engine_add_channel(live->engine, a->blocks, a->bytes_per_s, a->replaced, waiter_finish,
                              waiter, err);
}

int live_tidy_channels(struct live *live, bool saves_anyway, struct weir_error *err)
{
    bool changed = saves_anyway;

    reactor_enter(&live->reactor);
    const struct layout *layout = engine_layout(live->engine);

    for (int i = 0; i < live->file.count && engine_is_saved(live->engine); i++)
        if (live->file.channels[i].path &&
            (i >= layout->channel_count || layout->channels[i].state == CHANNEL_REMOVED)) {
            devices_drop(&live->devices, i);
            pool_file_drop(&live->file, i);
            changed = true;
        }
    reactor_leave(&live->reactor);
    return changed ? pool_file_save(&live->file, live->path, err) : 0;
}

void live_tidy(struct live *live)
{
    struct weir_error err;

    if (live->setup.read_only || pthread_mutex_trylock(&live->administration) != 0)
        return;
    if (live_tidy_channels(live, false, &err) < 0)
        live_notice(live, "%s", err.text);
    pthread_mutex_unlock(&live->administration);
    for (int i = 0; i < POOL_CHANNELS; i++) {
        int error = live->devices.at[i].discard_error;

        if (error && !atomic_exchange(&live->told_of_discard[i], true))
            live_notice(live, "channel %d refuses discards, so its drive is never trimmed: %s", i,
                        strerror(-error));
    }
}

/* Before anything is written to it. */
static int rehearse(struct live *live, const char *path, const struct addition *a,
                    struct weir_error *err)
{
    struct weir_error cause;

    reactor_enter(&live->reactor);
    int rc = engine_add_channel(live->engine, a->blocks, 1, a->replaced, NULL, NULL, &cause);

    reactor_leave(&live->reactor);
    return rc < 0 ? weir_fail(err, rc, "%.100s is not added: %.280s", path, cause.text) : 0;
}

static int prepare(struct live *live, struct new_channel *channel, struct addition *a,
                   struct weir_error *err)
{
    struct device *device = &live->devices.at[channel->index];
    int64_t size_bytes = live->file.channels[channel->index].size_bytes;
    int rc, neighbour = new_channel_neighbour(channel);
    bool is_emulated = live->emulation.channels[0].slowdown > 0;

    a->blocks = size_bytes / BLOCK_BYTES;
    if ((rc = rehearse(live, device->path, a, err)) < 0 ||
        (rc = new_channel_allocate(channel, err)) < 0)
        return rc;
    if (!live->setup.cached)
        device_bypass_cache(device);
    if (!is_emulated && (rc = calibrate(device, a->blocks, &a->bytes_per_s, err)) < 0)
        return rc;
    if (!is_emulated && neighbour >= 0)
        live_notice(live,
                    "%s shares a drive with channel %d, so their tenants are not isolated and "
                    "copies there die together",
                    device->path, neighbour);
    return pool_file_save(&live->file, live->path, err);
}

int live_add_channel(struct live *live, const char *path, int64_t size_bytes, int replaced,
                     bool force, struct weir_error *err)
{
    struct addition a = { .bytes_per_s = 1, .replaced = replaced };
    struct new_channel channel = { &live->file, .devices = &live->devices };

    pthread_mutex_lock(&live->administration);
    int rc = live_tidy_channels(live, false, err);

    reactor_enter(&live->reactor);
    a.index = channel.index = engine_free_channel_number(live->engine);
    reactor_leave(&live->reactor);
    if (rc == 0 && a.index == POOL_CHANNELS)
        rc = weir_fail(err, -ENOSPC, "a pool has at most %d channels", POOL_CHANNELS);
    if (rc == 0 && live->file.channels[a.index].path)
        rc = weir_fail(err, -EBUSY, "channel %d is just being removed; try again", a.index);
    if (rc == 0 &&
        ((rc = new_channel_take(&channel, path, size_bytes, force, err)) < 0 ||
         (rc = prepare(live, &channel, &a, err)) < 0 ||
         (rc = live_persist(live, &(struct change){ attempt_add, path, &a }, err)) < 0)) {
        reactor_enter(&live->reactor);
        bool is_added = engine_free_channel_number(live->engine) > a.index &&
                        engine_layout(live->engine)->channels[a.index].blocks > 0;

        reactor_leave(&live->reactor);
        if (!is_added) {
            new_channel_undo(&channel);
            devices_drop(&live->devices, a.index);
            pool_file_drop(&live->file, a.index);
            pool_file_save(&live->file, live->path, NULL);
        }
    }
    pthread_mutex_unlock(&live->administration);
    return rc;
}

struct new_state {
    int channel;
    enum channel_state state;
};

static int attempt_set(struct live *live, const void *subject, struct waiter *waiter,
                       struct weir_error *err)
{
    const struct new_state *s = subject;

    return engine_set_channel(live->engine, s->channel, s->state, waiter_finish, waiter, err);
}

int live_set_channel(struct live *live, int channel, enum channel_state state,
                     struct weir_error *err)
{
    return live_administer(
        live, &(struct change){ attempt_set, "the channel", &(struct new_state){ channel, state } },
        err);
}
