#include "pool/engine/clone.h"

#include <errno.h>
#include <inttypes.h>

#include "common/fail.h"
#include "pool/engine/mirror.h"
#include "pool/engine/rehome.h"

enum {
    SCAN_BLOCKS = 1 << 14,  /* of the maps, in one event */
    SEARCH_BLOCKS = 1 << 20 /* likewise, where they are empty */
};

/* One allocation, with the bytes after it. */
struct clone_io {
    struct volume *volume, *origin;
    struct request read, writes[MOST_STEP_BLOCKS / 2];
    uint64_t sums[MOST_STEP_BLOCKS];
    int pending;
    bool has_failed;
};

const struct volume *clone_reading(const struct volume *origin, struct view_range range)
{
    EACH_VOLUME (volume, origin->engine)
        if (volume->origin.data_id == origin->data_id && volume->origin.view >= range.first &&
            volume->origin.view <= range.last)
            return volume;
    return NULL;
}

/* NULL while some of it is on a drive that may come back. */
static struct volume *readable_origin(const struct engine *engine, const struct origin *wanted)
{
    EACH_VOLUME (origin, engine) {
        const struct volume *best = mirror_best_copy(origin);

        if (origin->data_id == wanted->data_id && !origin->is_second &&
            layers_of_view(&origin->layers, wanted->view) && best->health != VOLUME_LOST &&
            !best->is_stale &&
            (volume_is_wholly_readable(best) || (best->twin && volume_is_current(best->twin) &&
                                                 volume_is_wholly_readable(best->twin))))
            return origin;
    }
    return NULL;
}

bool clone_is_stalled(const struct volume *volume)
{
    return volume->origin.data_id && !readable_origin(volume->engine, &volume->origin);
}

static void rest(void *subject)
{
    struct volume *volume = subject;

    volume->events--;
    volume->origin.is_busy = false;
    volume_wake(volume);
}

static void part_done(struct clone_io *io)
{
    struct volume *volume = io->volume;

    if (--io->pending > 0)
        return;
    if (!io->has_failed) {
        volume->origin.block = io->read.block + io->read.blocks;
        volume->origin.has_failed = false;
    }
    events_after(volume->engine->events, io->has_failed ? TICK_NS : 0, rest, volume);
    free(io);
    volume->origin.io = NULL;
}

static void written(struct request *write)
{
    struct clone_io *io = write->owner;

    io->has_failed |= write->error != 0;
    part_done(io);
}

/* A block that is lost in the origin gets a wrong checksum, so that it is lost here too. */
static void write_run(struct clone_io *io, struct request *write, int64_t first, int64_t end)
{
    struct volume *volume = io->volume;
    bool is_lost[MOST_STEP_BLOCKS];

    for (int64_t i = first; i < end; i++)
        if ((is_lost[i] = !request_block_is_sound(&io->read, i)))
            memset(io->read.bytes + i * BLOCK_BYTES, 0, BLOCK_BYTES);
    *write = (struct request){ REQUEST_WRITE,
                               io->read.block + first,
                               end - first,
                               io->read.bytes + first * BLOCK_BYTES,
                               io->sums + first,
                               written,
                               io,
                               .is_internal = true,
                               .is_background = true };
    request_seal(write, volume->data_id);
    for (int64_t i = first; i < end; i++) {
        io->sums[i] ^= is_lost[i];
        volume->mirror.lost_blocks += is_lost[i];
    }
    io->pending++;
    mirror_submit(volume, write);
}

static bool is_all_sound(const struct request *read)
{
    for (int64_t i = 0; i < read->blocks; i++)
        if (!request_block_is_sound(read, i))
            return false;
    return true;
}

static void read_done(struct request *read)
{
    struct clone_io *io = read->owner;
    struct request *write = io->writes;

    io->has_failed =
        io->volume->engine->stopping || !readable_origin(io->volume->engine, &io->volume->origin);
    if (!io->has_failed && !read->mends && !is_all_sound(read)) {
        read->mends = true;
        mirror_submit(io->origin, read);
        return;
    }
    /* A failed read does not show whether its drive has died. Saving the catalog does. */
    if (!io->has_failed && read->error && !io->volume->origin.has_failed) {
        io->has_failed = io->volume->origin.has_failed = true;
        rehome_save(io->volume);
    }
    for (int64_t first = 0, end; first < read->blocks && !io->has_failed; first = end + 1) {
        for (end = first; end < read->blocks && io->sums[end] != ENTRY_NONE;)
            end++;
        if (end > first)
            write_run(io, write++, first, end);
    }
    part_done(io);
}

static void copy_window(struct volume *volume, struct volume *origin, int64_t blocks)
{
    int64_t front = divide_up(sizeof(struct clone_io), BLOCK_BYTES);
    struct clone_io *io = volume->origin.io = format_new_blocks(front + blocks);

    io->volume = volume;
    io->origin = origin;
    io->pending = 1;
    io->read = (struct request){ REQUEST_READ,
                                 volume->origin.block,
                                 blocks,
                                 (char *)io + front * BLOCK_BYTES,
                                 io->sums,
                                 read_done,
                                 io,
                                 .view = volume->origin.view,
                                 .is_internal = true,
                                 .is_background = true };
    mirror_submit(origin, &io->read);
}

static void flushed(struct request *flush)
{
    struct volume *volume = flush->owner;

    if (!flush->error && !volume->leaving) {
        volume->origin.data_id = 0;
        rehome_save_copies(volume, NULL, NULL);
        if (volume->mirror.lost_blocks > 0)
            volume_remark(volume, "%" PRId64 " of its blocks were lost in its origin",
                          volume->mirror.lost_blocks);
    }
    events_after(volume->engine->events, 0, rest, volume);
}

/* Moves the cursor to a block that is yet to be copied. False if none comes before `stop`. */
static bool seek(struct volume *volume, const struct volume *origin, int64_t stop)
{
    const layer_stack *from = &mirror_best_copy(origin)->layers;
    const layer_stack *to = &mirror_best_copy(volume)->layers;
    const struct layer *layer = layers_of_view(from, volume->origin.view);

    for (int64_t *block = &volume->origin.block; *block < stop; ++*block)
        if (layers_get(from, layer, *block) != ENTRY_NONE &&
            layers_get(to, layers_top(to), *block) == ENTRY_NONE)
            return true;
    return false;
}

void clone_advance(struct volume *volume)
{
    struct engine *engine = volume->engine;
    const struct volume *best = mirror_best_copy(volume);
    struct volume *origin;

    if (!volume->origin.data_id || volume->origin.is_busy || volume->saves > 0 ||
        engine->stopping || !volume_is_writable(best) || best->is_stale ||
        mirror_is_settling(volume) || !(origin = readable_origin(engine, &volume->origin)))
        return;
    int64_t step = volume_step_blocks(volume, volume->home | volume_twin_channels(volume) |
                                                  origin->home | volume_twin_channels(origin));

    if (step == 0)
        return;
    int64_t end = divide_up(volume_view_bytes(origin, volume->origin.view), BLOCK_BYTES);
    int64_t horizon = min64(volume->origin.block + SEARCH_BLOCKS, end);

    volume->origin.is_busy = true;
    volume->events++;
    volume->origin.block =
        layers_next(&mirror_best_copy(origin)->layers,
                    (struct view_range){ 0, volume->origin.view }, volume->origin.block, horizon);
    if (volume->origin.block == end) {
        volume->flush = (struct request){ REQUEST_FLUSH, .done = flushed, .owner = volume };
        mirror_submit(volume, &volume->flush);
    } else if (seek(volume, origin, min64(volume->origin.block + SCAN_BLOCKS, end))) {
        copy_window(volume, origin, min64(step, end - volume->origin.block));
    } else {
        events_after(engine->events, MILLISECOND_NS, rest, volume);
    }
}

int engine_clone(struct volume *origin, uint32_t view, const struct volume_settings *settings,
                 engine_done *done, void *waiter, struct weir_error *err)
{
    const struct origin wanted = { .data_id = origin->data_id, .view = view };
    int64_t size_bytes = volume_view_bytes(origin, view);
    int rc;

    if (settings->size_bytes < size_bytes)
        return weir_fail(err, -EINVAL, "a clone is at least as large as its snapshot, which has %s",
                         weir_size_format(size_bytes).text);
    if (!readable_origin(origin->engine, &wanted))
        return weir_fail(err, -EIO, "volume %s has data on a dead channel, so it cannot be cloned",
                         origin->settings.name);
    /* The catalog is saved in a later event. */
    if ((rc = engine_add(origin->engine, settings, done, waiter, err)) == 0)
        engine_find(origin->engine, settings->name)->origin = wanted;
    return rc;
}
