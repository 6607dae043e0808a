/* Buffers and their contents. Running out of memory ends the job; the caller frees. */
#ifndef WEIR_TESTS_BYTES_H
#define WEIR_TESTS_BYTES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    UNTOUCHED = 0xee,
};

/* The next number of the stream that `state` seeds. */
uint64_t random_next(uint64_t *state);

/* Pattern bytes are never zero or UNTOUCHED, and a longer pattern starts with the shorter one. */
void bytes_fill_pattern(void *bytes, int64_t size_bytes, uint64_t seed);
uint8_t *bytes_pattern(int64_t size_bytes, uint64_t seed);
uint8_t *bytes_repeated(int64_t size_bytes, uint8_t value);
bool bytes_all_equal(const void *bytes, int64_t size_bytes, uint8_t value);

/* `count` blocks of a file. */
struct strided {
    int64_t start;
    int block_bytes;
    int64_t stride_bytes;
    int64_t count;
};

int strided_size(struct strided blocks);
int64_t strided_end(struct strided blocks);
/* The blocks of `image`, packed. */
uint8_t *strided_gather(struct strided blocks, const uint8_t *image);
void strided_scatter(struct strided blocks, const uint8_t *packed, uint8_t *image);

#endif
