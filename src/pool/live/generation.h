/* POOL.generation: the catalog that a pool with two copies had when it last lost a drive. Channels
 * that are all older than that would serve stale copies. */
#ifndef WEIR_POOL_LIVE_GENERATION_H
#define WEIR_POOL_LIVE_GENERATION_H

#include <stdint.h>
#include <weir/error.h>

/* Gives 0 if there is no record for this pool. */
int generation_load(const char *pool, uint64_t pool_id, uint64_t *generation,
                    struct weir_error *err);
int generation_save(const char *pool, uint64_t pool_id, uint64_t generation,
                    struct weir_error *err);

#endif
