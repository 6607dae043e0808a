#include "pool/engine/core/format.h"

#include <isa-l/crc.h>
#include <sys/mman.h>

#include "common/hash.h"
#include "common/memory.h"
#include "common/units.h"

enum {
    LARGE_BLOCKS = 256
};

uint32_t format_sum(uint64_t salt, const void *bytes, int64_t size)
{
    return crc32_iscsi((unsigned char *)bytes, (int)size, (uint32_t)weir_mix(salt) | 1);
}

void *format_new_blocks(int64_t blocks)
{
    size_t size = blocks * BLOCK_BYTES;

    return memset(weir_need(aligned_alloc(BLOCK_BYTES, size)), 0, size);
}

void *format_new_large(int64_t blocks)
{
    if (blocks < LARGE_BLOCKS)
        return format_new_blocks(blocks);
    void *bytes = mmap(NULL, blocks * BLOCK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return weir_need(bytes == MAP_FAILED ? NULL : bytes);
}

void format_free_large(void *bytes, int64_t blocks)
{
    if (blocks < LARGE_BLOCKS)
        free(bytes);
    else
        munmap(bytes, blocks * BLOCK_BYTES);
}

int64_t format_wear_blocks(const struct layout *layout, int channel)
{
    return divide_up(layout->channels[channel].blocks / layout->segment_blocks, WEAR_COUNTS);
}

int64_t format_reserved_blocks(const struct layout *layout, int channel)
{
    return round_up(2 * (CATALOG_BLOCKS + format_wear_blocks(layout, channel)),
                    layout->segment_blocks);
}

int format_footer_blocks(int segment_blocks)
{
    return (int)divide_up(segment_blocks, BLOCK_BYTES / sizeof(uint32_t));
}

int format_data_blocks(int segment_blocks)
{
    return (int)round_down(segment_blocks - format_footer_blocks(segment_blocks) - 1,
                           NAND_PAGE_BLOCKS);
}
