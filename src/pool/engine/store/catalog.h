/* The catalog: the pool's layout, its volumes and the root of each one's log. Every channel holds
 * it twice, and the second copy is replaced only when the first is durable. */
#ifndef WEIR_POOL_CATALOG_H
#define WEIR_POOL_CATALOG_H

#include "pool/engine/core/state.h"

/* Saves the state as of now or later. `done` is called from an event; it gets -EIO if no channel
 * took the catalog. */
void catalog_save(struct engine *engine, engine_done *done, void *waiter);

/* For formatting and recovery. `worse_copy` gives, for each channel, the copy to replace first. */
int catalog_save_now(struct engine *engine, const int worse_copy[POOL_CHANNELS]);

/* Writes it to a new channel alone, so that no other names a channel that lacks it. No save may be
 * under way. */
int catalog_introduce(struct engine *engine, struct channel *channel);

/* The layers of a volume, or their end for the index `volume_count`. */
struct stored_layer *catalog_layers(const struct stored_catalog *stored, uint32_t index);

/* Of all volumes. It may be nonsense, until the checksum is known to be right. */
int64_t catalog_layer_count(const struct stored_catalog *stored);

uint32_t catalog_sum(const struct stored_catalog *stored);

/* Whether a pool can have this layout. */
int catalog_check_layout(const struct layout *layout, struct weir_error *err);

/* Gives the channels their addresses, one after another. */
void catalog_place_channels(struct layout *layout);

/* Another channel that has some of this one's addresses, or -1. */
int catalog_overlapping_channel(const struct layout *layout, int channel);

/* Makes an engine from the newest catalog, with its wear, and volumes whose logs are unread. */
int catalog_load(const struct engine_setup *setup, struct engine **out,
                 int worse_copy[POOL_CHANNELS], struct weir_error *err);

#endif
