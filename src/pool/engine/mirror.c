#include "pool/engine/mirror.h"

#include <errno.h>
#include <inttypes.h>

#include "pool/engine/store/access.h"
#include "pool/engine/store/catalog.h"

enum {
    MOST_NAMED_BLOCKS = 100 /* that are lost, in the log */
};

enum {
    WANTED_BY_TENANT = 1 << 2
};

enum stage {
    STAGE_WAITING,
    STAGE_READING, /* of a mend */
    STAGE_WRITING,
    STAGE_ENDED /* a flush may yet wait for the catalog */
};

/* One allocation. A mend's has the bytes and sums of both copies after it. */
struct mirror_io {
    struct link link;
    struct volume *volume;
    struct request *tenant; /* NULL for a mend in the background */
    int64_t block, blocks;
    enum stage stage;
    bool is_mend;
    int pending, error;
    struct request parts[2];
    struct request reads[2]; /* of a mend */
    char *bytes[2];          /* their buffers */
    uint32_t view;           /* that is being mended, or 0 before the first */
    bool is_last_view;
    uint8_t *wanted; /* for each block, a bit for each copy in which that view has its own entry */
    uint8_t *needs;  /* for each block, a bit for each copy that lacks it */
    int64_t written; /* of a mend's blocks, twice: those that have been dealt with */
};

#define EACH_IO(io, volume)                                                                        \
    for (struct mirror_io * (io) = (struct mirror_io *)(volume)->mirror.ios.next;                  \
         &(io)->link != &(volume)->mirror.ios; (io) = (struct mirror_io *)(io)->link.next)

static struct volume *copy_of(struct volume *volume, int copy)
{
    return copy ? volume->twin : volume;
}

static int copy_count(const struct volume *volume)
{
    return volume->twin ? 2 : 1;
}

static int merit(const struct volume *copy)
{
    return copy->health == VOLUME_LOST   ? 0
           : copy->is_stale              ? -1
           : copy->health == VOLUME_WELL ? 2
                                         : 1;
}

const struct volume *mirror_best_copy(const struct volume *volume)
{
    return volume->twin && merit(volume->twin) > merit(volume) ? volume->twin : volume;
}

static bool has_failed_alone(const struct volume *copy)
{
    return copy->twin && copy->health != VOLUME_WELL && (!copy->is_stale || copy->is_fresh) &&
           volume_is_current(copy->twin);
}

static void stale_saved(void *waiter, int error)
{
    struct volume *volume = waiter;

    (void)error; /* the other copy has then failed too */
    volume->saves--;
    volume->mirror.is_saving = false;
    volume_wake(volume);
}

static void mark_stale(struct volume *volume, struct volume *copy)
{
    copy->is_stale = true;
    copy->is_fresh = false;
    mirror_restart_sync(volume);
    volume->mirror.is_settling = false;
    volume->mirror.is_saving = true;
    volume->saves++;
    catalog_save(volume->engine, stale_saved, volume);
}

static void part_done(struct request *part)
{
    struct mirror_io *io = part->owner;

    if (--io->pending == 0)
        mirror_advance(io->volume);
}

static void send(struct mirror_io *io, int copy, struct request *part, struct request what)
{
    *part = (struct request){ .kind = what.kind,
                              .block = what.block,
                              .blocks = what.blocks,
                              .bytes = what.bytes,
                              .sums = what.sums,
                              .done = part_done,
                              .owner = io,
                              .view = io->view,
                              .wanted = what.kind == REQUEST_READ ? io->wanted : NULL,
                              .is_internal = true,
                              .is_background = io->is_mend || io->tenant->is_background };
    io->pending++;
    access_submit(copy_of(io->volume, copy), part);
}

/* --- Writes, trims and flushes --- */

static void start_change(struct mirror_io *io)
{
    io->stage = STAGE_WRITING;
    for (int copy = 0; copy < copy_count(io->volume); copy++)
        send(io, copy, &io->parts[copy], *io->tenant);
}

/* A copy that is well but refused, for want of room, must not pass for equal. */
static void end_change(struct mirror_io *io)
{
    struct volume *volume = io->volume;
    int best = mirror_best_copy(volume) != volume;
    struct volume *other = copy_of(volume, !best);

    io->stage = STAGE_ENDED;
    io->error = io->parts[best].error;
    if (!volume->twin || other->health != VOLUME_WELL || io->parts[!best].error == io->error)
        return;
    if (other->is_stale && !other->is_fresh)
        mirror_restart_sync(volume);
    else
        mark_stale(volume, other);
}

/* --- Mending --- */

static uint8_t copies_with_entry(const struct volume *volume, struct view_range range,
                                 int64_t block)
{
    uint8_t copies = 0;

    EACH_COPY (copy, volume)
        if (layers_next(&copy->layers, range, block, block + 1) == block)
            copies |= 1 << copy->is_second;
    return copies;
}

static void mend_next_view(struct mirror_io *io)
{
    const struct layer *layer = io->volume->layers.at;
    struct view_range range = { 0 };

    /* If the last view's snapshot has gone meanwhile, its layer is part of this one. */
    for (; layer_view(layer) <= io->view || !layer_is_viewed(layer); layer++)
        if (layer_is_viewed(layer))
            range.first = layer_view(layer) + 1;
    range.last = layer_view(layer);
    io->stage = STAGE_READING;
    io->view = range.last;
    io->is_last_view = layer->state == LAYER_TOP || (io->tenant && io->tenant->view == io->view);
    io->written = io->error = 0;
    for (int64_t i = 0; i < io->blocks; i++) {
        io->needs[i] = 0;
        io->wanted[i] = copies_with_entry(io->volume, range, io->block + i) |
                        (io->tenant && io->is_last_view ? WANTED_BY_TENANT : 0);
    }
    for (int copy = 0; copy < 2; copy++) {
        struct request *read = &io->reads[copy];

        read->bytes = io->bytes[copy];
        read->done = NULL;
        if (copy < copy_count(io->volume) && copy_of(io->volume, copy)->health != VOLUME_LOST)
            send(io, copy, read, *read);
    }
}

static bool was_sent(const struct request *part)
{
    return part->done != NULL;
}

/* A read that failed may still have brought some of its blocks. */
static bool has_block(const struct mirror_io *io, int copy, int64_t index)
{
    const struct request *read = &io->reads[copy];

    return was_sent(read) && read->error != -EINVAL && request_block_is_sound(read, index);
}

static bool is_same(uint64_t a, uint64_t b)
{
    return (a == ENTRY_NONE) == (b == ENTRY_NONE) && entry_sum(a) == entry_sum(b);
}

/* Of a sound block whose checksums agree. A copy that has it only from a lower layer gets its own,
 * or it would be compared again at every start. */
static bool is_equal(const struct mirror_io *io, int best, int64_t index)
{
    bool is_inherited = io->wanted[index] >> best & 1 && !(io->wanted[index] >> !best & 1);

    return io->reads[best].sums[index] == ENTRY_NONE ||
           (!is_inherited && memcmp(io->bytes[0] + index * BLOCK_BYTES,
                                    io->bytes[1] + index * BLOCK_BYTES, BLOCK_BYTES) == 0);
}

/* Gathers the truth in the best copy's buffers. */
static void judge_block(struct mirror_io *io, int best, int64_t index)
{
    struct volume *volume = io->volume, *other = copy_of(volume, !best);
    struct request *truth = &io->reads[best], *second = &io->reads[!best];
    bool agree = was_sent(second) && is_same(truth->sums[index], second->sums[index]);

    if (has_block(io, best, index)) {
        bool is_corrupt = agree && !has_block(io, !best, index);

        if (!agree || is_corrupt || !is_equal(io, best, index))
            io->needs[index] = (uint8_t)(1 << !best);
        volume->mirror.mended_blocks += is_corrupt && other->health == VOLUME_WELL;
    } else if (has_block(io, !best, index) && was_sent(truth) && (agree || !other->is_stale)) {
        memcpy(truth->bytes + index * BLOCK_BYTES, second->bytes + index * BLOCK_BYTES,
               BLOCK_BYTES);
        truth->sums[index] = second->sums[index];
        io->needs[index] = (uint8_t)(1 << best);
        volume->mirror.mended_blocks += copy_of(volume, best)->health == VOLUME_WELL;
    } else {
        /* The other copy gets the bad block too, or it would pass its own for the truth. */
        if (was_sent(truth) && !agree)
            io->needs[index] = (uint8_t)(1 << !best);
        io->error = -EIO;
        if (!io->tenant && volume->mirror.lost_blocks++ < MOST_NAMED_BLOCKS)
            volume_notice(volume, "no copy of the block at byte %" PRId64 " is sound%s%s",
                          (io->block + index) * BLOCK_BYTES,
                          io->is_last_view ? "" : ", as of snapshot ",
                          layers_of_view(&volume->layers, io->view)->snapshot.name);
    }
}

static void judge(struct mirror_io *io)
{
    int best = mirror_best_copy(io->volume) != io->volume;
    const struct request *truth = &io->reads[best];

    io->stage = STAGE_WRITING;
    for (int64_t i = 0; i < io->blocks && !copy_of(io->volume, best)->is_stale; i++)
        if (io->wanted[i])
            judge_block(io, best, i);
    if (copy_of(io->volume, best)->is_stale)
        io->error = -EIO;
    /* A clone takes the blocks that are sound. */
    if (io->tenant && io->is_last_view && was_sent(truth)) {
        memcpy(io->tenant->bytes, truth->bytes, io->blocks * BLOCK_BYTES);
        memcpy(io->tenant->sums, truth->sums, io->blocks * sizeof(*truth->sums));
    }
    for (int64_t i = 0; i < io->blocks; i++)
        io->reads[!best].sums[i] = truth->sums[i];
    io->reads[!best].bytes = truth->bytes;
}

/* Sends the next run of blocks that a copy lacks. False if none is left. */
static bool write_next(struct mirror_io *io)
{
    for (; io->written < 2 * io->blocks; io->written++) {
        int copy = io->written >= io->blocks;
        int64_t first = io->written % io->blocks, end = first;
        const struct request *truth = &io->reads[copy];
        struct volume *target = copy_of(io->volume, copy);

        if (!(io->needs[first] >> copy & 1) || copy >= copy_count(io->volume) ||
            !volume_is_writable(target))
            continue;
        bool is_hole = truth->sums[first] == ENTRY_NONE;

        while (end < io->blocks && io->needs[end] >> copy & 1 &&
               (truth->sums[end] == ENTRY_NONE) == is_hole)
            end++;
        io->written += end - first;
        send(io, copy, &io->parts[0],
             (struct request){ is_hole ? REQUEST_TRIM : REQUEST_WRITE, io->block + first,
                               end - first, truth->bytes + first * BLOCK_BYTES,
                               .sums = truth->sums + first });
        return true;
    }
    return false;
}

static void go_on_mending(struct mirror_io *io)
{
    if (io->parts[0].error)
        mirror_restart_sync(io->volume);
    io->parts[0].error = 0;
    if (io->stage == STAGE_READING)
        judge(io);
    else if (write_next(io))
        return;
    else if (io->is_last_view)
        io->stage = STAGE_ENDED;
    else
        mend_next_view(io);
}

/* --- Taking turns --- */

static bool is_flush(const struct mirror_io *io)
{
    return io->tenant && io->tenant->kind == REQUEST_FLUSH;
}

static bool may_start(const struct mirror_io *io)
{
    const struct volume *volume = io->volume;

    if (io->tenant && engine_now_ns(volume->engine) < volume->mirror.paused_until_ns)
        return false;
    if (is_flush(io))
        return !mirror_is_settling(volume);
    /* Writes from before the second copy was added took no turn. */
    if (volume->mirror.is_joining)
        return false;
    EACH_IO (older, volume) {
        if (older == io)
            break;
        if (older->block < io->block + io->blocks && io->block < older->block + older->blocks)
            return false;
    }
    return true;
}

static void conclude(struct mirror_io *io)
{
    struct request *tenant = io->tenant;
    int error = io->error;

    if (!tenant) {
        io->volume->mirror.is_mending = false;
        volume_wake(io->volume);
    }
    ring_leave(&io->link);
    free(io);
    if (tenant) {
        tenant->error = error;
        tenant->done(tenant);
    }
}

static bool step(struct mirror_io *io)
{
    if (io->pending > 0 || (io->stage == STAGE_WAITING && !may_start(io)) ||
        (io->stage == STAGE_ENDED && is_flush(io) && io->volume->mirror.is_saving))
        return false;
    if (io->stage == STAGE_ENDED)
        conclude(io);
    else if (io->stage == STAGE_WAITING)
        (io->is_mend ? mend_next_view : start_change)(io);
    else
        (io->is_mend ? go_on_mending : end_change)(io);
    return true;
}

static bool step_first(struct volume *volume)
{
    volume->mirror.is_joining &= volume->writes_under_way > 0 || volume->trims.first;
    for (int copy = 0; copy < 2 && volume->twin && !volume->engine->setup.read_only; copy++)
        if (has_failed_alone(copy_of(volume, copy)))
            mark_stale(volume, copy_of(volume, copy));
    EACH_IO (io, volume)
        if (step(io)) /* NOLINT(clang-analyzer-unix.Malloc): what is freed has left the ring */
            return true;
    return false;
}

void mirror_advance(struct volume *volume)
{
    if (volume->mirror.is_advancing)
        return;
    volume->mirror.is_advancing = true;
    while (step_first(volume))
        continue;
    volume->mirror.is_advancing = false;
}

static void enter(struct mirror_io *io)
{
    ring_reset(&io->link);
    ring_move(&io->link, &io->volume->mirror.ios);
    mirror_advance(io->volume);
}

static struct mirror_io *create_mend(struct volume *volume, struct request *tenant, int64_t block,
                                     int64_t blocks)
{
    int64_t front =
        divide_up((int64_t)sizeof(struct mirror_io) + blocks * (2 * (int64_t)sizeof(uint64_t) + 2),
                  BLOCK_BYTES);
    struct mirror_io *io = format_new_blocks(front + 2 * blocks);
    uint64_t *sums = (uint64_t *)(io + 1);

    *io = (struct mirror_io){ .volume = volume,
                              .tenant = tenant,
                              .block = block,
                              .blocks = blocks,
                              .is_mend = true,
                              .needs = (uint8_t *)(sums + 2 * blocks),
                              .wanted = (uint8_t *)(sums + 2 * blocks) + blocks };
    for (int copy = 0; copy < 2; copy++) {
        io->bytes[copy] = (char *)io + (front + copy * blocks) * BLOCK_BYTES;
        io->reads[copy] =
            (struct request){ REQUEST_READ, block, blocks, .sums = sums + copy * blocks };
    }
    return io;
}

void mirror_mend(struct volume *volume, int64_t block, int64_t blocks)
{
    volume->mirror.is_mending = true;
    enter(create_mend(volume, NULL, block, blocks));
}

static struct volume *copy_to_read(struct volume *volume)
{
    struct volume *twin = volume->twin;
    bool may_choose = volume_is_current(volume) && volume_is_current(twin) &&
                      !volume->mirror.is_settling &&
                      engine_now_ns(volume->engine) >= volume->mirror.paused_until_ns;

    return (may_choose ? twin->requests < volume->requests : mirror_best_copy(volume) == twin)
               ? twin
               : volume;
}

void mirror_submit(struct volume *volume, struct request *request)
{
    if (!volume->twin && ring_is_empty(&volume->mirror.ios)) {
        access_submit(volume, request);
        return;
    }
    bool is_within = request->block >= 0 && request->blocks > 0 &&
                     request->blocks <= volume_blocks(volume) - request->block;

    /* A pool is opened for reading in order to check it. */
    bool mends = request->mends || volume->engine->setup.read_only;

    request->volume_id = volume->data_id;
    if (mirror_best_copy(volume)->is_stale) {
        request->error = -EIO;
        request->done(request);
    } else if (request->kind == REQUEST_READ && mends && is_within) {
        enter(create_mend(volume, request, request->block, request->blocks));
    } else if (request->kind == REQUEST_READ ||
               (request->kind != REQUEST_FLUSH && (!is_within || request->view != VIEW_CURRENT))) {
        access_submit(volume->twin ? copy_to_read(volume) : volume, request);
    } else {
        struct mirror_io *io = weir_new(struct mirror_io, 1);

        *io = (struct mirror_io){ .volume = volume,
                                  .tenant = request,
                                  .block = request->block,
                                  .blocks = request->kind == REQUEST_FLUSH ? 0 : request->blocks };
        enter(io);
    }
}

bool mirror_is_mending(const struct volume *volume, const struct layer *layer)
{
    EACH_IO (io, volume)
        if (io->view == layer_view(layer))
            return true;
    return false;
}

bool mirror_has_one_sided_change(const struct volume *volume)
{
    EACH_IO (io, volume)
        if (!io->is_mend && io->stage == STAGE_WRITING &&
            (io->parts[0].error || io->parts[1].error))
            return true;
    return false;
}

bool mirror_is_idle(const struct volume *volume)
{
    EACH_IO (io, volume)
        if (io->stage != STAGE_WAITING || !io->tenant)
            return false;
    return true;
}

void mirror_begin(struct volume *volume)
{
    volume->mirror.is_joining = true;
    mirror_restart_sync(volume);
}

void mirror_recover(struct volume *volume)
{
    if (!volume->twin)
        return;
    volume->is_stale |= has_failed_alone(volume);
    volume->is_fresh &= volume->health == VOLUME_WELL;
    mirror_restart_sync(volume);
    volume_front(volume)->mirror.is_settling =
        volume_is_current(volume) && volume_is_current(volume->twin);
}

int64_t volume_extent(const struct volume *volume, uint32_t view, int64_t block, int64_t blocks,
                      bool *holds_data)
{
    int64_t run = access_extent(mirror_best_copy(volume), view, block, blocks, holds_data);

    *holds_data |= mirror_best_copy(volume)->is_stale;
    return run;
}
