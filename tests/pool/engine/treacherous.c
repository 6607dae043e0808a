#include "pool/engine/treacherous.h"

#include <errno.h>

#include "unit.h"

enum {
    SECTOR_BYTES = 512
};

struct unsynced {
    int channel;
    int64_t offset, size;
    int64_t ended; /* on the medium's clock; 0 while under way */
    bool erases;
    char bytes[];
};

static void land(char *channel, const struct unsynced *change, int64_t from, int64_t size)
{
    if (change->erases)
        memset(channel + change->offset + from, 0, size);
    else
        memcpy(channel + change->offset + from, change->bytes + from, size);
}

static struct flight begin(struct treacherous *medium, const struct operation *operation)
{
    struct flight flight = { medium, NULL, NULL, ++medium->clock };
    int64_t size = operation->blocks * BLOCK_BYTES;
    bool writes = operation->kind == OPERATION_WRITE;

    assert_true(operation->block >= 0);
    assert_true(operation->block + operation->blocks <= medium->channel_blocks);
    assert_true((uintptr_t)operation->bytes % BLOCK_BYTES == 0);
    if (medium->off || medium->failing >> operation->channel & 1)
        return flight;
    if (writes || (operation->kind == OPERATION_ERASE && !medium->ignores_erases)) {
        flight.change = weir_need(malloc(sizeof(struct unsynced) + (writes ? size : 0)));
        *flight.change = (struct unsynced){ operation->channel, operation->block * BLOCK_BYTES,
                                            size, 0, !writes };
        if (writes)
            memcpy(flight.change->bytes, operation->bytes, size);
        *weir_push(&medium->unsynced) = flight.change;
    }
    if (writes && medium->fuse > 2 && medium->is_target && medium->is_target(operation)) {
        medium->fuse = dice(0, 2);
        medium->hit_target = true;
    }
    medium->off = operation->kind != OPERATION_READ && medium->fuse-- == 0;
    return flight;
}

static void sync_before(struct treacherous *medium, int channel, int64_t began)
{
    int64_t kept = 0;

    WEIR_EACH (at, &medium->unsynced) {
        struct unsynced *change = *at;

        if (change->channel == channel && change->ended && change->ended < began) {
            land(medium->durable[channel], change, 0, change->size);
            free(change);
        } else {
            medium->unsynced.at[kept++] = change;
        }
    }
    medium->unsynced.count = kept;
}

static int end(const struct flight *flight, const struct operation *operation)
{
    struct treacherous *medium = flight->medium;
    char *channel = medium->visible[operation->channel];
    char *at = channel + operation->block * BLOCK_BYTES;
    int64_t size = operation->blocks * BLOCK_BYTES;

    if (medium->off || medium->failing >> operation->channel & 1)
        return -EIO;
    if (operation->kind == OPERATION_READ) {
        if (medium->unreadable && medium->unreadable >= at && medium->unreadable < at + size)
            return -EIO;
        memcpy(operation->bytes, at, size);
    } else if (operation->kind == OPERATION_SYNC) {
        sync_before(medium, operation->channel, flight->began);
    } else if (flight->change) {
        land(channel, flight->change, 0, size);
        flight->change->ended = ++medium->clock;
    }
    return 0;
}

static int perform(struct medium *medium, const struct operation *operation)
{
    struct flight flight = begin((struct treacherous *)medium, operation);

    return end(&flight, operation);
}

static void arrive(void *subject)
{
    struct flight flight = *(struct flight *)subject;
    struct treacherous *medium = flight.medium;
    int64_t at = 0;

    while (medium->flights.at[at] != subject)
        at++;
    medium->flights.at[at] = medium->flights.at[--medium->flights.count];
    free(subject);
    flight.operation->finish(flight.operation, end(&flight, flight.operation));
}

static void start(struct medium *base, struct operation *operation)
{
    struct treacherous *medium = (struct treacherous *)base;
    struct flight *flight = *weir_push(&medium->flights) = weir_new(struct flight, 1);

    *flight = begin(medium, operation);
    flight->operation = operation;
    events_after(medium->events, dice(0, 20) ? dice(1, 2000000) : dice(1, 60000000), arrive,
                 flight);
}

void treacherous_plug(struct treacherous *medium, int channel)
{
    /* Nor may a write that failed on the old drive land on the new one. */
    WEIR_EACH (at, &medium->unsynced)
        if ((*at)->channel == channel)
            (*at)->ended = medium->clock;
    sync_before(medium, channel, INT64_MAX);
    free(medium->visible[channel]);
    free(medium->durable[channel]);
    medium->visible[channel] = weir_new(char, medium->channel_blocks *BLOCK_BYTES);
    medium->durable[channel] = weir_new(char, medium->channel_blocks *BLOCK_BYTES);
    medium->failing &= ~(UINT64_C(1) << channel);
}

struct treacherous *treacherous_create(struct events *events, int channels, int64_t channel_blocks)
{
    struct treacherous *medium = weir_new(struct treacherous, 1);

    *medium = (struct treacherous){
        .medium = { perform, start }, .events = events, .channel_blocks = channel_blocks, .fuse = -1
    };
    for (int i = 0; i < channels; i++)
        treacherous_plug(medium, i);
    return medium;
}

static void meet_fate(struct treacherous *medium, const struct unsynced *change, int luck)
{
    char *channel = medium->durable[change->channel];
    int64_t pieces[] = { change->size, BLOCK_BYTES, SECTOR_BYTES }, piece = pieces[dice(0, 2)];

    for (int64_t at = 0; at < change->size; at += piece) {
        if (dice(0, 9) < luck)
            land(channel, change, at, piece);
    }
}

static void cut_power(struct treacherous *medium)
{
    int luck = (int)dice(0, 10);

    for (int64_t left = medium->unsynced.count; left > 0; left--) {
        struct unsynced **pick = &medium->unsynced.at[dice(0, left - 1)], *change = *pick;

        meet_fate(medium, change, luck);
        *pick = medium->unsynced.at[left - 1];
        medium->unsynced.at[left - 1] = change;
    }
    WEIR_EACH (at, &medium->unsynced) {
        struct unsynced *change = *at;

        memcpy(medium->visible[change->channel] + change->offset,
               medium->durable[change->channel] + change->offset, change->size);
        free(change);
    }
    medium->unsynced.count = 0;
}

void treacherous_restart(struct treacherous *medium, bool power_cut)
{
    WEIR_EACH (flight, &medium->flights)
        free(*flight);
    medium->flights.count = 0;
    medium->off = false;
    medium->fuse = -1;
    if (power_cut)
        cut_power(medium);
    /* The kernel finishes what a killed process had begun. */
    WEIR_EACH (at, &medium->unsynced) {
        if (!(*at)->ended)
            land(medium->visible[(*at)->channel], *at, 0, (*at)->size);
        (*at)->ended = ++medium->clock;
    }
}

void treacherous_destroy(struct treacherous *medium)
{
    treacherous_restart(medium, true);
    for (int i = 0; i < POOL_CHANNELS; i++) {
        free(medium->visible[i]);
        free(medium->durable[i]);
    }
    free(medium->unsynced.at);
    free(medium->flights.at);
    free(medium);
}
