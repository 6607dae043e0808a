/* What the engine shows of itself. */
#include <math.h>
#include <stdio.h>

#include "pool/engine/clone.h"
#include "pool/engine/drain.h"
#include "pool/engine/lend/trade.h"
#include "pool/engine/mirror.h"
#include "pool/engine/store/margin.h"

#define SHOWN_NS (950 * MILLISECOND_NS)

/* A policy's window may hold too few requests to tell a person anything. */
static void show(struct volume *volume, const struct observation *row)
{
    struct shown *shown = &volume->shown;

    for (int bin = 0; bin < HISTOGRAM_BINS && volume->latencies.count > 0; bin++)
        shown->latencies.bins[bin] += volume->latencies.bins[bin];
    shown->latencies.count += volume->latencies.count;
    shown->ns += row->window_ns;
    volume->last.action = row->action;
    if (shown->ns < SHOWN_NS)
        return;
    volume->last = *row;
    volume->last.window_ns = shown->ns;
    volume->last.tally = tally_since(&volume->tally, &shown->tally);
    volume->last.p99_ns = histogram_quantile_ns(&shown->latencies, 0.99);
    *shown = (struct shown){ .tally = volume->tally };
}

static void end_window(struct volume *volume, struct observation *row)
{
    const struct engine *engine = volume->engine;
    int64_t now_ns = engine_now_ns(engine), live_blocks = 0;

    if (volume->requests > 0)
        volume->busy_ns += now_ns - volume->busy_since_ns;
    *row = (struct observation){
        .id = volume->id,
        .window_ns = max64(now_ns - volume->window_began_ns, 1),
        .tally = tally_since(&volume->tally, &volume->window_tally),
        .p99_ns = histogram_quantile_ns(&volume->latencies, 0.99),
        .target_ns = volume->settings.target_ns,
        .guaranteed_bytes_per_s = volume_guaranteed_bytes_per_s(volume),
        .channel_bytes_per_s = engine->bytes_per_s / max64(engine->channels_in_pool, 1),
        .pool_bytes_per_s = engine->bytes_per_s,
        .segment_bytes = (int64_t)engine->layout.segment_blocks * BLOCK_BYTES,
        .vacatable_channels = (int)max64(
            min64(margin_spare_lanes(volume), __builtin_popcountll(volume->home) - LOG_COPIES), 0),
        .home_channels = __builtin_popcountll(volume->home),
        .address_entropy = spread_entropy(&volume->spread),
        .may_lend = volume->settings.lend,
        .may_borrow = volume->settings.borrow,
        .collecting = volume->collectors > 0,
        .guarded = now_ns < volume->monitor.barred_until_ns,
        .action = volume->action,
    };
    EACH_LANE (lane, volume) {
        row->lent_channels += lane->borrower != NULL;
        row->deserted_channels += lane_is_deserted(lane);
        row->borrowed_channels += lane->lender != NULL;
        row->traded_channels += trade_holds(lane);
        live_blocks += lane->live_blocks;
    }
    row->free_share =
        (double)max64(volume_blocks(volume) - live_blocks, 0) / (double)volume_blocks(volume);
    row->busy_share = (double)volume->busy_ns / (double)row->window_ns;
    show(volume, row);
    volume->window_tally = volume->tally;
    volume->window_began_ns = volume->busy_since_ns = now_ns;
    volume->busy_ns = 0;
    if (volume->latencies.count > 0)
        memset(&volume->latencies, 0, sizeof(volume->latencies));
}

int engine_observe(struct engine *engine, struct observation rows[POOL_VOLUMES])
{
    int count = 0;

    EACH_VOLUME (volume, engine) {
        if (!volume->leaving && volume->home)
            end_window(volume, &rows[count++]);
    }
    return count;
}

/* What is amiss now goes before what last happened. */
static void choose_remark(const struct volume *volume, struct volume_status *status)
{
    bool well = volume->health == VOLUME_WELL;
    int64_t late_bytes = 0;

    EACH_LANE (lane, volume)
        late_bytes += lane->overdue ? lane->live_blocks * BLOCK_BYTES : 0;
    if (well && status->unreadable_bytes > 0)
        snprintf(status->remark, sizeof(status->remark),
                 "%s of its data is on dead channels that it borrowed; bring them back and start "
                 "again, or write that data anew",
                 weir_size_format(status->unreadable_bytes).text);
    else if (well && late_bytes > 0)
        snprintf(status->remark, sizeof(status->remark),
                 "%s of borrowed data is late in coming home", weir_size_format(late_bytes).text);
    else
        memcpy(status->remark, volume->remark, sizeof(status->remark));
}

static void describe_layers(const struct volume *volume, struct volume_status *status)
{
    int64_t written_bytes = 0;

    WEIR_EACH (layer, &volume->layers) {
        status->map_bytes += map_bytes(&layer->map);
        if (!layer_is_viewed(layer))
            status->merging_blocks += 1 + layer->entries;
        if (layer->state == LAYER_DROPPED || layer->state == LAYER_TOP)
            continue;
        written_bytes += layer->data_blocks * BLOCK_BYTES;
        status->snapshot_bytes += layer->data_blocks * BLOCK_BYTES;
        if (layer->state == LAYER_SNAPSHOT) {
            status->snapshots[status->snapshot_count++] =
                (struct snapshot_status){ layer->snapshot, layer_view(layer), written_bytes };
            written_bytes = 0;
        }
    }
}

static void describe_copy(const struct volume *volume, struct volume_status *status)
{
    *status = (struct volume_status){
        .id = volume->data_id,
        .settings = volume->settings,
        .health = volume->health,
        .parts = __builtin_popcountll(volume->home) * volume->lane_parts,
        .home = volume->home,
        .guaranteed_bytes_per_s = volume_guaranteed_bytes_per_s(volume),
        .log_blocks = (int64_t)(volume->log.tail.serial - volume->log.root.serial),
        .most_log_blocks = volume->log.most_blocks,
        .repaired_log_blocks = volume->log.repaired_blocks,
        .lifetime_erases = volume->earlier_erases + volume->tally.erases,
        .total = volume->tally,
        .last = volume->last,
    };
    EACH_LANE (lane, volume) {
        int64_t bytes = lane->live_blocks * BLOCK_BYTES;

        status->lent |= lane->borrower ? lane_bit(lane) : 0;
        status->borrowed |= lane->lender ? lane_bit(lane) : 0;
        status->reclaimed |= lane->guest && !lane->lender && lane->held ? lane_bit(lane) : 0;
        status->used_bytes += bytes;
        status->away_bytes += lane->guest ? bytes : 0;
        if (lane->guest && lane->was_home && !lane->channel->error && volume->health == VOLUME_WELL)
            status->moving_bytes += bytes;
        status->unreadable_bytes += lane->channel->error ? bytes : 0;
    }
    describe_layers(volume, status);
    /* A block that is being written anew is live twice for a moment. */
    status->used_bytes =
        min64(status->used_bytes, volume->settings.size_bytes + status->snapshot_bytes);
    choose_remark(volume, status);
}

static void add_reads(struct tally *sum, const struct tally *other)
{
    sum->requests += other->reads;
    sum->reads += other->reads;
    sum->read_bytes += other->read_bytes;
    sum->violations = max64(sum->violations, other->violations);
}

static void add_twin(const struct volume *other, struct volume_status *status)
{
    struct volume_status twin;

    describe_copy(other, &twin);
    status->sound_copies += volume_is_current(other) && twin.unreadable_bytes == 0;
    status->home |= twin.home;
    status->lent |= twin.lent;
    status->borrowed |= twin.borrowed;
    status->reclaimed |= twin.reclaimed;
    status->map_bytes += twin.map_bytes;
    status->moving_bytes += twin.moving_bytes;
    status->lifetime_erases += twin.lifetime_erases;
    status->last.p99_ns = max64(status->last.p99_ns, twin.last.p99_ns);
    add_reads(&status->total, &twin.total);
    add_reads(&status->last.tally, &twin.last.tally);
    if (volume_is_current(other) && twin.unreadable_bytes == 0)
        status->unreadable_bytes = 0;
    if (status->sound_copies == 1 && status->health == VOLUME_WELL)
        snprintf(status->remark, sizeof(status->remark), "it has one copy left; %s",
                 other->health == VOLUME_WELL ? "the other is rebuilt while the pool is served"
                                              : "the other is rebuilt once channels apart from "
                                                "this one's can hold it and any snapshots");
}

void volume_status(const struct volume *volume, struct volume_status *status)
{
    const struct volume *best = mirror_best_copy(volume);
    const struct mirror *mirror = &volume->mirror;
    double blocks = (double)volume_blocks(volume);

    describe_copy(best, status);
    status->sound_copies = volume_is_current(best) && status->unreadable_bytes == 0;
    if (volume->twin)
        add_twin(best->twin, status);
    status->rebuilt_share = mirror_is_syncing(volume) ? (double)mirror->sync_block / blocks : NAN;
    status->scrubbed_share = mirror->is_scrubbing ? (double)mirror->scrub_block / blocks : NAN;
    status->cloned_share = volume->origin.data_id ? (double)volume->origin.block / blocks : NAN;
    if (clone_is_stalled(volume))
        snprintf(status->remark, sizeof(status->remark),
                 "its origin cannot be read; bring that one's channels back, or remove the clone");
    status->mended_bytes = mirror->mended_blocks * BLOCK_BYTES;
    status->lost_bytes = mirror->lost_blocks * BLOCK_BYTES;
}

void engine_channel_status(const struct engine *engine, int index, struct channel_status *status)
{
    const struct channel *channel = &engine->channels[index];

    *status = (struct channel_status){
        .dead = channel->error != 0 && engine->layout.channels[index].state != CHANNEL_REMOVED,
        .is_empty = drain_is_empty(engine, channel),
        .error = channel->error,
        .free_parts =
            channel_is_draining(engine, channel) ? 0 : engine->placeholder->lanes[index].parts,
        .segments = channel->usable_segments,
        .free_segments = channel->free_count,
        .erases = channel->erases,
        .least_erases = channel->least_erases,
        .most_erases = channel->most_erases,
        .read_bytes = channel->read_bytes,
        .write_bytes = channel->write_bytes,
    };
    EACH_VOLUME (volume, engine)
        status->used_bytes += volume->lanes[index].live_blocks * BLOCK_BYTES;
}
