/* Adding, changing and removing volumes. */
#include <errno.h>

#include "common/fail.h"
#include "common/text.h"
#include "pool/engine/lend/loan.h"
#include "pool/engine/placement.h"
#include "pool/engine/store/access.h"
#include "pool/engine/store/catalog.h"
#include "pool/engine/store/log.h"
#include "pool/engine/store/space.h"

enum {
    SECTOR_BYTES = 512
};

static int check_name(const char name[VOLUME_NAME_BYTES], struct weir_error *err)
{
    char shown[VOLUME_NAME_BYTES] = "";

    memcpy(shown, name, strnlen(name, VOLUME_NAME_BYTES - 1));
    weir_text_defuse(shown);
    if (!*name || strncmp(shown, name, VOLUME_NAME_BYTES) != 0 || strpbrk(shown, "/:"))
        return weir_fail(err, -EINVAL,
                         "'%s' cannot name a volume: a name is 1 to %d bytes of UTF-8, "
                         "without control characters, '/' or ':'",
                         shown, VOLUME_NAME_BYTES - 1);
    return 0;
}

static int check(struct engine *engine, const struct volume *volume,
                 const struct volume_settings *settings, struct weir_error *err)
{
    int rc = check_name(settings->name, err);

    if (rc < 0)
        return rc;
    if (engine->setup.read_only)
        return weir_fail(err, -EROFS, "the pool is open for reading only");
    if (engine_find(engine, settings->name) && engine_find(engine, settings->name) != volume)
        return weir_fail(err, -EEXIST, "the pool already has a volume named %s", settings->name);
    if (settings->size_bytes <= 0 || settings->size_bytes % SECTOR_BYTES)
        return weir_fail(err, -EINVAL, "a volume's size is a positive multiple of %d bytes",
                         SECTOR_BYTES);
    if (settings->target_ns < 0 || settings->ceiling_bytes_per_s < 0 ||
        !memchr(settings->token, 0, VOLUME_TOKEN_BYTES))
        return weir_fail(err, -EINVAL, "the settings of volume %s are out of range",
                         settings->name);
    if (settings->ceiling_bytes_per_s && settings->ceiling_bytes_per_s < BLOCK_BYTES)
        return weir_fail(err, -EINVAL, "a ceiling is at least 4 KiB a second");
    return 0;
}

static int await_room(struct engine *engine, struct volume *volume, struct guarantee guarantee,
                      struct weir_error *err)
{
    if (placement_make_room(engine, volume, guarantee))
        return 0;
    return weir_fail(err, -EAGAIN,
                     "data is still being moved off the channels that it is to get; "
                     "try again later");
}

static void rearrange(struct engine *engine)
{
    loan_end_all(engine);
    placement_apply(engine);
    loan_set_caps(engine);
}

static void saved(void *waiter, int error)
{
    struct volume *volume = waiter;

    volume->commit.held = false;
    volume_wake(volume);
    volume->engine->errand.done(volume->engine->errand.waiter, error);
}

/* Its log waits, so that nothing durable depends on a catalog that is not. */
static void save(struct volume *volume, engine_done *done, void *waiter)
{
    volume->commit.held = true;
    volume->engine->errand = (struct catalog_waiter){ done, waiter };
    catalog_save(volume->engine, saved, volume);
}

int engine_add(struct engine *engine, const struct volume_settings *settings, engine_done *done,
               void *waiter, struct weir_error *err)
{
    struct guarantee guarantee;
    int rc;

    if (engine->volumes.count == POOL_VOLUMES)
        return weir_fail(err, -ENOSPC, "a pool has at most %d volumes", POOL_VOLUMES);
    if ((rc = check(engine, NULL, settings, err)) < 0 ||
        (rc = placement_choose(engine, NULL, settings, &guarantee, err)) < 0 ||
        (rc = await_room(engine, NULL, guarantee, err)) < 0)
        return rc;

    struct volume *volume = volume_create(engine, engine->catalog.next_volume_id++);

    *weir_push(&engine->volumes) = volume;
    volume->settings = *settings;
    volume->home = guarantee.home;
    volume->lane_parts = guarantee.lane_parts;
    rearrange(engine);
    log_begin(volume);
    save(volume, done, waiter);
    return 0;
}

static int check_resize(const struct volume *volume, const struct volume_settings *settings,
                        struct weir_error *err)
{
    int64_t end = volume_blocks(volume);
    int64_t beyond = map_next(&volume->map, settings->size_bytes / BLOCK_BYTES, end);

    if (volume->health != VOLUME_WELL && (settings->size_bytes != volume->settings.size_bytes ||
                                          settings->parts != volume->settings.parts))
        return weir_fail(err, -EROFS, "volume %s keeps its size and channels: it is %s",
                         volume->settings.name, volume->remark);
    if (settings->size_bytes < volume->settings.size_bytes && beyond < end)
        return weir_fail(err, -ENOTEMPTY,
                         "volume %s holds data beyond %s; shrink what is on it, "
                         "and discard the rest first",
                         volume->settings.name, weir_size_format(settings->size_bytes).text);
    return 0;
}

int engine_change(struct volume *volume, const struct volume_settings *settings, engine_done *done,
                  void *waiter, struct weir_error *err)
{
    struct engine *engine = volume->engine;
    struct guarantee guarantee;
    int rc;

    if ((rc = check(engine, volume, settings, err)) < 0 ||
        (rc = check_resize(volume, settings, err)) < 0 ||
        (rc = placement_choose(engine, volume, settings, &guarantee, err)) < 0)
        return rc;
    if (guarantee.home != volume->home || guarantee.lane_parts != volume->lane_parts) {
        if ((rc = await_room(engine, volume, guarantee, err)) < 0)
            return rc;
        log_move(volume);
        volume->home = guarantee.home;
        volume->lane_parts = guarantee.lane_parts;
        rearrange(engine);
    }
    /* A write that was under way when it last shrank may have landed there. */
    if (settings->size_bytes > volume->settings.size_bytes)
        access_trim(volume, volume_blocks(volume), map_end(&volume->map));
    if (settings->ceiling_bytes_per_s != volume->settings.ceiling_bytes_per_s)
        volume->throttle_free_ns = 0;
    volume->settings = *settings;
    save(volume, done, waiter);
    return 0;
}

static bool is_still(const struct volume *volume)
{
    return volume->ops == 0 && volume->events == 0 && volume->collectors == 0 &&
           !volume->commit.running;
}

static bool doom_segments(struct volume *volume)
{
    bool any = false;

    EACH_LANE (lane, volume) {
        space_close(lane, HOT);
        space_close(lane, COLD);
    }
    EACH_SEGMENT (segment, volume->engine) {
        if (segment->lane && segment->lane->volume == volume) {
            space_doom(segment);
            any = true;
        }
    }
    return any;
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
    rearrange(engine);
    volume_destroy(volume);
    engine->errand.done(engine->errand.waiter, 0);
}

static void wind_up(void *subject)
{
    struct volume *volume = subject;

    if (!is_still(volume) || doom_segments(volume))
        events_after(volume->engine->events, MILLISECOND_NS, wind_up, volume);
    else
        forget(volume);
}

static void removal_saved(void *waiter, int error)
{
    struct volume *volume = waiter;

    if (error)
        volume->engine->errand.done(volume->engine->errand.waiter, error);
    else
        events_after(volume->engine->events, 0, wind_up, volume);
}

int engine_remove(struct volume *volume, engine_done *done, void *waiter, struct weir_error *err)
{
    struct engine *engine = volume->engine;

    if (engine->setup.read_only)
        return weir_fail(err, -EROFS, "the pool is open for reading only");
    volume->leaving = true;
    volume_wake(volume);
    engine->errand = (struct catalog_waiter){ done, waiter };
    catalog_save(engine, removal_saved, volume);
    return 0;
}
