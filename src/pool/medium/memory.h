/* Channels in memory, which take room only for the blocks that were written with contents. */
#ifndef WEIR_POOL_MEMORY_H
#define WEIR_POOL_MEMORY_H

#include "pool/medium/medium.h"

struct medium *memory_medium_create(int channels, int64_t channel_blocks);
void memory_medium_destroy(struct medium *medium);

#endif
