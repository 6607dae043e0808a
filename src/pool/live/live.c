/* Opening and closing a pool, and looking at it. */
#include "pool/live/state.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/text.h"
#include "common/units.h"
#include "pool/live/generation.h"

enum {
    SPARE_SEGMENTS =
        1 << 22 /* 16 TiB at the usual size. Their memory is touched only when they are used */
};

void live_notice(const struct live *live, const char *format, ...)
{
    char sentence[1024];
    va_list args;

    if (!live->setup.notice)
        return;
    va_start(args, format);
    vsnprintf(sentence, sizeof(sentence), format, args);
    va_end(args);
    weir_text_defuse(sentence);
    live->setup.notice(live->setup.listener, sentence);
}

static int open_channel(struct live *live, int channel, struct weir_error *err)
{
    struct device *device = &live->devices.at[channel];
    const char *path = live->file.channels[channel].path;
    int64_t size_bytes = live->file.channels[channel].size_bytes;
    int rc = devices_add(&live->devices, path, live->setup.read_only, err);

    if (rc < 0)
        return rc;
    if (device->size_bytes < size_bytes) {
        device->error = -ENODATA;
        return weir_fail(err, -ENODATA, "%.200s: cut short, from %s to %s", path,
                         weir_size_format(size_bytes).text,
                         weir_size_format(device->size_bytes).text);
    }
    device->size_bytes = size_bytes;
    if (!live->setup.cached && !device_bypass_cache(device))
        live_notice(live, "%s: its file system has no O_DIRECT; using the page cache", path);
    return 0;
}

/* A channel that cannot be had is dead. One that someone else has is no reason to go without it. */
static int open_channels(struct live *live, struct weir_error *err)
{
    struct weir_error causes[POOL_CHANNELS];
    int count = live->file.count, opened = 0;

    for (int channel = 0; channel < count; channel++) {
        if (!live->file.channels[channel].path) {
            devices_drop(&live->devices, channel);
            weir_error_format(&causes[channel], "channel %d was removed", channel);
            continue;
        }
        int rc = open_channel(live, channel, &causes[channel]);

        if (rc == -EBUSY || rc == -EEXIST)
            return weir_fail(err, rc, "%s", causes[channel].text);
        opened += rc == 0;
    }
    if (opened == 0)
        return weir_fail(err, live->devices.at[0].error,
                         "no channel is usable: %.280s; if they have moved, correct their paths in "
                         "the pool's file",
                         causes[0].text);
    for (int channel = 0; channel < count; channel++)
        if (live->devices.at[channel].error && live->file.channels[channel].path)
            live_notice(live, "going without channel %d: %s", channel, causes[channel].text);
    return 0;
}

static bool record_generation(void *recorder, uint64_t generation)
{
    struct live *live = recorder;
    struct weir_error err;

    if (generation_save(live->path, live->file.pool_id, generation, &err) == 0)
        return true;
    live_notice(live, "%s; do not serve the dead channels without the others", err.text);
    return false;
}

static int recover(struct live *live, const char *path, struct weir_error *err)
{
    struct engine_setup setup = { .medium = &live->emulation.medium,
                                  .events = &live->reactor.events,
                                  .channel_count = live->file.count,
                                  .pool_id = live->file.pool_id,
                                  .read_only = live->setup.read_only,
                                  .unguarded = live->setup.unguarded,
                                  .reclaim_ns = live->setup.reclaim_ns,
                                  .notice = live->setup.notice,
                                  .listener = live->setup.listener,
                                  .spare_segments = live->setup.read_only ? 0 : SPARE_SEGMENTS,
                                  .record_generation = record_generation,
                                  .recorder = live };
    struct weir_error cause;
    int64_t start_ns = weir_clock_ns();
    int rc = generation_load(live->path, setup.pool_id, &setup.least_generation, err);

    if (rc < 0)
        return rc;
    if ((rc = engine_open(&setup, &live->engine, &cause)) == -ESTALE)
        return weir_fail(err, rc,
                         "%.100s; bring the others back, or remove %.160s.generation to give up "
                         "what was written since",
                         cause.text, live->path);
    live->load_ns = weir_clock_ns() - start_ns;
    if (rc == 0)
        emulation_set_slowdown(&live->emulation, engine_layout(live->engine)->slowdown);
    return rc < 0 ? weir_fail(err, rc, "%.100s: %.290s", path, cause.text) : 0;
}

static int start_threads(struct live *live, struct weir_error *err)
{
    int handicap = ring_handicap(live->reactor.ring);

    if (handicap && !live->setup.read_only)
        live_notice(live, "io_uring is not to be had (%s); flushes and large requests will be slow",
                    strerror(-handicap));
    int rc = reactor_start(&live->reactor, err);

    live->policy_thread.reactor = &live->reactor;
    live->policy_thread.engine = live->engine;
    live->policy_thread.policy = live->setup.policy;
    return rc < 0 ? rc : policy_thread_start(&live->policy_thread, err);
}

int live_open(const char *path, const struct live_setup *setup, struct live **out,
              struct weir_error *err)
{
    struct live *live = weir_new(struct live, 1);
    int rc, moved = 0;

    live->setup = *setup;
    live->bounce = (struct bounce)BOUNCE_INITIALIZER;
    pthread_mutex_init(&live->administration, NULL);
    reactor_init(&live->reactor, &live->devices, setup->cached);
    emulation_init(&live->emulation, &live->reactor.medium, &live->reactor.events);
    live->path = realpath(path, NULL);
    if ((rc = pool_file_load(&live->file, path, err)) < 0 ||
        (rc = moved = pool_file_check_place(&live->file, path, err)) < 0 ||
        (rc = open_channels(live, err)) < 0 || (rc = recover(live, path, err)) < 0 ||
        (rc = start_threads(live, err)) < 0) {
        live_close(live, NULL);
        return rc;
    }
    /* The file may be in a folder that cannot be written, and only new channels need that. */
    if (!setup->read_only)
        live_tidy_channels(live, moved, NULL);
    *out = live;
    return 0;
}

static int stop_engine(struct live *live, struct weir_error *err)
{
    struct waiter waiter = { .reactor = &live->reactor };

    reactor_enter(&live->reactor);
    engine_stop(live->engine, waiter_finish, &waiter);
    int rc = waiter_wait(&waiter);

    reactor_leave(&live->reactor);
    if (rc < 0)
        return weir_fail(err, rc, "a channel failed, so writes since the last flush may be lost");
    return 0;
}

int live_close(struct live *live, struct weir_error *err)
{
    if (!live)
        return 0;
    policy_thread_stop(&live->policy_thread);
    int rc = live->reactor.running ? stop_engine(live, err) : 0;

    if (live->reactor.running)
        live_tidy(live);
    reactor_release(&live->reactor);
    if (live->engine)
        engine_destroy(live->engine);
    for (struct disk *disk; (disk = live->disks); free(disk))
        live->disks = disk->next;
    for (struct disk *disk; (disk = live->views); free(disk))
        live->views = disk->next;
    emulation_release(&live->emulation);
    bounce_release(&live->bounce);
    devices_close(&live->devices);
    pool_file_release(&live->file);
    free(live->path);
    free(live);
    return rc;
}

int live_find(struct live *live, const char *name, struct volume **volume, struct weir_error *err)
{
    const char *names[POOL_VOLUMES + 1] = { NULL };

    if ((*volume = engine_find(live->engine, name)))
        return 0;
    for (int i = 0; i < engine_volume_count(live->engine); i++)
        names[i] = volume_settings(engine_volume(live->engine, i))->name;
    if (!names[0])
        return weir_fail(err, -ENOENT, "%.100s: no such volume; the pool has none", name);
    return weir_fail(err, -ENOENT, "%.100s: no such volume; did you mean %s?", name,
                     weir_text_nearest(name, names));
}

struct disk **live_disk_link(struct live *live, const struct volume *volume)
{
    struct disk **link = &live->disks;

    while (*link && (*link)->volume != volume)
        link = &(*link)->next;
    return link;
}

static void measure_room(const struct engine *engine, struct live_status *status)
{
    for (int i = 0; i < status->layout.channel_count; i++)
        status->unowned_parts += status->channels[i].dead ? 0 : status->channels[i].free_parts;
    if (status->volume_count < POOL_VOLUMES)
        status->largest_volume_bytes = engine_room_bytes(engine);
}

struct live_status *live_status(struct live *live)
{
    struct live_status *status = weir_new(struct live_status, 1);

    status->policy = live->setup.policy ? live->setup.policy->name : NULL;
    status->load_ns = live->load_ns;
    reactor_enter(&live->reactor);
    status->layout = *engine_layout(live->engine);
    status->uptime_ns = live->reactor.events.now_ns;
    for (int channel = 0; channel < status->layout.channel_count; channel++) {
        engine_channel_status(live->engine, channel, &status->channels[channel]);
        /* A new channel's path is set before the engine has it, and an old one's is freed under
         * this lock. */
        if (status->layout.channels[channel].state != CHANNEL_REMOVED &&
            live->file.channels[channel].path)
            snprintf(status->channel_paths[channel], PATH_MAX, "%s",
                     live->file.channels[channel].path);
        status->discard_errors[channel] = live->devices.at[channel].discard_error;
    }
    status->volume_count = engine_volume_count(live->engine);
    for (int i = 0; i < status->volume_count; i++) {
        const struct volume *volume = engine_volume(live->engine, i);
        const struct disk *disk = *live_disk_link(live, volume);

        volume_status(volume, &status->volumes[i]);
        status->attachments[i] = disk ? disk->attachments : 0;
        for (const struct disk *view = live->views; view; view = view->next)
            status->view_attachments[i] += view->volume == volume;
        status->corrupt_reads[i] = disk ? disk->corrupt_reads : 0;
    }
    measure_room(live->engine, status);
    reactor_leave(&live->reactor);
    return status;
}

int live_audit(struct live *live, struct weir_error *err)
{
    reactor_enter(&live->reactor);
    int rc = engine_audit(live->engine, err);

    reactor_leave(&live->reactor);
    return rc;
}
