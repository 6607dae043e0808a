#include "pool/engine/resync.h"

#include "pool/engine/drain.h"
#include "pool/engine/mirror.h"
#include "pool/engine/rehome.h"
#include "pool/engine/store/commit.h"

#define SAVE_EVERY_NS (10 * SECOND_NS)

enum {
    SCAN_BLOCKS = 1 << 16,  /* of the maps, in one event */
    SEARCH_BLOCKS = 1 << 22 /* likewise, where they are empty */
};

static bool is_in_the_way(const struct volume *copy)
{
    EACH_LANE (lane, copy)
        if (channel_is_draining(copy->engine, lane->channel)
                ? drain_may_hold(lane) || !lane->guest
                : lane->guest && lane->held > 0 && lane->channel->crowded)
            return true;
    return false;
}

static void clear(struct volume *copy)
{
    layers_empty(&copy->layers);
    free(copy->log.pending.at);
    free(copy->log.pairs.at);
    copy->log = (struct log){ 0 };
    copy->unsynced = copy->home = 0;
    rehome_rearrange(copy->engine);
}

/* In three steps: the catalog forgets its log, its segments are freed, and it begins anew. Its old
 * data is kept until there is a place for the new, and while the other copy may need it. */
static void replace(struct volume *copy)
{
    struct engine *engine = copy->engine;
    struct guarantee guarantee;

    if (copy->saves > 0 || copy->twin->saves > 0)
        return;
    bool has_place = placement_choose(engine, copy, 0, &copy->settings,
                                      placement_burden(copy, false), &guarantee, NULL) == 0;

    if (!copy->is_blank) {
        if (!(has_place && volume_is_wholly_readable(copy->twin)) && !is_in_the_way(copy))
            return;
        copy->is_blank = true;
        copy->health = VOLUME_LOST;
        rehome_save(copy);
    } else if (copy->home) {
        if (rehome_empty(copy))
            clear(copy);
    } else if (has_place && placement_make_room(engine, copy, guarantee)) {
        copy->id = engine->catalog.next_volume_id++;
        copy->is_blank = false;
        copy->is_fresh = true;
        copy->health = VOLUME_WELL;
        copy->remark[0] = '\0';
        rehome_settle(copy, guarantee);
        rehome_save(copy);
        mirror_restart_sync(copy);
        volume_notice(copy, "it is being rebuilt");
    }
}

static bool is_readable(const struct engine *engine, uint64_t entry)
{
    return entry == ENTRY_NONE ||
           !engine->channels[segment_at(engine, entry_address(entry))->channel].error;
}

/* One copy's block in one view. */
struct version {
    uint64_t entry;
    bool is_own; /* and not that of the view before */
};

static void cover(struct version *version, const struct layer *layer, int64_t block)
{
    uint64_t entry = map_get(&layer->map, block);

    if (entry != ENTRY_NONE)
        *version = entry == ENTRY_ZERO ? (struct version){ 0 } : (struct version){ entry, true };
}

/* In any view. */
static bool differs(const struct volume *volume, int64_t block)
{
    const struct layer *other = volume->twin->layers.at;
    struct version a = { 0 }, b = { 0 };

    WEIR_EACH (layer, &volume->layers) {
        if (layer->state == LAYER_DROPPED)
            continue;
        while (other->id != layer->id)
            other++;
        cover(&a, layer, block);
        cover(&b, other, block);
        if (!layer_is_viewed(layer))
            continue;
        if (a.is_own != b.is_own || (a.entry == ENTRY_NONE) != (b.entry == ENTRY_NONE) ||
            entry_sum(a.entry) != entry_sum(b.entry) ||
            is_readable(volume->engine, a.entry) != is_readable(volume->engine, b.entry))
            return true;
        a.is_own = b.is_own = false;
    }
    return false;
}

/* Among the millions of blocks that it may have missed, some will have kept their checksums. */
static bool needs_reading(const struct volume *volume)
{
    EACH_COPY (copy, volume)
        if (copy->is_stale && !copy->is_fresh)
            return true;
    return false;
}

/* A crash leaves snapshots equal, as they were flushed to both copies. */
static struct view_range views_in_doubt(const struct volume *volume)
{
    struct view_range range = EVERY_VIEW;

    if (volume->mirror.is_settling && volume_is_wholly_readable(volume) &&
        volume_is_wholly_readable(volume->twin))
        WEIR_EACH (layer, &volume->layers)
            if (layer->state == LAYER_SNAPSHOT)
                range.first = layer_view(layer) + 1;
    return range;
}

static int64_t next_entry(const struct volume *volume, struct view_range range, int64_t block,
                          int64_t end)
{
    int64_t next = layers_next(&volume->layers, range, block, end);

    return volume->twin ? layers_next(&volume->twin->layers, range, block, next) : next;
}

static void look_again(void *subject)
{
    struct volume *volume = subject;

    volume->events--;
    volume->mirror.is_mending = false;
    volume_wake(volume);
}

/* Mends the next blocks that hold data, or only those that differ. True at the volume's end. */
static bool walk(struct volume *volume, int64_t *cursor, bool only_different)
{
    const struct engine *engine = volume->engine;
    struct view_range range = only_different ? views_in_doubt(volume) : EVERY_VIEW;
    int64_t end = volume_blocks(volume);
    int64_t horizon = min64(*cursor + SEARCH_BLOCKS / volume->layers.count, end);
    int64_t block = next_entry(volume, range, min64(*cursor, end), horizon);
    int64_t stop = min64(block + SCAN_BLOCKS / volume->layers.count, horizon);

    while (only_different && block < stop && !differs(volume, block))
        block++;
    *cursor = block;
    if (block == end)
        return true;
    if (block == stop) {
        volume->events++;
        volume->mirror.is_mending = true;
        events_after(engine->events, MILLISECOND_NS, look_again, volume);
        return false;
    }
    int64_t blocks =
        volume->mirror.is_settling
            ? engine->slice_blocks
            : volume_step_blocks(volume, volume->home | (volume->twin ? volume->twin->home : 0));

    *cursor = min64(block + blocks, end);
    if (blocks > 0)
        mirror_mend(volume, block, *cursor - block);
    return false;
}

static void flushed(struct request *request)
{
    struct volume *copy = request->owner, *volume = volume_front(copy);

    volume->mirror.is_mending = false;
    volume_wake(volume);
    if (request->error || volume->mirror.is_syncing || volume->leaving)
        return;
    copy->is_stale = copy->is_fresh = false;
    rehome_save(copy);
    volume_notice(copy, "it is whole again");
}

/* A copy counts again once all that it was sent is durable. */
static void end_sync(struct volume *volume)
{
    struct mirror *mirror = &volume->mirror;
    struct volume *stale = volume->is_stale ? volume : volume->twin->is_stale ? volume->twin : NULL;

    mirror->is_syncing = mirror->is_settling = false;
    volume_wake(volume);
    if (!stale)
        return;
    mirror->is_mending = true;
    mirror->flush =
        (struct request){ REQUEST_FLUSH, .done = flushed, .owner = stale, .is_internal = true };
    commit_flush(stale, &mirror->flush);
}

static void scrub(struct volume *volume)
{
    struct mirror *mirror = &volume->mirror;
    int64_t now_ns = engine_now_ns(volume->engine);

    if (walk(volume, &mirror->scrub_block, false))
        mirror->is_scrubbing = false;
    if (!mirror->is_scrubbing || now_ns - mirror->saved_ns > SAVE_EVERY_NS) {
        mirror->saved_ns = now_ns;
        rehome_save(volume);
    }
}

void resync_advance(struct volume *volume)
{
    struct mirror *mirror = &volume->mirror;

    if (!volume->twin && !mirror->is_scrubbing && ring_is_empty(&mirror->ios))
        return;
    mirror_advance(volume);
    if (volume->leaving || volume->engine->stopping || volume->engine->setup.read_only ||
        mirror->is_mending || engine_now_ns(volume->engine) < mirror->paused_until_ns)
        return;
    if (mirror_is_syncing(volume) && !mirror->is_joining &&
        !(volume->is_stale && volume->twin->is_stale)) {
        if (walk(volume, &mirror->sync_block, !needs_reading(volume)) &&
            !mirror_has_one_sided_change(volume))
            end_sync(volume);
    } else if (mirror->is_scrubbing) {
        scrub(volume);
    }
}

void resync_replace(struct volume *copy)
{
    /* One that has missed snapshots holds its old blocks beside the new ones for a while, in a
     * guarantee that did not grow. It must not hold up the tenant. */
    if (copy->twin && (copy->is_stale || copy->is_cramped) && copy->health == VOLUME_WELL &&
        volume_is_current(copy->twin) && placement_is_overfull(copy))
        volume_degrade(copy, VOLUME_READ_ONLY,
                       "given up, as it has no room to catch up with the snapshots");
    if (copy->twin && copy->is_stale && copy->health != VOLUME_WELL &&
        volume_is_current(copy->twin) && !copy->leaving)
        replace(copy);
}
