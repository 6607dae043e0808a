/* A volume's log: every change to its layers, in order, in a chain of blocks that is kept twice.
 * After a crash a batch counts wholly or not at all.
 *
 * Checkpoints are part of the same log. While one is under way, two thirds of every batch are an
 * image of the next piece of the layers. When the image is whole, the root moves to where it began.
 * So there is one kind of replay, no pause, and a log of at most two checkpoints' length. */
#ifndef WEIR_POOL_LOG_H
#define WEIR_POOL_LOG_H

#include "pool/engine/core/state.h"

struct log_budget {
    int64_t pending_words; /* writes wait when so many are not yet in a batch */
    int64_t blocks;        /* the longest that the log gets */
    int64_t segments;      /* for each copy */
};

/* For a volume that is guaranteed so many segments. */
struct log_budget log_budget(const struct engine *engine, int64_t quota);

/* Takes the first segments of a new volume's log. */
void log_begin(struct volume *volume);

/* Whether it can move to a guarantee with this budget. Lowers `most_words` to that end. */
bool log_prepare_move(struct volume *volume, struct log_budget budget);

/* After a change of guarantee: the log leaves its segments, and they are freed soon. */
void log_move(struct volume *volume);

static inline bool log_is_moving(const struct log *log)
{
    return log->pairs.count > 0 && log->pairs.at[0].first_serial < log->moved_serial;
}

static inline bool log_has_room(const struct log *log)
{
    return log->pending.count + log->promised_words < log->most_words;
}

/* Room for a PUT's entries, which the caller fills in. */
uint64_t *log_put(struct volume *volume, struct layer *layer, int64_t block, int64_t blocks);
void log_trim(struct volume *volume, int64_t block, int64_t blocks);

/* Turns the pending records into blocks, and moves the tail past them. The caller frees the batch.
 * NULL if a segment must be erased first. */
struct log_batch *log_take_batch(struct volume *volume);

/* Once the root that the catalog holds is durable. */
void log_free_before_root(struct volume *volume);

uint32_t log_block_sum(const struct volume *volume, const struct log_block *block);

#endif
