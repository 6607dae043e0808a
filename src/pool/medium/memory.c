#include "pool/medium/memory.h"

#include <errno.h>

#include "common/memory.h"

struct memory_medium {
    struct medium medium;
    int channels;
    int64_t channel_blocks;
    char **contents; /* of each block; NULL reads as zeros */
};

static int perform(struct medium *medium, const struct operation *operation)
{
    struct memory_medium *memory = (struct memory_medium *)medium;

    if (operation->channel >= memory->channels ||
        operation->block + operation->blocks > memory->channel_blocks)
        return -EIO;
    /* Data without contents lands only on erased blocks, so there is nothing to replace. */
    if (!operation->bytes && operation->kind != OPERATION_ERASE)
        return 0;

    char **at = memory->contents + operation->channel * memory->channel_blocks + operation->block;

    for (int64_t i = 0; i < operation->blocks; i++) {
        if (operation->kind == OPERATION_ERASE) {
            if (at[i])
                free(at[i]);
            at[i] = NULL;
        } else if (operation->kind == OPERATION_WRITE) {
            at[i] = at[i] ? at[i] : weir_need(malloc(BLOCK_BYTES));
            memcpy(at[i], operation->bytes + i * BLOCK_BYTES, BLOCK_BYTES);
        } else if (at[i]) {
            memcpy(operation->bytes + i * BLOCK_BYTES, at[i], BLOCK_BYTES);
        } else {
            memset(operation->bytes + i * BLOCK_BYTES, 0, BLOCK_BYTES);
        }
    }
    return 0;
}

struct medium *memory_medium_create(int channels, int64_t channel_blocks)
{
    struct memory_medium *memory = weir_new(struct memory_medium, 1);

    memory->medium.perform = perform;
    memory->channels = channels;
    memory->channel_blocks = channel_blocks;
    memory->contents = weir_new(char *, channel_blocks *channels);
    return &memory->medium;
}

void memory_medium_destroy(struct medium *medium)
{
    struct memory_medium *memory = (struct memory_medium *)medium;

    if (!memory)
        return;
    for (int64_t i = 0; i < memory->channels * memory->channel_blocks; i++)
        free(memory->contents[i]);
    free(memory->contents);
    free(memory);
}
