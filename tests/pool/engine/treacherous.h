/* Channels that do all that a drive may: finish operations in any order and, when the power goes,
 * drop, reorder and tear the writes and erases that were not synced. */
#ifndef WEIR_TESTS_TREACHEROUS_H
#define WEIR_TESTS_TREACHEROUS_H

#include "common/memory.h"
#include "pool/medium/medium.h"
#include "sim/events.h"

/* An operation under way. */
struct flight {
    struct treacherous *medium;
    struct operation *operation;
    struct unsynced *change;
    int64_t began;
};

struct treacherous {
    struct medium medium;
    struct events *events;
    int64_t channel_blocks;
    char *visible[POOL_CHANNELS], *durable[POOL_CHANNELS];
    WEIR_ARRAY(struct unsynced *) unsynced;
    WEIR_ARRAY(struct flight *) flights;
    int64_t clock; /* counts starts and ends of operations */
    int64_t fuse;  /* the power goes at so many more writes and syncs; negative for never */
    /* Optional. A write for which it holds leaves a fuse of at most 2. */
    bool (*is_target)(const struct operation *write);
    bool off, hit_target;
    bool ignores_erases; /* as files do */
    uint64_t failing;    /* channels on which everything fails */
    char *unreadable;    /* a block, within `visible`, that fails its reads */
};

struct treacherous *treacherous_create(struct events *events, int channels, int64_t channel_blocks);
void treacherous_destroy(struct treacherous *medium);

/* Puts a blank drive in that place, where nothing may be under way. */
void treacherous_plug(struct treacherous *medium, int channel);

/* Forgets the operations under way. After a power cut, what was unsynced meets its fate; after a
 * mere kill, it stays unsynced. */
void treacherous_restart(struct treacherous *medium, bool power_cut);

#endif
