/* Counts of erases. A channel may have millions of segments, so they are seldom all looked at. */
#ifndef WEIR_POOL_WEAR_H
#define WEIR_POOL_WEAR_H

#include "pool/engine/core/state.h"

/* Works out the channel's least and most erases from those of its segments. */
void wear_survey(struct channel *channel);

/* The lane's segment was erased. */
void wear_count(struct lane *lane, struct segment *segment);

/* Data that never changes keeps its segment young, until it is moved. NULL if the lane has no such
 * segment, or it is not yet time to look again. */
struct segment *wear_find_lagging(struct lane *lane);

/* Whether enough has changed to write the channel's table. */
bool wear_is_worth_saving(const struct engine *engine, const struct channel *channel);

#endif
