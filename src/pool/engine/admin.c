/* Adding, changing and removing volumes. */
#include <errno.h>

#include "common/fail.h"
#include "pool/engine/clone.h"
#include "pool/engine/lend/loan.h"
#include "pool/engine/mirror.h"
#include "pool/engine/names.h"
#include "pool/engine/rehome.h"
#include "pool/engine/snapshot.h"
#include "pool/engine/store/access.h"
#include "pool/engine/store/catalog.h"
#include "pool/engine/store/commit.h"

enum {
    SECTOR_BYTES = 512
};

static int check(struct engine *engine, const struct volume *volume,
                 const struct volume_settings *settings, struct weir_error *err)
{
    int rc = names_check_volume(engine, volume, settings->name, err);

    if (rc < 0)
        return rc;
    if (engine->setup.read_only)
        return weir_fail(err, -EROFS, "the pool is open for reading only");
    if (settings->size_bytes <= 0 || settings->size_bytes % SECTOR_BYTES)
        return weir_fail(err, -EINVAL, "a volume's size is a positive multiple of %d bytes",
                         SECTOR_BYTES);
    if (settings->target_ns < 0 || settings->ceiling_bytes_per_s < 0 ||
        !memchr(settings->token, 0, VOLUME_TOKEN_BYTES))
        return weir_fail(err, -EINVAL, "the settings of volume %s are out of range",
                         settings->name);
    if (settings->read_ops_per_s < 0 || settings->write_ops_per_s < 0)
        return weir_fail(err, -EINVAL, "a limit on operations cannot be negative");
    if (engine->volumes.count + 1 + settings->mirrored - (volume ? 1 + (volume->twin != NULL) : 0) >
        POOL_VOLUMES)
        return weir_fail(err, -ENOSPC, "a pool has at most %d volumes, and copies count",
                         POOL_VOLUMES);
    if (settings->ceiling_bytes_per_s && settings->ceiling_bytes_per_s < BLOCK_BYTES)
        return weir_fail(err, -EINVAL, "a ceiling is at least 4 KiB a second");
    return 0;
}

/* Otherwise a copy keeps its channels. */
static bool needs_new_guarantee(const struct volume *volume, const struct volume_settings *settings)
{
    return settings->size_bytes != volume->settings.size_bytes ||
           settings->parts != volume->settings.parts || settings->is_granted_anew;
}

static int choose(struct engine *engine, struct volume *const copies[2],
                  const struct volume_settings *settings, struct guarantee chosen[2],
                  struct weir_error *err)
{
    struct weir_error cause;
    bool ready = true;

    for (int i = 0; i <= settings->mirrored; i++) {
        const struct volume *copy = copies[i];
        uint64_t avoided = i == 0 ? 0 : chosen[0].home;
        int rc = 0;

        /* A second copy that is new keeps off what the first has borrowed too. */
        for (int c = 0; i == 1 && copies[0] && c < engine->layout.channel_count; c++)
            avoided |= (uint64_t)(copies[0]->lanes[c].held > 0) << c;
        if (copy && !needs_new_guarantee(copy, settings))
            chosen[i] = (struct guarantee){ copy->home, copy->lane_parts };
        else if ((rc = placement_choose(engine, copy, avoided, settings,
                                        placement_burden(copies[0], false), &chosen[i], &cause)) <
                 0)
            return weir_fail(err, rc, "%s%.340s",
                             i == 1 ? "for a second copy, on other channels: " : "", cause.text);
    }
    for (int i = 0; i <= settings->mirrored; i++)
        if (!copies[i] || !rehome_has(copies[i], chosen[i]))
            ready &= placement_make_room(engine, copies[i], chosen[i]);
    return ready ? 0 : rehome_await_room(err);
}

static struct volume *add_copy(struct engine *engine, struct volume *first,
                               const struct volume_settings *settings, struct guarantee guarantee)
{
    struct volume *volume = volume_create(engine, engine->catalog.next_volume_id++);

    *weir_push(&engine->volumes) = volume;
    volume->settings = *settings;
    volume->settings.is_granted_anew = false;
    if (first) {
        layers_copy(&volume->layers, &first->layers);
        first->twin = volume;
        volume->twin = first;
        volume->data_id = first->data_id;
        volume->is_second = true;
    }
    rehome_settle(volume, guarantee);
    return volume;
}

int engine_add(struct engine *engine, const struct volume_settings *settings, engine_done *done,
               void *waiter, struct weir_error *err)
{
    struct guarantee chosen[2];
    int rc;

    if ((rc = check(engine, NULL, settings, err)) < 0 ||
        (rc = choose(engine, (struct volume *[2]){ 0 }, settings, chosen, err)) < 0)
        return rc;
    struct volume *volume = add_copy(engine, NULL, settings, chosen[0]);

    if (settings->mirrored)
        add_copy(engine, volume, settings, chosen[1]);
    rehome_save_copies(volume, done, waiter);
    return 0;
}

static int check_resize(const struct volume *volume, const struct volume_settings *settings,
                        struct weir_error *err)
{
    int64_t end = volume_blocks(volume);
    int64_t beyond =
        layers_next(&volume->layers, EVERY_VIEW, settings->size_bytes / BLOCK_BYTES, end);

    if (!volume_is_current(volume) && needs_new_guarantee(volume, settings))
        return weir_fail(err, -EROFS, "volume %s keeps its size and channels: it is %s",
                         volume->settings.name,
                         volume->twin ? "without a second sound copy" : volume->remark);
    if (settings->size_bytes < volume->settings.size_bytes && beyond < end)
        return weir_fail(err, -ENOTEMPTY,
                         "volume %s holds data beyond %s; shrink what is on it, "
                         "and discard the rest first",
                         volume->settings.name, weir_size_format(settings->size_bytes).text);
    return 0;
}

/* A second copy can be dropped only if the first can do without it. */
static int check_copies(struct volume *volume, const struct volume_settings *settings,
                        struct weir_error *err)
{
    struct volume_status status;

    if (settings->mirrored == (volume->twin != NULL))
        return 0;
    if (mirror_is_settling(volume))
        return weir_fail(err, -EAGAIN, "its copies are still being compared; try again later");
    volume_status(volume, &status);
    if (!volume_is_current(volume) || status.unreadable_bytes > 0 || mirror_is_syncing(volume))
        return weir_fail(
            err, -EROFS, "volume %s keeps its number of copies while %s", volume->settings.name,
            volume->twin ? "its first is not sound, or one is being rebuilt" : "it is damaged");
    if (!volume->twin)
        return 0;
    volume->mirror.paused_until_ns = engine_now_ns(volume->engine) + SECOND_NS;
    /* What was mended from the second copy must be durable in the first. */
    if (volume->mirror.mended_blocks > 0 && !commit_is_clean(volume)) {
        commit_hurry(volume);
        return weir_fail(err, -EAGAIN, "its first copy is still being written; try again later");
    }
    return mirror_is_idle(volume) && !volume->mirror.is_mending && volume->twin->requests == 0 &&
                   volume->twin->saves == 0
               ? 0
               : weir_fail(err, -EAGAIN, "its second copy is still in use; try again later");
}

static void apply(struct volume *volume, const struct volume_settings *settings,
                  struct guarantee guarantee)
{
    if (!rehome_has(volume, guarantee))
        rehome_move(volume, guarantee);
    if (settings->size_bytes > volume->settings.size_bytes)
        access_trim_beyond_end(volume);
    volume->settings = *settings;
    volume->settings.is_granted_anew = false;
}

static void removal_saved(void *waiter, int error);

static void drop_second(struct volume *volume, engine_done *done, void *waiter)
{
    struct volume *second = volume->twin;

    volume->twin = second->twin = NULL;
    volume->mirror.paused_until_ns = 0;
    volume->mirror.is_syncing = volume->mirror.is_settling = false;
    second->leaving = true;
    volume_wake(second);
    volume_wake(volume);
    volume->engine->errand = (struct catalog_waiter){ done, waiter };
    catalog_save(volume->engine, removal_saved, second);
}

int engine_change(struct volume *volume, const struct volume_settings *settings, engine_done *done,
                  void *waiter, struct weir_error *err)
{
    struct engine *engine = volume->engine;
    struct volume *copies[2] = { volume, volume->twin };
    bool drops = volume->twin && !settings->mirrored;
    struct guarantee chosen[2];
    int rc;

    if (drops && needs_new_guarantee(volume, settings))
        return weir_fail(err, -EINVAL,
                         "drop the second copy first, and then change the size or the channels");
    if ((rc = check(engine, volume, settings, err)) < 0 ||
        (rc = snapshot_check_change(volume, settings, err)) < 0 ||
        (rc = check_resize(volume, settings, err)) < 0 ||
        (volume->twin && (rc = check_resize(volume->twin, settings, err)) < 0) ||
        (rc = check_copies(volume, settings, err)) < 0 ||
        (rc = choose(engine, copies, settings, chosen, err)) < 0)
        return rc;
    if (settings->ceiling_bytes_per_s != volume->settings.ceiling_bytes_per_s)
        volume->throttle.bytes_free_ns = 0;
    apply(volume, settings, chosen[0]);
    if (drops) {
        drop_second(volume, done, waiter);
        return 0;
    }
    if (volume->twin) {
        apply(volume->twin, settings, chosen[1]);
    } else if (settings->mirrored) {
        add_copy(engine, volume, settings, chosen[1]);
        volume->twin->is_stale = volume->twin->is_fresh = true;
        mirror_begin(volume);
    }
    rehome_save_copies(volume, done, waiter);
    return 0;
}

static void forget(struct volume *volume)
{
    struct engine *engine = volume->engine;
    int64_t kept = 0;

    loan_end_all(engine);
    for (int64_t i = 0; i < engine->volumes.count; i++) {
        if (engine->volumes.at[i] != volume)
            engine->volumes.at[kept++] = engine->volumes.at[i];
    }
    engine->volumes.count = kept;
    rehome_rearrange(engine);
    volume_destroy(volume);
}

static void wind_up(void *subject)
{
    struct volume *volume = subject, *twin = volume->twin;
    struct engine *engine = volume->engine;

    if (!mirror_is_idle(volume) || !rehome_empty(volume) || volume->events > 0 ||
        (twin && (!rehome_empty(twin) || twin->events > 0))) {
        events_after(engine->events, MILLISECOND_NS, wind_up, volume);
        return;
    }
    if (twin) {
        volume->twin = NULL;
        forget(twin);
    }
    forget(volume);
    engine->errand.done(engine->errand.waiter, 0);
}

static void removal_saved(void *waiter, int error)
{
    struct volume *volume = waiter;

    if (error)
        volume->engine->errand.done(volume->engine->errand.waiter, error);
    else
        events_after(volume->engine->events, 0, wind_up, volume);
}

int engine_scrub(struct engine *engine, const char *name, engine_done *done, void *waiter,
                 struct weir_error *err)
{
    if (engine->setup.read_only)
        return weir_fail(err, -EROFS, "the pool is open for reading only");
    EACH_VOLUME (volume, engine)
        if (!volume->is_second && !volume->mirror.is_scrubbing &&
            (!*name || engine_find(engine, name) == volume)) {
            volume->mirror.is_scrubbing = true;
            volume->mirror.scrub_block = volume->mirror.mended_blocks = volume->mirror.lost_blocks =
                0;
        }
    catalog_save(engine, done, waiter);
    return 0;
}

int engine_remove(struct volume *volume, engine_done *done, void *waiter, struct weir_error *err)
{
    struct engine *engine = volume->engine;
    const struct volume *clone = clone_reading(volume, EVERY_VIEW);

    if (engine->setup.read_only)
        return weir_fail(err, -EROFS, "the pool is open for reading only");
    if (clone)
        return weir_fail(err, -EBUSY, "volume %s is still being cloned from it",
                         clone->settings.name);
    volume->leaving = true;
    volume_wake(volume);
    if (volume->twin) {
        volume->twin->leaving = true;
        volume_wake(volume->twin);
    }
    engine->errand = (struct catalog_waiter){ done, waiter };
    catalog_save(engine, removal_saved, volume);
    return 0;
}
