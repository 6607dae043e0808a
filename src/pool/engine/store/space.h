/* Segments: who may take one, how they fill and empty, and when they are erased.
 *
 * Every segment in use counts against one quota, and a channel's quotas add up to its segments, so
 * the pool is never overcommitted. A segment is erased only after the log that says it is empty is
 * durable. */
#ifndef WEIR_POOL_SPACE_H
#define WEIR_POOL_SPACE_H

#include "pool/engine/core/state.h"

enum {
    /* Of each home lane's segments, those that only its collector may take. One is enough to make
     * progress; the other is for after a crash. */
    SPACE_RESERVE = 2,
    /* With the open ones, and the one that is being collected. */
    SPACE_OVERHEAD = SPACE_RESERVE + TEMPERATURES + 1
};

/* The segments that a home lane may still take for data, or lend. */
static inline int64_t space_free(const struct lane *lane)
{
    return lane->quota - lane->log_quota - (lane->held - lane->log_held) - lane->lent;
}

static inline bool space_is_ample(const struct lane *lane)
{
    return lane->channel->free_count > 0 &&
           (lane->guest ? lane->credit > 0 : space_free(lane) > SPACE_RESERVE + lane->squeeze);
}

/* Whether anyone but the lane's own collector may append there. */
static inline bool space_has_room(const struct lane *lane, enum temperature temperature)
{
    return (temperature == HOT && lane->streams[HOT].room > 0) || space_is_ample(lane);
}

/* A write of at most `blocks` to the stream, which has room or may take a segment. Its blocks count
 * as live. The caller names them in `*footer`, calls space_appended, and starts it; and when it is
 * done, calls space_written. */
struct io_op *space_append(struct lane *lane, enum temperature temperature, int64_t blocks,
                           char *bytes, uint32_t **footer);
void space_appended(struct lane *lane, enum temperature temperature);
void space_written(struct io_op *op);

/* Fills no more of its segment. */
void space_close(struct lane *lane, enum temperature temperature);

/* Blocks are no longer live. */
void space_release(struct engine *engine, struct segment *segment, int64_t blocks);

/* Releases the blocks of a series of map entries, a segment at a time. Start from { 0 }, and end
 * with ENTRY_NONE. */
struct releases {
    struct segment *segment;
    int64_t blocks;
};

static inline void space_release_entry(struct engine *engine, struct releases *run, uint64_t entry)
{
    struct segment *segment =
        entry_has_data(entry) ? segment_at(engine, entry_address(entry)) : NULL;

    if (segment != run->segment) {
        if (run->segment)
            space_release(engine, run->segment, run->blocks);
        *run = (struct releases){ segment, 0 };
    }
    run->blocks++;
}

void space_read_done(struct segment *segment);

/* The channel must have a free one. */
struct segment *space_take_for_log(struct lane *lane);

/* It takes the room of data from now on. */
void space_leave_log_quota(struct segment *segment);

/* Erases and frees it, once it has no readers. */
void space_doom(struct segment *segment);

/* For recovery: a free segment turns out to be the lane's. */
void space_claim(struct lane *lane, struct segment *segment, enum segment_state state);

/* Files it among the sealed, or among the retired if it is empty. */
void space_seal(struct segment *segment);

/* Works out afresh whose quota each segment counts against. No loan may stand. */
void space_recount(struct engine *engine);

#endif
