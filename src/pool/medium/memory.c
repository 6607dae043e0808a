#include "pool/medium/memory.h"

#include <errno.h>

#include "common/memory.h"

enum {
    GROUP_BLOCKS = 32
};

struct memory_medium {
    struct medium medium;
    int channels;
    int64_t channel_blocks;
    char **contents; /* of each block; NULL reads as zeros */
    uint8_t *stored; /* how many of each group have contents; most have none */
};

static void erase(struct memory_medium *memory, int64_t block, int64_t end)
{
    for (; block < end; block++) {
        if (memory->stored[block / GROUP_BLOCKS] == 0) {
            block |= GROUP_BLOCKS - 1;
        } else if (memory->contents[block]) {
            free(memory->contents[block]);
            memory->contents[block] = NULL;
            memory->stored[block / GROUP_BLOCKS]--;
        }
    }
}

static void transfer(struct memory_medium *memory, enum operation_kind kind, int64_t block,
                     char *bytes)
{
    char **at = &memory->contents[block];

    if (kind == OPERATION_WRITE && !*at) {
        *at = weir_need(malloc(BLOCK_BYTES));
        memory->stored[block / GROUP_BLOCKS]++;
    }
    if (kind == OPERATION_WRITE)
        memcpy(*at, bytes, BLOCK_BYTES);
    else if (*at)
        memcpy(bytes, *at, BLOCK_BYTES);
    else
        memset(bytes, 0, BLOCK_BYTES);
}

static int perform(struct medium *medium, const struct operation *operation)
{
    struct memory_medium *memory = (struct memory_medium *)medium;
    int64_t block = operation->channel * memory->channel_blocks + operation->block;

    if (operation->channel >= memory->channels ||
        operation->block + operation->blocks > memory->channel_blocks)
        return -EIO;
    if (operation->kind == OPERATION_ERASE)
        erase(memory, block, block + operation->blocks);
    /* Data without contents lands only on erased blocks, so there is nothing to replace. */
    for (int64_t i = 0; operation->bytes && i < operation->blocks; i++)
        transfer(memory, operation->kind, block + i, operation->bytes + i * BLOCK_BYTES);
    return 0;
}

struct medium *memory_medium_create(int channels, int64_t channel_blocks)
{
    struct memory_medium *memory = weir_new(struct memory_medium, 1);

    memory->medium.perform = perform;
    memory->channels = channels;
    memory->channel_blocks = channel_blocks;
    memory->contents = weir_new(char *, channel_blocks *channels);
    memory->stored = weir_new(uint8_t, channel_blocks * channels / GROUP_BLOCKS + 1);
    return &memory->medium;
}

void memory_medium_destroy(struct medium *medium)
{
    struct memory_medium *memory = (struct memory_medium *)medium;

    if (!memory)
        return;
    erase(memory, 0, memory->channels * memory->channel_blocks);
    free(memory->stored);
    free(memory->contents);
    free(memory);
}
