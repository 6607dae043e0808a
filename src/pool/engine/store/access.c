#include "pool/engine/store/access.h"

#include <errno.h>

#include "pool/engine/core/scheduler.h"
#include "pool/engine/store/commit.h"
#include "pool/engine/store/log.h"
#include "pool/engine/store/margin.h"
#include "pool/engine/store/space.h"

static struct layer *layer_of(const struct volume *volume, const struct request *request)
{
    return layers_find(&volume->layers, request->layer_id);
}

/* A copy that has failed may have dropped the layer since. */
static void end_change(struct volume *volume, const struct request *request)
{
    struct layer *layer = layer_of(volume, request);

    if (layer)
        layer->changing_blocks -= request->blocks;
}

static void conclude(struct volume *volume, struct request *request)
{
    struct tally *tally = &volume->tally;
    int64_t now_ns = engine_now_ns(volume->engine), latency_ns = now_ns - request->submitted_ns;

    if (request->kind == REQUEST_WRITE) {
        volume->writes_under_way--;
        end_change(volume, request);
    }
    if (--volume->requests == 0)
        volume->busy_ns += now_ns - volume->busy_since_ns;
    if (!request->error && !request->is_background) {
        bool reads = request->kind == REQUEST_READ;

        tally->requests++;
        tally->reads += reads;
        *(reads ? &tally->read_bytes : &tally->write_bytes) += request->blocks * BLOCK_BYTES;
        tally->latency_ns += latency_ns;
        tally->queue_ns += max64(request->started_ns - request->submitted_ns, 0);
        tally->violations += volume->settings.target_ns && latency_ns > volume->settings.target_ns;
        histogram_add(&volume->latencies, latency_ns);
        spread_add(&volume->spread, request->block);
    }
    request->done(request);
}

static void count_done(struct volume *volume, struct request *request, int64_t blocks, int error)
{
    if (error && !request->error)
        request->error = error;
    if ((request->blocks_done += blocks) == request->blocks)
        conclude(volume, request);
}

static void read_done(struct io_op *op)
{
    space_read_done(op->segment);
    count_done(op->lane->volume, op->operation.request, op->operation.blocks, op->error ? -EIO : 0);
}

static char *bytes_at(const struct request *request, int64_t index)
{
    return request->bytes ? request->bytes + index * BLOCK_BYTES : NULL;
}

static void read_run(struct volume *volume, struct request *request, int64_t index,
                     uint32_t address, int64_t blocks)
{
    struct segment *segment = segment_at(volume->engine, address);
    struct io_op *op = io_op_create(&volume->lanes[segment->channel], OPERATION_READ, address,
                                    blocks, bytes_at(request, index));

    op->operation.request = request;
    op->segment = segment;
    op->done = read_done;
    segment->readers++;
    scheduler_read(op);
}

static void start_read(struct volume *volume, struct request *request)
{
    const struct layer *layer = layer_of(volume, request);
    int64_t holes = 0, run = 0, most = 0;
    uint32_t first = 0;

    for (int64_t i = 0; i < request->blocks; i++) {
        uint64_t entry = request->wanted && !request->wanted[i]
                             ? ENTRY_NONE
                             : layers_get(&volume->layers, layer, request->block + i);

        if (request->sums)
            request->sums[i] = entry;
        if (run > 0 && (run == most || entry_address(entry) != first + run)) {
            read_run(volume, request, i - run, first, run);
            run = 0;
        }
        if (entry == ENTRY_NONE) {
            holes++;
        } else if (run++ == 0) {
            first = entry_address(entry);
            most = io_op_slice(volume->engine, first, request->blocks);
        }
    }
    if (run > 0)
        read_run(volume, request, request->blocks - run, first, run);
    if (holes > 0)
        count_done(volume, request, holes, 0);
}

static void write_done(struct io_op *op)
{
    struct volume *volume = op->lane->volume;
    struct request *request = op->operation.request;
    int64_t blocks = op->operation.blocks, block = request->block + op->index;
    uint32_t address = op->lane->channel->first_address + op->operation.block;

    volume->log.promised_words -= blocks + 1;
    if (op->lane->channel->error)
        volume_fail(volume, op->lane->channel);
    if (volume->health == VOLUME_WELL) {
        struct layer *layer = layer_of(volume, request);
        uint64_t *entries = log_put(volume, layer, block, blocks);
        struct releases old = { 0 };

        for (int64_t i = 0; i < blocks; i++) {
            entries[i] = entry_of(address + i, request->sums ? request->sums[op->index + i] : 0);
            space_release_entry(volume->engine, &old, layer_swap(layer, block + i, entries[i]));
        }
        space_release_entry(volume->engine, &old, ENTRY_NONE);
    } else {
        space_release(volume->engine, op->segment, blocks);
    }
    space_written(op);
    count_done(volume, request, blocks, volume->health == VOLUME_WELL ? 0 : -EIO);
}

bool access_can_write(const struct lane *lane)
{
    const struct volume *volume = lane->volume;

    return (volume->writable & lane_bit(lane)) && !lane->vacated && space_has_room(lane, HOT) &&
           (lane->streams[HOT].room > 0 || !margin_keeps_for_homecoming(lane)) &&
           log_has_room(&volume->log) && volume->health == VOLUME_WELL &&
           (!lane->guest || lane->channel->paced_until_ns <= engine_now_ns(volume->engine));
}

static void pace_expired(void *subject)
{
    struct lane *lane = subject;

    lane->volume->events--;
    scheduler_dispatch(lane->volume->engine, lane->channel);
}

static void keep_pace(struct lane *lane, int64_t blocks)
{
    struct engine *engine = lane->volume->engine;
    int64_t wait_ns = min64(blocks * lane->channel->block_pace_ns, SECOND_NS);

    lane->channel->paced_until_ns = engine_now_ns(engine) + wait_ns;
    lane->volume->events++;
    events_after(engine->events, wait_ns, pace_expired, lane);
}

struct io_op *access_next_write(struct lane *lane)
{
    struct volume *volume = lane->volume;
    struct request *request = volume->writes.first;
    int64_t index = request->blocks_placed;
    uint32_t *footer;
    struct io_op *op =
        space_append(lane, HOT, request->blocks - index, bytes_at(request, index), &footer);
    int64_t blocks = op->operation.blocks;

    for (int64_t i = 0; i < blocks; i++)
        footer[i] = request->block + index + i;
    op->operation.request = request;
    op->index = index;
    op->done = write_done;
    if ((request->blocks_placed += blocks) == request->blocks)
        queue_pop(&volume->writes);
    map_prefetch(&layers_top(&volume->layers)->map, request->block + index);
    volume->log.promised_words += blocks + 1;
    volume->tally.written_blocks[CAUSE_TENANT] += blocks;
    volume->write_placed_ns = engine_now_ns(volume->engine);
    if (lane->guest && lane->channel->block_pace_ns)
        keep_pace(lane, blocks);
    space_appended(lane, HOT);
    return op;
}

/* Drops the blocks from every layer. That takes one record, however many hold data. */
static void trim_range(struct volume *volume, int64_t block, int64_t end)
{
    int64_t first = end, last = block - 1;
    struct releases old = { 0 };

    WEIR_EACH (layer, &volume->layers)
        MAP_EACH (trimmed, &layer->map, block, end) {
            space_release_entry(volume->engine, &old, layer_swap(layer, trimmed, ENTRY_NONE));
            layer->logged_serial = volume->log.tail.serial + 1;
            first = min64(first, trimmed);
            last = max64(last, trimmed);
        }
    space_release_entry(volume->engine, &old, ENTRY_NONE);
    if (first < end && last >= block)
        log_trim(volume, first, last + 1 - first);
}

/* No snapshot is larger than its volume. */
void access_trim_beyond_end(struct volume *volume)
{
    if (volume_is_writable(volume))
        trim_range(volume, volume_blocks(volume), layers_end(&volume->layers));
}

/* False if the log has no room for the rest yet. */
static bool trim_in_layer(struct volume *volume, struct request *request)
{
    struct layer *layer = layer_of(volume, request);
    struct view_range range = { 0, layer_view(layer) };
    int64_t block = request->block + request->blocks_placed, end = request->block + request->blocks;
    struct releases old = { 0 };

    for (; (block = layers_next(&volume->layers, range, block, end)) < end &&
           log_has_room(&volume->log);
         block++) {
        uint64_t entry =
            layers_beneath(&volume->layers, layer, block) == ENTRY_NONE ? ENTRY_NONE : ENTRY_ZERO;

        if (map_get(&layer->map, block) != entry)
            space_release_entry(
                volume->engine, &old,
                layer_swap(layer, block, *log_put(volume, layer, block, 1) = entry));
    }
    space_release_entry(volume->engine, &old, ENTRY_NONE);
    request->blocks_placed = block - request->block;
    return block == end;
}

static void run_trims(struct volume *volume)
{
    while (volume->trims.first && (volume->health != VOLUME_WELL || log_has_room(&volume->log))) {
        struct request *request = volume->trims.first;

        if (volume->health != VOLUME_WELL)
            request->error = -EROFS;
        else if (volume->layers.count == 1)
            trim_range(volume, request->block + request->blocks_placed,
                       request->block + request->blocks);
        else if (!trim_in_layer(volume, request))
            return;
        queue_pop(&volume->trims);
        end_change(volume, request);
        request->done(request);
    }
}

static void fail_writes(struct volume *volume, int error)
{
    request_queue failed = volume->writes;

    volume->writes = (request_queue){ 0 };
    for (struct request *request; (request = queue_pop(&failed));)
        count_done(volume, request, request->blocks - request->blocks_placed, error);
}

static bool guests_are_leaving(const struct volume *volume)
{
    EACH_LANE (lane, volume)
        WEIR_EACH (other, &lane->channel->lanes)
            if (!lane->guest && (*other)->guest && (*other)->collector && (*other)->volume->ops > 0)
                return true;
    return false;
}

void access_advance(struct volume *volume)
{
    const struct engine *engine = volume->engine;

    run_trims(volume);
    scheduler_place_writes(volume);
    if (!volume->writes.first)
        return;
    /* While the engine stops, no collector makes room for a rebuild. */
    if (volume->health != VOLUME_WELL ||
        (engine->stopping && volume->ops == 0 && volume->writes.first->is_background)) {
        fail_writes(volume, -EROFS);
    } else if (volume->ops == 0 &&
               engine_now_ns(engine) - volume->write_placed_ns > 2 * engine->setup.reclaim_ns &&
               !guests_are_leaving(volume)) {
        volume_remark(volume, "writes fail: its room is held by data that cannot be moved, of a "
                              "borrower that is not well or in unreadable segments");
        fail_writes(volume, -ENOSPC);
    }
}

static void admit(struct volume *volume, struct request *request)
{
    int64_t now_ns = engine_now_ns(volume->engine);

    if (volume->requests++ == 0)
        volume->busy_since_ns = now_ns;
    if (request->kind == REQUEST_READ) {
        start_read(volume, request);
        return;
    }

    bool first = !volume->writes.first;

    volume->writes_under_way++;
    volume->no_payload = !request->bytes;
    queue_push(&volume->writes, request);
    if (first) {
        volume->write_placed_ns = now_ns;
        scheduler_place_writes(volume);
    }
    if (volume->health != VOLUME_WELL)
        volume_wake(volume);
}

static int refusal(const struct volume *volume, const struct request *request)
{
    if (volume->health == VOLUME_LOST)
        return -EIO;
    if (request->kind == REQUEST_FLUSH)
        return 0;
    if (request->block < 0 || request->blocks < 0 ||
        request->blocks > volume_blocks(volume) - request->block)
        return -EINVAL;
    if (!layers_of_view(&volume->layers, request->view))
        return -EINVAL;
    if (request->kind == REQUEST_READ)
        return 0;
    return volume_is_writable(volume) && (request->view == VIEW_CURRENT || request->is_internal)
               ? 0
               : -EROFS;
}

void access_submit(struct volume *volume, struct request *request)
{
    request->error = refusal(volume, request);
    request->collecting = volume->collectors > 0;
    request->volume_id = volume->data_id;
    request->submitted_ns = engine_now_ns(volume->engine);
    request->started_ns = -1;
    request->blocks_placed = request->blocks_done = 0;
    if (request->error || (request->kind != REQUEST_FLUSH && request->blocks == 0)) {
        request->done(request);
        return;
    }
    if (request->kind == REQUEST_FLUSH) {
        commit_flush(volume, request);
        return;
    }
    /* A snapshot has the changes that came before it, in both copies, whenever they end. */
    struct layer *layer = layers_of_view(&volume->layers, request->view);

    request->layer_id = layer->id;
    layer->changing_blocks += request->kind == REQUEST_READ ? 0 : request->blocks;
    if (request->kind == REQUEST_TRIM) {
        queue_push(&volume->trims, request);
        run_trims(volume);
    } else {
        admit(volume, request);
    }
}

int64_t access_extent(const struct volume *volume, uint32_t view, int64_t block, int64_t blocks,
                      bool *holds_data)
{
    const layer_stack *layers = &volume->layers;
    const struct layer *layer = layers_of_view(layers, view);
    int64_t run =
        layers_next(layers, (struct view_range){ 0, layer_view(layer) }, block, block + blocks) -
        block;
    bool has_data = layers_get(layers, layer, block) != ENTRY_NONE;

    while (run < blocks && (layers_get(layers, layer, block + run) != ENTRY_NONE) == has_data)
        run++;
    /* Nothing is known of a lost volume, least of all that it holds zeros. */
    *holds_data = has_data || volume->health == VOLUME_LOST;
    return run;
}
