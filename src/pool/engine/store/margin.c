#include "pool/engine/store/margin.h"

#include "pool/engine/store/space.h"

int64_t margin_floor(const struct lane *lane)
{
    return lane->volume->id ? SPACE_RESERVE + 2 + lane->quota / 64 + lane->squeeze : lane->squeeze;
}

int64_t margin_ghost_segments(const struct lane *lane)
{
    const struct layout *layout = &lane->volume->engine->layout;
    int64_t tick_bytes = layout->channels[lane->channel->index].bytes_per_s / (SECOND_NS / TICK_NS);

    return 1 + divide_up(tick_bytes, (int64_t)layout->segment_blocks * BLOCK_BYTES);
}

static int64_t data_segments(const struct lane *lane)
{
    return lane->quota - lane->log_quota - SPACE_OVERHEAD - lane->squeeze;
}

int64_t margin_lendable(const struct lane *lane)
{
    /* Its own data needs some slack, or collection becomes dear. */
    int64_t needed = divide_up(lane->live_blocks * 8 / 7, lane->volume->engine->data_blocks);
    int64_t spare = max64(data_segments(lane) - needed, 0);

    if (lane->volume->id == 0)
        return lane->quota - lane->squeeze;
    return lane->vacated ? spare : spare * 7 / 8;
}

bool margin_is_overlent(const struct lane *lane)
{
    return lane->lent > margin_lendable(lane);
}

bool margin_keeps_for_homecoming(const struct lane *home)
{
    bool is_away = false;

    if (home->guest || space_free(home) > SPACE_RESERVE + home->squeeze + 1 ||
        !margin_is_overlent(home))
        return false;
    EACH_LANE (lane, home->volume)
        is_away |= lane->guest && lane->held > 0 && lane->channel->crowded && !lane->channel->error;
    return is_away;
}

int64_t margin_spare_lanes(const struct volume *volume)
{
    int64_t spare = 0, widest = 0;

    EACH_LANE (lane, volume) {
        int64_t room = lane->guest ? 0 : data_segments(lane) * volume->engine->data_blocks * 7 / 8;

        spare += room - lane->live_blocks;
        widest = max64(widest, room);
    }
    return spare > 0 && widest > 0 ? (spare - 1) / widest : 0;
}
