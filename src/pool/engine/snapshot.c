#include "pool/engine/snapshot.h"

#include <errno.h>

#include "common/fail.h"
#include "pool/engine/clone.h"
#include "pool/engine/mirror.h"
#include "pool/engine/names.h"
#include "pool/engine/rehome.h"
#include "pool/engine/store/access.h"
#include "pool/engine/store/catalog.h"
#include "pool/engine/store/merge.h"

static void set_state(struct volume *volume, uint32_t id, enum layer_state state)
{
    EACH_COPY (copy, volume)
        layers_find(&copy->layers, id)->state = state;
}

static void push_top(struct volume *volume)
{
    uint32_t id = layers_top(&volume->layers)->id + 1;

    EACH_COPY (copy, volume)
        layers_push(&copy->layers, id, LAYER_TOP);
}

static int await_merge(struct weir_error *err)
{
    return weir_fail(err, -EAGAIN, "a removed snapshot is still being freed; try again later");
}

static int check_usable(const struct volume *volume, struct weir_error *err)
{
    if (volume->engine->setup.read_only)
        return weir_fail(err, -EROFS, "the pool is open for reading only");
    if (!volume_is_current(mirror_best_copy(volume)))
        return weir_fail(err, -EROFS, "volume %s is damaged, so its snapshots stay as they are",
                         volume->settings.name);
    if (volume->origin.data_id)
        return weir_fail(err, -EBUSY, "volume %s is still being cloned", volume->settings.name);
    return 0;
}

static int check_new_top(const struct volume *volume, struct weir_error *err)
{
    return layers_top(&volume->layers)->id < RECORD_LAST_LAYER
               ? 0
               : weir_fail(err, -ENOSPC,
                           "volume %s has had its %d snapshots and rollbacks; go on with a clone",
                           volume->settings.name, RECORD_LAST_LAYER);
}

/* A drive that died during the save may come back without the change. */
static void changed(void *waiter, int error)
{
    struct volume *volume = waiter;

    volume->engine->errand.done(volume->engine->errand.waiter,
                                volume_is_current(mirror_best_copy(volume)) ? error : -EIO);
}

/* --- Taking one ---
 *
 * The catalog first gets the new top, with a nameless layer under it, which a crash would merge.
 * The name follows once that layer is durable. Tenants' writes go on all the while. */

static int check_count(const struct volume *volume, struct weir_error *err)
{
    int snapshots = 0, merging = 0;

    EACH_VOLUME (other, volume->engine) {
        snapshots += other->is_second ? 0 : layers_count(&other->layers, LAYER_SNAPSHOT);
        merging += other->is_second ? 0 : layers_count(&other->layers, LAYER_MERGING);
    }
    int own = layers_count(&volume->layers, LAYER_SNAPSHOT);

    if (own == VOLUME_SNAPSHOTS || snapshots == POOL_SNAPSHOTS)
        return weir_fail(err, -ENOSPC,
                         "a volume has at most %d snapshots, and a pool %d; remove one first",
                         VOLUME_SNAPSHOTS, POOL_SNAPSHOTS);
    if (own + layers_count(&volume->layers, LAYER_MERGING) == VOLUME_SNAPSHOTS ||
        snapshots + merging == POOL_SNAPSHOTS)
        return await_merge(err);
    return 0;
}

/* The tenant may write every block anew, so all that it holds now needs room of its own. */
static int reserve(struct volume *volume, struct weir_error *err)
{
    struct burden burden = placement_burden(volume, true);
    struct guarantee chosen[2] = { { 0 } };
    bool is_ready = true;
    int rc;

    EACH_COPY (copy, volume) {
        struct guarantee *own = &chosen[copy->is_second];

        /* One that has failed is rebuilt with the room that it then needs. */
        if (copy->health != VOLUME_WELL || placement_holds(copy, burden))
            continue;
        if (layers_count(&volume->layers, LAYER_MERGING) > 0)
            return await_merge(err);
        if ((rc = placement_choose(volume->engine, copy, chosen[0].home, &volume->settings, burden,
                                   own, err)) < 0)
            return rc;
        is_ready &= placement_make_room(volume->engine, copy, *own);
    }
    if (!is_ready)
        return rehome_await_room(err);
    EACH_COPY (copy, volume)
        if (chosen[copy->is_second].home)
            rehome_move(copy, chosen[copy->is_second]);
    return 0;
}

static uint32_t freezing_id(const struct volume *volume)
{
    return layers_top(&volume->layers)->id - 1;
}

static void flushed(struct request *flush)
{
    struct volume *volume = flush->owner;

    set_state(volume, freezing_id(volume), flush->error ? LAYER_MERGING : LAYER_SNAPSHOT);
    if (flush->error)
        changed(volume, flush->error);
    else
        catalog_save(volume->engine, changed, volume);
}

static void flush_frozen(void *subject)
{
    struct volume *volume = subject;

    EACH_COPY (copy, volume)
        if (layers_find(&copy->layers, freezing_id(volume))->changing_blocks > 0) {
            events_after(volume->engine->events, MILLISECOND_NS, flush_frozen, volume);
            return;
        }
    volume->flush = (struct request){ REQUEST_FLUSH, .done = flushed, .owner = volume };
    mirror_submit(volume, &volume->flush);
}

static void top_saved(void *waiter, int error)
{
    (void)error; /* every channel is then dead, and `changed` says so */
    flush_frozen(waiter);
}

int engine_snapshot(struct volume *volume, const char *name, int64_t time_s, engine_done *done,
                    void *waiter, struct weir_error *err)
{
    int rc;

    if ((rc = names_check_snapshot(volume, name, err)) < 0 ||
        (rc = check_usable(volume, err)) < 0 || (rc = check_new_top(volume, err)) < 0 ||
        (rc = check_count(volume, err)) < 0)
        return rc;
    if (mirror_is_settling(volume))
        return weir_fail(err, -EAGAIN, "its copies are still being compared; try again later");
    if ((rc = reserve(volume, err)) < 0)
        return rc;
    EACH_COPY (copy, volume) {
        struct layer *top = layers_top(&copy->layers);

        access_trim_beyond_end(copy);
        top->state = LAYER_FREEZING;
        top->snapshot =
            (struct snapshot){ .size_bytes = volume->settings.size_bytes, .time_s = time_s };
        strcpy(top->snapshot.name, name);
    }
    push_top(volume);
    volume->engine->errand = (struct catalog_waiter){ done, waiter };
    rehome_save_copies(volume, top_saved, volume);
    return 0;
}

/* --- Removing one, and going back --- */

static int check_uncloned(const struct volume *volume, struct view_range range,
                          struct weir_error *err)
{
    const struct volume *clone = clone_reading(volume, range);

    return clone ? weir_fail(err, -EBUSY, "volume %s is still being cloned from that snapshot",
                             clone->settings.name)
                 : 0;
}

int engine_remove_snapshot(struct volume *volume, uint32_t view, engine_done *done, void *waiter,
                           struct weir_error *err)
{
    int rc;

    if ((rc = check_usable(volume, err)) < 0 ||
        (rc = check_uncloned(volume, (struct view_range){ view, view }, err)) < 0)
        return rc;
    set_state(volume, layers_of_view(&volume->layers, view)->id, LAYER_MERGING);
    volume->engine->errand = (struct catalog_waiter){ done, waiter };
    rehome_save_copies(volume, changed, volume);
    return 0;
}

int engine_roll_back(struct volume *volume, uint32_t view, engine_done *done, void *waiter,
                     struct weir_error *err)
{
    int rc;

    if ((rc = check_usable(volume, err)) < 0 || (rc = check_new_top(volume, err)) < 0 ||
        (rc = check_uncloned(volume, (struct view_range){ view + 1, UINT32_MAX }, err)) < 0)
        return rc;
    volume->mirror.paused_until_ns = engine_now_ns(volume->engine) + SECOND_NS;
    if (!mirror_is_idle(volume))
        return weir_fail(err, -EAGAIN, "it is being mended; try again later");
    volume->mirror.paused_until_ns = 0;
    EACH_COPY (copy, volume)
        WEIR_EACH (layer, &copy->layers)
            if (layer_view(layer) > view)
                layer->state = LAYER_DROPPED;
    push_top(volume);
    volume->engine->errand = (struct catalog_waiter){ done, waiter };
    rehome_save_copies(volume, changed, volume);
    return 0;
}

/* A stale copy that comes back without the layer is mended like any other. */
static bool is_merged(struct volume *volume, const struct layer *layer)
{
    EACH_COPY (copy, volume)
        if (!merge_is_over(copy, layer->id) && !(copy->is_stale && copy->health != VOLUME_WELL))
            return false;
    return volume_is_current(mirror_best_copy(volume)) && !mirror_is_mending(volume, layer);
}

void snapshot_advance(struct volume *volume)
{
    WEIR_EACH (layer, &volume->layers)
        if (layer->state == LAYER_MERGING && !volume->engine->stopping &&
            is_merged(volume, layer)) {
            set_state(volume, layer->id, LAYER_DROPPED);
            rehome_save_copies(volume, NULL, NULL);
        }
}

int snapshot_check_change(const struct volume *volume, const struct volume_settings *settings,
                          struct weir_error *err)
{
    bool shrinks = settings->size_bytes < volume->settings.size_bytes;

    if (shrinks && (layers_count(&volume->layers, LAYER_SNAPSHOT) > 0 || volume->origin.data_id))
        return weir_fail(err, -ENOTEMPTY, "volume %s cannot shrink while it %s",
                         volume->settings.name,
                         volume->origin.data_id ? "is being cloned" : "has snapshots");
    if (volume_is_writable(volume) && (shrinks || settings->is_granted_anew) &&
        layers_count(&volume->layers, LAYER_MERGING) +
                layers_count(&volume->layers, LAYER_DROPPED) >
            0)
        return await_merge(err);
    return 0;
}

uint32_t volume_find_snapshot(const struct volume *volume, const char *name)
{
    WEIR_EACH (layer, &volume->layers)
        if (layer->state == LAYER_SNAPSHOT && strcmp(layer->snapshot.name, name) == 0)
            return layer_view(layer);
    return VIEW_CURRENT;
}

int64_t volume_view_bytes(const struct volume *volume, uint32_t view)
{
    return view == VIEW_CURRENT ? volume->settings.size_bytes
                                : layers_of_view(&volume->layers, view)->snapshot.size_bytes;
}

int64_t volume_changes(const struct volume *volume, uint32_t since, uint32_t view, int64_t block,
                       int64_t blocks, bool *is_changed)
{
    const struct volume *best = mirror_best_copy(volume);
    struct view_range range = { since + 1, view == VIEW_CURRENT ? UINT32_MAX : view };
    int64_t run = layers_next(&best->layers, range, block, block + blocks) - block;

    /* Nothing is known of a lost volume. */
    *is_changed = run == 0 || best->health == VOLUME_LOST || best->is_stale;
    if (run > 0)
        return run;
    while (run < blocks &&
           layers_next(&best->layers, range, block + run, block + run + 1) == block + run)
        run++;
    return run;
}
