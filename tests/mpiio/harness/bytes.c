#include "harness/bytes.h"

#include <stdlib.h>
#include <string.h>

#include "harness/check.h"

/* SplitMix64, by Steele, Lea and Flood. */
uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static uint64_t pattern_word(uint64_t *state)
{
    return (random_next(state) & 0x3f3f3f3f3f3f3f3f) | 0x4040404040404040;
}

void bytes_fill_pattern(void *bytes, int64_t size_bytes, uint64_t seed)
{
    uint8_t *at = bytes;
    uint64_t word = pattern_word(&seed);

    for (; size_bytes >= 8; size_bytes -= 8, at += 8, word = pattern_word(&seed))
        memcpy(at, &word, 8);
    memcpy(at, &word, size_bytes);
}

/* Exact in size, so that a sanitizer sees any overrun. */
static uint8_t *allocate(int64_t size_bytes)
{
    uint8_t *bytes = malloc(size_bytes ? size_bytes : 1);

    REQUIRE(bytes);
    return bytes;
}

uint8_t *bytes_pattern(int64_t size_bytes, uint64_t seed)
{
    uint8_t *bytes = allocate(size_bytes);

    bytes_fill_pattern(bytes, size_bytes, seed);
    return bytes;
}

uint8_t *bytes_repeated(int64_t size_bytes, uint8_t value)
{
    return memset(allocate(size_bytes), value, size_bytes);
}

bool bytes_all_equal(const void *bytes, int64_t size_bytes, uint8_t value)
{
    const uint8_t *first = bytes;

    return size_bytes == 0 || (*first == value && memcmp(first, first + 1, size_bytes - 1) == 0);
}

int strided_size(struct strided blocks)
{
    return (int)(blocks.count * blocks.block_bytes);
}

int64_t strided_end(struct strided blocks)
{
    return blocks.start + (blocks.count - 1) * blocks.stride_bytes + blocks.block_bytes;
}

uint8_t *strided_gather(struct strided blocks, const uint8_t *image)
{
    uint8_t *packed = allocate(strided_size(blocks));

    for (int64_t i = 0; i < blocks.count; i++)
        memcpy(packed + i * blocks.block_bytes, image + blocks.start + i * blocks.stride_bytes,
               blocks.block_bytes);
    return packed;
}

void strided_scatter(struct strided blocks, const uint8_t *packed, uint8_t *image)
{
    for (int64_t i = 0; i < blocks.count; i++)
        memcpy(image + blocks.start + i * blocks.stride_bytes, packed + i * blocks.block_bytes,
               blocks.block_bytes);
}
